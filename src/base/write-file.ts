import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorCode, fileError } from '../errors.js';

/** One level at a time, because Node's recursive mkdir reports a full or read-only disk as "no such file". */
export function makeDirectory(path: string): void {
  if (existsSync(path)) return;
  if (dirname(path) !== path) makeDirectory(dirname(path));
  try {
    mkdirSync(path);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw fileError('create', path, error);
  }
}

/**
 * Replaces a file in one step, making its directory if need be. An existing file keeps its mode and owner,
 * and a link keeps pointing at it.
 */
export async function writeAtomically(path: string, data: string | Buffer, mode?: number): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  makeDirectory(dirname(path));
  try {
    await writeFileAtomic(path, data, mode === undefined ? {} : { mode });
  } catch (error) {
    throw fileError('write', path, error);
  }
}
