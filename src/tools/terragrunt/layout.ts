// The files and directories that Terragrunt reads and writes.
import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Recorder } from '../../base/recorder.js';

/** In Terragrunt's order of preference. */
export const UNIT_FILES = ['terragrunt.hcl.json', 'terragrunt.hcl'];
export const CACHE_DIRECTORY = '.terragrunt-cache';
/** Terragrunt leaves this in each directory that it copies a module to. */
export const COPY_MARK = '.terragrunt-module-manifest';

export function firstFile(recorder: Recorder, directories: string[], names: string[]): string | undefined {
  const paths = directories.flatMap((directory) => names.map((name) => join(directory, name)));
  return paths.find((path) => recorder.kind(path) === 'file');
}

function directoriesHolding(recorder: Recorder, directory: string, names: string[]): string[] {
  if (recorder.kind(directory) !== 'directory') return [];
  if (names.every((name) => recorder.kind(join(directory, name)) === 'file')) return [directory];
  return readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
    .flatMap((entry) => directoriesHolding(recorder, join(directory, entry.name), names));
}

/** Where Terragrunt last ran an engine for a unit: it copies the unit's own file there, beside the lock file. */
export function lastWorkingCopy(recorder: Recorder, unit: string, lockFile: string): string | undefined {
  const name = basename(firstFile(recorder, [unit], UNIT_FILES) ?? '');
  const usedAt = (directory: string): number => statSync(join(directory, name)).mtimeMs;
  const copies = directoriesHolding(recorder, join(unit, CACHE_DIRECTORY), [name, lockFile]);
  return copies.sort((a, b) => usedAt(b) - usedAt(a))[0];
}
