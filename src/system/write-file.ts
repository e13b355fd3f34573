import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileError } from '../errors.js';

/**
 * Replaces a file in one step, making its folder if need be. An existing file keeps its mode and owner,
 * and a link keeps pointing at it.
 */
export async function writeAtomically(path: string, data: string | Buffer, mode?: number): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFileAtomic(path, data, mode === undefined ? {} : { mode });
  } catch (error) {
    throw fileError('write', path, error);
  }
}
