import { realpathSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { fileError, TfxError } from '../errors.js';
import type { Recorder } from './recorder.js';

export function workingDirectory(): string {
  try {
    return process.cwd();
  } catch (cause) {
    throw new TfxError('no-working-directory', 'The working directory has been removed.', {
      hint: 'Change to a directory that exists.',
      cause,
    });
  }
}

/** The real path of a directory that the user named. */
export function requireDirectory(path: string): string {
  try {
    if (statSync(path).isDirectory()) return realpathSync.native(path);
  } catch (error) {
    throw fileError('open', path, error);
  }
  throw new TfxError('not-a-folder', `${path} is not a directory.`, {
    hint: 'Name the directory that holds it.',
  });
}

/** `directory`, then each directory above it. */
export function directoriesUpFrom(directory: string): string[] {
  const directories = [directory];
  for (let parent = dirname(directory); parent !== directories.at(-1); parent = dirname(parent))
    directories.push(parent);
  return directories;
}

export function isWithin(path: string, directory: string): boolean {
  return path === directory || path.startsWith(directory.endsWith(sep) ? directory : directory + sep);
}

/** The user's home directory, with links resolved. */
export function realHome(recorder: Recorder, home: string): string {
  return (!recorder.isOutOfReach(home) && recorder.realpath(home)) || home;
}

/** `.git` is a file in a worktree or a submodule. */
export function isRepositoryTop(recorder: Recorder, directory: string): boolean {
  const path = join(directory, '.git');
  return !recorder.isOutOfReach(path) && recorder.kind(path) !== 'absent';
}

/** The top of the repository that holds `directory`, if one does. */
export function repositoryOf(recorder: Recorder, directory: string): string | undefined {
  return directoriesUpFrom(directory).find((each) => isRepositoryTop(recorder, each));
}
