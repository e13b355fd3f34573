// A scratch copy of a project with the planned edits made, so that an engine can be run before anything is written.
import { copyFileSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { LOCK_FILE } from '../project/lockfile/engine.js';
import { directoriesUpFrom, isRepositoryTop } from '../base/directories.js';
import type { Recorder } from '../base/recorder.js';
import { isWithin } from '../project/journal/transaction.js';

const LEFT_OUT = /^(\.terraform|terraform\.tfstate.*)$/;

/** Modules reach each other and their files by relative paths, so the copy starts above them all. */
function topOf(recorder: Recorder, root: string, modules: readonly string[]): string {
  const candidates = directoriesUpFrom(root).filter((directory) =>
    modules.every((module) => isWithin(module, directory)),
  );
  return candidates.find((directory) => isRepositoryTop(recorder, directory)) ?? candidates[0] ?? root;
}

/**
 * The directories on the way to each of `modules` are made anew in `scratch`, and all else is linked.
 * `edited` holds new contents by real path. Returns the place of `root`.
 */
export function buildStandIn(
  recorder: Recorder,
  scratch: string,
  root: string,
  modules: readonly string[],
  edited: ReadonlyMap<string, Buffer>,
): string {
  const top = topOf(recorder, root, modules);
  const placeOf = (path: string): string => join(scratch, relative(top, path));
  const directories = new Set(
    modules.flatMap(directoriesUpFrom).filter((directory) => isWithin(directory, top)),
  );
  for (const directory of directories) {
    mkdirSync(placeOf(directory), { recursive: true });
    for (const name of readdirSync(directory)) {
      const path = join(directory, name);
      const real = recorder.realpath(path);
      if (!real || directories.has(path) || (directory === root && LEFT_OUT.test(name))) continue;
      if (edited.has(real)) writeFileSync(placeOf(path), edited.get(real)!);
      else if (recorder.kind(real) === 'directory')
        symlinkSync(directories.has(real) ? placeOf(real) : real, placeOf(path), 'junction');
      // Windows lets few users link a file.
      else if (name === LOCK_FILE || process.platform === 'win32') copyFileSync(real, placeOf(path));
      else symlinkSync(real, placeOf(path));
    }
  }
  return placeOf(root);
}
