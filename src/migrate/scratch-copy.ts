// A scratch likeness of a project with the planned edits made, so that an engine can be run before anything is written.
import { copyFileSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { LOCK_FILE } from '../project/lockfile/engine.js';
import { foldersUpFrom, isRepositoryTop } from '../base/directories.js';
import type { View } from '../base/recorder.js';
import { isWithin } from '../project/journal/transaction.js';

const LEFT_OUT = /^(\.terraform|terraform\.tfstate.*)$/;

/** Modules reach each other and their files by relative paths, so the likeness starts above them all. */
function topOf(view: View, root: string, modules: readonly string[]): string {
  const candidates = foldersUpFrom(root).filter((folder) =>
    modules.every((module) => isWithin(module, folder)),
  );
  return candidates.find((folder) => isRepositoryTop(view, folder)) ?? candidates[0] ?? root;
}

/**
 * The folders on the way to each of `modules` are made anew in `scratch`, and all else is linked.
 * `edited` holds new contents by real path. Returns the place of `root`.
 */
export function buildStandIn(
  view: View,
  scratch: string,
  root: string,
  modules: readonly string[],
  edited: ReadonlyMap<string, Buffer>,
): string {
  const top = topOf(view, root, modules);
  const placeOf = (path: string): string => join(scratch, relative(top, path));
  const folders = new Set(modules.flatMap(foldersUpFrom).filter((folder) => isWithin(folder, top)));
  for (const folder of folders) {
    mkdirSync(placeOf(folder), { recursive: true });
    for (const name of readdirSync(folder)) {
      const path = join(folder, name);
      const real = view.realpath(path);
      if (!real || folders.has(path) || (folder === root && LEFT_OUT.test(name))) continue;
      if (edited.has(real)) writeFileSync(placeOf(path), edited.get(real)!);
      else if (view.kind(real) === 'directory')
        symlinkSync(folders.has(real) ? placeOf(real) : real, placeOf(path), 'junction');
      // Windows lets few users link a file.
      else if (name === LOCK_FILE || process.platform === 'win32') copyFileSync(real, placeOf(path));
      else symlinkSync(real, placeOf(path));
    }
  }
  return placeOf(root);
}
