import { realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileError, TfxError } from '../errors.js';
import type { View } from './recorder.js';

export function workingDirectory(): string {
  try {
    return process.cwd();
  } catch (cause) {
    throw new TfxError('no-working-directory', 'The working directory has been removed.', {
      hint: 'Change to a folder that exists.',
      cause,
    });
  }
}

/** The real path of a folder that the user named. */
export function requireFolder(path: string): string {
  try {
    if (statSync(path).isDirectory()) return realpathSync.native(path);
  } catch (error) {
    throw fileError('open', path, error);
  }
  throw new TfxError('not-a-folder', `${path} is not a folder.`, { hint: 'Name the folder that holds it.' });
}

/** `folder`, then each folder above it. */
export function foldersUpFrom(folder: string): string[] {
  const folders = [folder];
  for (let parent = dirname(folder); parent !== folders.at(-1); parent = dirname(parent))
    folders.push(parent);
  return folders;
}

/** `.git` is a file in a worktree or a submodule. */
export function isRepositoryTop(view: View, folder: string): boolean {
  return view.kind(join(folder, '.git')) !== 'absent';
}
