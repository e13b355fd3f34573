import { chmod, constants, copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileError } from '../errors.js';
import { digestOf } from '../net/hashed-file.js';
import type { Context } from '../base/context.js';
import { binaryName } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { addVersion } from './add.js';

/** Copies another manager's program into the store, marked as imported. An installed version stays as it is. */
export async function adoptBinary(
  context: Context,
  tool: Tool,
  version: string,
  binaryPath: string,
  origin: string,
): Promise<void> {
  await addVersion(context, tool, version, async (staged) => {
    const copy = join(staged, binaryName(tool));
    try {
      await copyFile(binaryPath, copy, constants.COPYFILE_FICLONE);
      await chmod(copy, 0o755);
    } catch (error) {
      throw fileError('copy', `${binaryPath} to ${staged}`, error);
    }
    return { verification: 'imported', origin, program: await digestOf(copy) };
  });
}
