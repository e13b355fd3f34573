// A clone is not trusted, and its links can lead anywhere. Every file of a project is read and edited by this rule:
// - a dangling link, a FIFO or a device is an error that names it;
// - a file that a link puts outside the project may decide a version, but is never written, quoted or memoised.
import { dirname, join, relative, sep } from 'node:path';
import { TfxError } from '../errors.js';
import type { Context } from './context.js';
import { directoriesUpFrom, isWithin, realHome, repositoryOf } from './directories.js';
import { Recorder } from './recorder.js';

export interface ProjectFile {
  path: string;
  bytes: Buffer;
  /** No message may then show its text, other than a valid version or constraint. */
  isOutside: boolean;
}

export interface ReadOptions {
  maxBytes?: number;
  /** A file that holds none of these counts as absent. */
  words?: readonly string[];
}

/** Where a path leads, whether or not anything is there yet. */
function targetOf(recorder: Recorder, path: string): string {
  const existing = directoriesUpFrom(path).find((each) => recorder.kind(each) !== 'absent') ?? path;
  return join(recorder.realpath(existing) ?? existing, relative(existing, path));
}

/** The directory in which the first link on the way to `path` stands. */
function linkDirectory(recorder: Recorder, path: string): string {
  return directoriesUpFrom(dirname(path)).find((each) => recorder.realpath(each) === each) ?? dirname(path);
}

/**
 * Whether links lead `path` out of its repository, or into `.git`, which holds credentials and hooks. With no
 * repository the project is `cwd`, if the link is below that, or else the link's own directory.
 */
export function leavesProject(recorder: Recorder, path: string, cwd?: string): boolean {
  const target = targetOf(recorder, path);
  if (target === path) return false;
  const directory = linkDirectory(recorder, path);
  const project = repositoryOf(recorder, directory) ?? (cwd && isWithin(directory, cwd) ? cwd : directory);
  return !isWithin(target, project) || relative(project, target).toLowerCase().split(sep).includes('.git');
}

/** Dotfile managers link the files in the home directory, and the hidden directories there. */
function isUsersOwn({ recorder, paths }: Context, path: string): boolean {
  const home = realHome(recorder, paths.userHome);
  const directory = linkDirectory(recorder, path);
  const isDotfile =
    directory === home || ['.config', '.mise'].some((name) => isWithin(directory, join(home, name)));
  return isDotfile && !repositoryOf(recorder, directory);
}

/** Whether a regular file is there. Throws for what only looks like one: a dangling link, a FIFO, a device. */
export function isRegularFile(recorder: Recorder, path: string): boolean {
  const kind = recorder.kind(path);
  if (kind === 'other') {
    throw new TfxError('special-file', 'This is a FIFO, a socket or a device, and not a regular file.', {
      file: path,
      hint: 'Remove it, or put a regular file in its place.',
    });
  }
  if (kind === 'absent' && recorder.isLink(path)) {
    throw new TfxError('dangling-link', 'This link leads to no file.', {
      file: path,
      hint: 'Restore the file that it names, or remove the link.',
    });
  }
  return kind === 'file';
}

/** Undefined where there is no such file. */
export function readProjectFile(
  recorder: Recorder,
  path: string,
  { maxBytes, words }: ReadOptions = {},
): ProjectFile | undefined {
  if (!isRegularFile(recorder, path)) return undefined;
  const isOutside = leavesProject(recorder, path);
  if (isOutside) recorder.markPrivate(path);
  const bytes = words ? recorder.readIfMentions(path, words, maxBytes) : recorder.read(path, maxBytes);
  return bytes && { path, bytes, isOutside };
}

/** Takes the place of any message that could quote a file outside the project. */
export const TEXT_WITHHELD =
  'This links to a file outside the project, which cannot be understood. Its text is not shown.';

/** Runs `parse`. Its errors keep their code and line, but say nothing of a file outside the project. */
export function withoutQuoting<T>({ path, isOutside }: Omit<ProjectFile, 'bytes'>, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    if (!isOutside || !(error instanceof TfxError)) throw error;
    throw new TfxError(error.code, TEXT_WITHHELD, {
      file: path,
      line: error.line,
      hint: 'Check where the link leads.',
    });
  }
}

/**
 * The real path at which a project's file may be written or made. Pass the path by which it was found, with its
 * links unresolved. It looks at the disk afresh, since a download may have come between reading and writing.
 */
export function editablePath(context: Context, path: string): string {
  const recorder = new Recorder({});
  isRegularFile(recorder, path);
  if (leavesProject(recorder, path, context.cwd) && !isUsersOwn({ ...context, recorder }, path)) {
    throw new TfxError(
      'link-outside',
      'A link leads this file out of the project, so tfx does not change it.',
      {
        file: path,
        hint: 'Put a copy in place of the link, or edit the file yourself.',
      },
    );
  }
  return targetOf(recorder, path);
}
