import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Resolution } from '../resolve/resolve.js';
import { LAST_USED_FILE, versionFolder } from '../store/layout.js';
import type { Context } from '../system/context.js';

/** For a program whose path is handed out: it may run past the shim, and `tfx prune` must not take it for unused. */
export async function recordUse(context: Context, { tool, version, external }: Resolution): Promise<void> {
  if (external) return;
  // The store may be read-only.
  await writeFile(join(versionFolder(context, tool, version), LAST_USED_FILE), '').catch(() => {});
}
