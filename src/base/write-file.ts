import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorCode, fileError } from '../errors.js';

/** One level at a time, because Node's recursive mkdir reports a full or read-only disk as "no such file". */
export function makeFolder(path: string): void {
  if (existsSync(path)) return;
  if (dirname(path) !== path) makeFolder(dirname(path));
  try {
    mkdirSync(path);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw fileError('create', path, error);
  }
}

/**
 * Replaces a file in one step, making its folder if need be. An existing file keeps its mode and owner,
 * and a link keeps pointing at it.
 */
export async function writeAtomically(path: string, data: string | Buffer, mode?: number): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  makeFolder(dirname(path));
  try {
    await writeFileAtomic(path, data, mode === undefined ? {} : { mode });
  } catch (error) {
    throw fileError('write', path, error);
  }
}
