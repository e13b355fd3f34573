import { join } from 'node:path';
import { writeFileSync } from 'node:fs';
import type { Context } from '../base/context.js';
import { binaryName } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { newestFirst, parseVersion } from '../version/version.js';
import { Cache } from '../base/cache.js';

export const RECEIPT_FILE = 'receipt.json';
/** An empty file in a version's directory, whose time is that of the version's last run. */
export const LAST_USED_FILE = 'last-used';

export function versionDirectory({ paths }: Context, tool: Tool, version: string): string {
  return join(paths.versions, tool.name, version);
}

export function binaryPath(context: Context, tool: Tool, version: string): string {
  return join(versionDirectory(context, tool, version), binaryName(tool));
}

/** A directory alone proves nothing: a finished install has both its receipt and its program. */
export function isInstalled(context: Context, tool: Tool, version: string): boolean {
  const receipt = join(versionDirectory(context, tool, version), RECEIPT_FILE);
  return [receipt, binaryPath(context, tool, version)].every(
    (path) => context.recorder.kind(path) === 'file',
  );
}

const installedByTool = new Cache<string[]>();

/** Newest first. */
export function installedVersions(context: Context, tool: Tool): string[] {
  return installedByTool.get(context.recorder, tool.name, () => {
    const names = context.recorder.list(join(context.paths.versions, tool.name));
    return newestFirst(
      names.filter((name) => parseVersion(name) === name && isInstalled(context, tool, name)),
    );
  });
}

/** The file whose time tells `tfx prune` when a version last ran. A program from PATH has none. */
export function lastUsedFile(
  context: Context,
  { tool, version, external }: { tool: Tool; version: string; external?: boolean },
): string | undefined {
  return external ? undefined : join(versionDirectory(context, tool, version), LAST_USED_FILE);
}

/** For a program that runs, or whose path is handed out, without a shell shim to do this. */
export function recordUse(file: string | undefined): void {
  try {
    if (file) writeFileSync(file, '');
  } catch {
    // The store may be read-only.
  }
}
