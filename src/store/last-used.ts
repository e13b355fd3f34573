import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';
import { LAST_USED_FILE, versionDirectory } from './layout.js';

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
