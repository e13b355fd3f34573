import { dirname, join } from 'node:path';
import { errorCode, fileError } from '../errors.js';
import { refreshed } from '../base/context.js';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';
import { requireExactVersion } from './add.js';
import { versionDirectory } from './layout.js';
import { renamePatiently, withScratch } from '../base/scratch.js';

/** Renames the version away first, so that nobody finds half of it. Does nothing when it is not there. */
export async function removeVersion(context: Context, tool: Tool, version: string): Promise<void> {
  requireExactVersion(tool, version);
  const directory = versionDirectory(context, tool, version);
  if (refreshed(context).recorder.kind(directory) === 'absent') return;
  await withScratch(dirname(directory), async (scratch) => {
    try {
      await renamePatiently(directory, join(scratch, 'removed'));
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') throw fileError('remove', directory, error);
    }
  });
}
