import { basename, dirname, join } from 'node:path';
import { MAX_PIN_BYTES } from '../project/pins/pins.js';
import { pathDirectories } from '../resolve/path-binaries.js';
import type { Context } from '../base/context.js';
import { textOf } from '../base/text.js';
import { readToml } from '../project/pins/toml.js';
import { findTool, binaryName } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { parseSpec } from '../version/spec.js';
import { parseVersion } from '../version/version.js';
import { existingDirectories } from './manager.js';
import type { Manager, PeerDefault, PeerBinary } from './manager.js';

const settingsFile = ({ paths }: Context): string => join(paths.userHome, '.tfswitch.toml');

function readSettings(context: Context): Record<string, unknown> {
  const file = settingsFile(context);
  const text = textOf(context.recorder.read(file, MAX_PIN_BYTES) ?? Buffer.alloc(0), file);
  return readToml(text, file, 'import-unreadable');
}

function setting(context: Context, key: string): string | undefined {
  const value = readSettings(context)[key];
  return typeof value === 'string' && value.trim() ? value.trim() : undefined;
}

/** All products share one directory, as terraform_1.5.7 and opentofu_1.6.2. */
function programs(context: Context, tool: Tool): PeerBinary[] {
  const parents = existingDirectories(context, [
    context.env.TF_INSTALL_PATH,
    setting(context, 'install'),
    '~',
  ]);
  return parents.flatMap((parent) => {
    const directory = join(parent, '.terraform.versions');
    return context.recorder.list(directory).flatMap((name) => {
      const [, product = '', rest = ''] = /^([a-z]+)_(.+?)(?:\.exe)?$/.exec(name) ?? [];
      const version = parseVersion(rest);
      const isProgram = version && findTool(product) === tool && !/\.(zip|sig|asc)$/.test(name);
      return isProgram ? [{ version, path: join(directory, name) }] : [];
    });
  });
}

/** tfswitch records its choice only as a link to the program. */
function linkedDefault(context: Context, tool: Tool): PeerDefault | undefined {
  const { recorder, env } = context;
  const named = [env.TF_BINARY_PATH, setting(context, 'bin')].flatMap((path) =>
    path
      ? existingDirectories(context, [dirname(path)]).map((directory) => join(directory, basename(path)))
      : [],
  );
  const usual = existingDirectories(context, [...pathDirectories(context), 'bin']);
  const installed = programs(context, tool);
  for (const file of [...named, ...usual.map((directory) => join(directory, binaryName(tool)))]) {
    const target = recorder.realpath(file);
    const linked = target && installed.find(({ path }) => recorder.realpath(path) === target);
    if (linked) return { spec: linked.version, file };
  }
  return undefined;
}

function writtenDefault(context: Context, tool: Tool): PeerDefault | undefined {
  const product = context.env.TF_PRODUCT || setting(context, 'product') || 'terraform';
  const text = setting(context, 'version') ?? setting(context, 'default-version');
  const file = settingsFile(context);
  return text && findTool(product) === tool ? { spec: parseSpec(text, { file }).text, file } : undefined;
}

export const tfswitch: Manager = {
  name: 'tfswitch',
  programs,
  defaultOf: (context, tool) => linkedDefault(context, tool) ?? writtenDefault(context, tool),
};
