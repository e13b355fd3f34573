import { join, resolve } from 'node:path';
import type { Place } from '../errors.js';
import type { Context } from '../base/context.js';
import { programName } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { parseVersion } from '../version/version.js';

export interface PeerProgram {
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
  programs(context: Context, tool: Tool): PeerProgram[];
  /** Throws when the file that holds it cannot be understood. */
  defaultOf(context: Context, tool: Tool): PeerDefault | undefined;
  /** Its files that have no counterpart, each with what to do instead. */
  leftovers?(context: Context): { file: string; advice: string }[];
}

/** Each folder once, if it exists. A relative path starts at the home directory, as does `~`. */
export function existingFolders({ view, paths }: Context, candidates: (string | undefined)[]): string[] {
  const real = candidates.flatMap((folder) => {
    const path = folder && resolve(paths.userHome, folder.replace(/^(~|\$HOME|\$\{HOME\})(?=[/\\]|$)/, '.'));
    return path && view.kind(path) === 'directory' ? view.realpath(path)! : [];
  });
  return [...new Set(real)];
}

/** The programs in `<folder>/<version>/` or its `bin/`. Links such as mise's `1.5` are not versions. */
export function programsByVersion({ view }: Context, folder: string, tool: Tool): PeerProgram[] {
  return view.list(folder).flatMap((name) => {
    const version = parseVersion(name);
    const path = ['.', 'bin']
      .map((inner) => join(folder, name, inner, programName(tool)))
      .find((each) => view.kind(each) === 'file');
    return version && path ? [{ version, path }] : [];
  });
}

export function configHome({ env, paths }: Context): string {
  return env.XDG_CONFIG_HOME || join(paths.userHome, '.config');
}
