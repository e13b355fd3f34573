import { join, resolve } from 'node:path';
import type { Place } from '../errors.js';
import type { Context } from '../base/context.js';
import { binaryName } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { parseVersion } from '../version/version.js';

export interface PeerBinary {
  version: string;
  path: string;
}

export interface PeerDefault extends Place {
  spec: string;
  file: string;
}

/** Where another version manager keeps things. Nothing here writes. */
export interface Manager {
  name: string;
  programs(context: Context, tool: Tool): PeerBinary[];
  /** Throws when the file that holds it cannot be understood. */
  defaultOf(context: Context, tool: Tool): PeerDefault | undefined;
  /** Its files that have no counterpart, each with what to do instead. */
  leftovers?(context: Context): { file: string; advice: string }[];
}

/** Each directory once, if it exists. A relative path starts at the home directory, as does `~`. */
export function existingDirectories(
  { recorder, paths }: Context,
  candidates: (string | undefined)[],
): string[] {
  const real = candidates.flatMap((directory) => {
    const path =
      directory && resolve(paths.userHome, directory.replace(/^(~|\$HOME|\$\{HOME\})(?=[/\\]|$)/, '.'));
    return path && recorder.kind(path) === 'directory' ? recorder.realpath(path)! : [];
  });
  return [...new Set(real)];
}

/** The programs in `<directory>/<version>/` or its `bin/`. Links such as mise's `1.5` are not versions. */
export function binariesByVersion({ recorder }: Context, directory: string, tool: Tool): PeerBinary[] {
  return recorder.list(directory).flatMap((name) => {
    const version = parseVersion(name);
    const path = ['.', 'bin']
      .map((inner) => join(directory, name, inner, binaryName(tool)))
      .find((each) => recorder.kind(each) === 'file');
    return version && path ? [{ version, path }] : [];
  });
}

export function configHome({ env, paths }: Context): string {
  return env.XDG_CONFIG_HOME || join(paths.userHome, '.config');
}
