import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { Recorder } from './recorder.js';

/** Where tfx keeps things. */
export interface Paths {
  userHome: string;
  /** TFX_HOME, where it is set. */
  home: string | undefined;
  configFile: string;
  /** Installed versions, shims and migration backups. */
  data: string;
  /** Whatever can be made or fetched again. */
  cache: string;
  shims: string;
  versions: string;
}

const DIRECTORY_VARIABLES = ['XDG_DATA_HOME', 'XDG_CONFIG_HOME', 'XDG_CACHE_HOME'];

export function locatePaths(recorder: Recorder, cwd: string, defaultHome?: string): Paths {
  const userHome = recorder.variable(process.platform === 'win32' ? 'USERPROFILE' : 'HOME') ?? homedir();
  const named = recorder.variable('TFX_HOME') ?? defaultHome;
  const home = named ? resolve(cwd, named) : undefined;
  // env-paths reads these by itself, so put them on the record.
  if (!home) DIRECTORY_VARIABLES.forEach((name) => recorder.variable(name));
  const { config, data, cache } = home
    ? { config: home, data: home, cache: join(home, 'cache') }
    : envPaths('tfx', { suffix: '' });
  return {
    userHome: resolve(cwd, userHome),
    home,
    configFile: join(config, 'config.json'),
    data,
    cache,
    shims: join(data, 'shims'),
    versions: join(data, 'versions'),
  };
}
