import { rmSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { TfxError } from '../../errors.js';
import { pathDirectories } from '../../resolve/path-binaries.js';
import type { Context } from '../../base/context.js';
import { packageFile } from '../../base/own-files.js';
import { writeAtomically } from '../../base/write-file.js';
import { SHIM_NAMES } from '../../tools/index.js';
import { posixShim, SHIM_MARK } from './scripts.js';
import { windowsShims } from './windows-scripts.js';

const MAX_SHIM_BYTES = 64 * 1024;

const memoDirectory = ({ paths }: Context): string => join(paths.cache, 'memos');

/** A `#!` line cannot hold spaces. */
function interpreter(context: Context): string {
  const isUsable = (path: string): boolean =>
    isAbsolute(path) && !/\s/.test(path) && !!context.recorder.binary(path);
  const named = context.recorder.variable('TFX_SHIM_SHELL');
  if (named && !isUsable(named)) {
    throw new TfxError('invalid-setting', `TFX_SHIM_SHELL names ${named}, which cannot run a script.`, {
      hint: 'Give the absolute path of a shell, without spaces.',
    });
  }
  const bashes = ['/bin', '/usr/bin', ...pathDirectories(context)].map((directory) =>
    join(directory, 'bash'),
  );
  return named ?? bashes.find(isUsable) ?? '/bin/sh';
}

/** The shims that this tfx would write, by path. */
export function expectedShims(context: Context): Map<string, string> {
  const { shims, home = '' } = context.paths;
  const settings = { node: process.execPath, launcher: packageFile('bin', 'launch.js'), home };
  const files = SHIM_NAMES.flatMap((shim): [string, string][] =>
    process.platform === 'win32'
      ? Object.entries(windowsShims(shim, settings))
      : [[shim, posixShim(shim, settings, interpreter(context), memoDirectory(context))]],
  );
  return new Map(files.map(([name, text]) => [join(shims, name), text]));
}

export function existingShim({ recorder }: Context, path: string): string | undefined {
  if (recorder.kind(path) === 'absent') return undefined;
  const isSmall = (recorder.binary(path)?.size ?? 0) <= MAX_SHIM_BYTES;
  const text = isSmall ? recorder.read(path)?.toString() : undefined;
  if (text === '' || text?.includes(SHIM_MARK)) return text;
  throw new TfxError('foreign-shim', `${path} is in the way, and tfx did not write it.`, {
    hint: 'Move it elsewhere, then run `tfx setup`.',
  });
}

/** Writes the shims that are missing or out of date. With none, it writes nothing, so a read-only home works. */
export async function writeShims(context: Context): Promise<void> {
  const stale = [...expectedShims(context)].filter(
    ([path, text]) => existingShim(context, path) !== text || !context.recorder.binary(path),
  );
  for (const [path, text] of stale) await writeAtomically(path, text, 0o755);
  if (stale.length === 0) return;
  try {
    // The memos came from the tfx and the Node that the old shims named.
    rmSync(memoDirectory(context), { recursive: true, force: true });
  } catch {
    // Another user's memos are never read.
  }
}
