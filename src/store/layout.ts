import { join } from 'node:path';
import type { Context } from '../base/context.js';
import { programName } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { newestFirst, parseVersion } from '../version/version.js';

export const RECEIPT_FILE = 'receipt.json';
/** An empty file in a version's folder, whose time is that of the version's last run. */
export const LAST_USED_FILE = 'last-used';

export function versionFolder({ paths }: Context, tool: Tool, version: string): string {
  return join(paths.versions, tool.name, version);
}

export function programPath(context: Context, tool: Tool, version: string): string {
  return join(versionFolder(context, tool, version), programName(tool));
}

/** A folder alone proves nothing: a finished install has both its receipt and its program. */
export function isInstalled(context: Context, tool: Tool, version: string): boolean {
  const receipt = join(versionFolder(context, tool, version), RECEIPT_FILE);
  return [receipt, programPath(context, tool, version)].every((path) => context.view.kind(path) === 'file');
}

/** Newest first. */
export function installedVersions(context: Context, tool: Tool): string[] {
  return context.view.once(`installed ${tool.name}`, () => {
    const names = context.view.list(join(context.paths.versions, tool.name));
    return newestFirst(
      names.filter((name) => parseVersion(name) === name && isInstalled(context, tool, name)),
    );
  });
}
