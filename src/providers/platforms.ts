// Which platforms a lock file gets hashes for.
import type { Context } from '../base/context.js';
import { readProjectSettings } from '../config/files.js';
import type { ProjectSettings } from '../config/files.js';
import { scopeOf } from '../project/scope.js';
import { currentPlatform, parsePlatform, platformName } from '../release/platform.js';

export const COMMON_PLATFORMS = [
  'linux_amd64',
  'linux_arm64',
  'darwin_amd64',
  'darwin_arm64',
  'windows_amd64',
];

export interface Platforms {
  names: string[];
  /** The user named them, so each must exist. */
  required: boolean;
}

/** What the `.tfx.json` files say, from the directory's own up to the nearest that sets `platforms`. */
export function settingsUpToPlatforms(context: Context, directory: string): ProjectSettings[] {
  const { projectDirectories, userDirectories } = scopeOf(context, directory);
  const all = [...projectDirectories, ...userDirectories].map((it) =>
    readProjectSettings(context.recorder, it),
  );
  const nearest = all.findIndex(({ platforms }) => platforms);
  return nearest < 0 ? all : all.slice(0, nearest + 1);
}

/** An empty list stands for no setting. */
export function configuredPlatforms(context: Context, directory: string): string[] {
  return settingsUpToPlatforms(context, directory).at(-1)?.platforms ?? [];
}

/** Those that a flag names, else this machine's and the common ones. */
export function choosePlatforms(context: Context, named: readonly string[] = []): Platforms {
  if (named.length > 0)
    return { names: [...new Set(named.map((text) => platformName(parsePlatform(text))))], required: true };
  return {
    names: [...new Set([platformName(currentPlatform(context)), ...COMMON_PLATFORMS])],
    required: false,
  };
}

/** A root's setting comes after the flag, and before the defaults. */
export function platformsFor(context: Context, directory: string, chosen: Platforms): Platforms {
  const names = chosen.required ? [] : configuredPlatforms(context, directory);
  return names.length > 0 ? { names, required: true } : chosen;
}
