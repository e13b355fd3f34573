import { dirname, join, resolve } from 'node:path';
import { TfxError } from '../errors.js';
import { miseToml, toolVersions, versionFile } from '../project/pins/formats.js';
import type { PinFormat } from '../project/pins/formats.js';
import { MAX_PIN_BYTES, parsePin, specOf } from '../project/pins/pins.js';
import { pathDirectories } from '../resolve/path-binaries.js';
import type { Context } from '../base/context.js';
import { didYouMean, quoted } from '../base/text.js';
import { terraform, tofu, TOOLS } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { configHome, existingDirectories, binariesByVersion } from './manager.js';
import type { Manager, PeerDefault, PeerBinary } from './manager.js';
import { tfswitch } from './tfswitch.js';

function firstDefault(
  { recorder }: Context,
  tool: Tool,
  format: PinFormat,
  files: string[],
): PeerDefault | undefined {
  for (const file of files) {
    const bytes = recorder.read(file, MAX_PIN_BYTES);
    const pin = bytes && parsePin(bytes, file, format, tool);
    if (pin) return { spec: specOf(pin).text, file, line: pin.line };
  }
  return undefined;
}

/** tenv and tfenv read a version file in the home directory before their own `version`. */
function rootDefault(context: Context, tool: Tool, roots: string[]): PeerDefault | undefined {
  if (roots.length === 0) return undefined;
  const inHome = join(context.paths.userHome, tool.versionFile);
  return firstDefault(context, tool, versionFile, [inHome, ...roots.map((root) => join(root, 'version'))]);
}

function tenvDirectories(context: Context, name: string): string[] {
  const { TENV_ROOT, TOFUENV_ROOT, TFENV_ROOT } = context.env;
  const roots = existingDirectories(context, [TENV_ROOT, TOFUENV_ROOT, TFENV_ROOT, '.tenv']);
  return roots.map((root) => join(root, name)).filter((path) => context.recorder.kind(path) !== 'absent');
}

const tenv: Manager = {
  name: 'tenv',
  programs: (context, tool) =>
    tenvDirectories(context, tool.title).flatMap((directory) => binariesByVersion(context, directory, tool)),
  defaultOf(context, tool) {
    const found = rootDefault(context, tool, tenvDirectories(context, tool.title));
    // To tenv, 1.6 is 1.6.0.
    return found && { ...found, spec: found.spec.replace(/^v?\d+\.\d+$/, '$&.0') };
  },
  leftovers: (context) => [
    ...tenvDirectories(context, 'remote.yaml').map((file) => ({
      file,
      advice: 'Name the mirrors with `tfx config set <tool>_mirror <url>`.',
    })),
    ...TOOLS.flatMap(({ name, title }) =>
      tenvDirectories(context, join(title, 'constraint')).map((file) => ({
        file,
        advice: `The nearest thing is a policy: \`tfx config set policy.${name}.min <version>\`.`,
      })),
    ),
  ],
};

/** tfenv, and its fork tofuenv. Unless told otherwise, each keeps versions in its own checkout. */
function tfenvLike(name: string, own: Tool): Manager {
  const roots = (context: Context, tool: Tool): string[] => {
    if (tool !== own) return [];
    const named = ['CONFIG_DIR', 'ROOT'].map((end) => context.env[`${name.toUpperCase()}_${end}`]);
    const checkouts = pathDirectories(context)
      .flatMap((directory) => context.recorder.realpath(join(directory, name)) ?? [])
      .map((script) => dirname(dirname(script)));
    // Homebrew's build uses the config directory.
    const candidates = [...named, ...checkouts, join(configHome(context), name), `.${name}`];
    return existingDirectories(context, candidates).filter((root) =>
      ['versions', 'version'].some((entry) => context.recorder.kind(join(root, entry)) !== 'absent'),
    );
  };
  return {
    name,
    programs: (context, tool) =>
      roots(context, tool).flatMap((root) => binariesByVersion(context, join(root, 'versions'), tool)),
    defaultOf: (context, tool) => rootDefault(context, tool, roots(context, tool)),
  };
}

/** mise names the directory of `aqua:opentofu/opentofu` aqua-opentofu-opentofu. */
function pluginBinaries(context: Context, installs: string, tool: Tool): PeerBinary[] {
  const names = tool.pluginNames.map((name) => name.replace('/', '-'));
  const namesTool = (directory: string): boolean =>
    names.includes(directory) || names.includes(directory.replace(/^(aqua|asdf|github|ubi|vfox)-/, ''));
  return context.recorder
    .list(installs)
    .filter(namesTool)
    .flatMap((directory) => binariesByVersion(context, join(installs, directory), tool));
}

const asdfRoots = (context: Context): string[] =>
  existingDirectories(context, [context.env.ASDF_DATA_DIR, '.asdf', context.env.ASDF_DIR]);

const asdf: Manager = {
  name: 'asdf',
  programs: (context, tool) =>
    asdfRoots(context).flatMap((root) => pluginBinaries(context, join(root, 'installs'), tool)),
  defaultOf(context, tool) {
    const { env, paths } = context;
    if (asdfRoots(context).length === 0) return undefined;
    const name = env.ASDF_TOOL_VERSIONS_FILENAME || env.ASDF_DEFAULT_TOOL_VERSIONS_FILENAME;
    return firstDefault(context, tool, toolVersions, [resolve(paths.userHome, name || '.tool-versions')]);
  },
};

function miseInstalls(context: Context): string[] {
  const { env } = context;
  const usual = process.platform === 'win32' ? env.LOCALAPPDATA || 'AppData/Local' : '.local/share';
  const data = env.MISE_DATA_DIR || join(env.XDG_DATA_HOME || usual, 'mise');
  return existingDirectories(context, [env.MISE_INSTALLS_DIR || join(data, 'installs')]);
}

const mise: Manager = {
  name: 'mise',
  programs: (context, tool) =>
    miseInstalls(context).flatMap((installs) => pluginBinaries(context, installs, tool)),
  defaultOf(context, tool) {
    const { env, paths } = context;
    const inHome = (path: string): string => resolve(paths.userHome, path);
    const directory = env.MISE_CONFIG_DIR || join(configHome(context), 'mise');
    const named = env.MISE_GLOBAL_CONFIG_FILE || env.MISE_CONFIG_FILE;
    const files = named ? [named] : ['config.local.toml', 'config.toml'].map((name) => join(directory, name));
    const shared = miseInstalls(context).length > 0 ? [inHome('.tool-versions')] : [];
    return (
      firstDefault(context, tool, miseToml, files.map(inHome)) ??
      firstDefault(context, tool, toolVersions, shared)
    );
  },
};

export const MANAGERS: readonly Manager[] = [
  tenv,
  tfenvLike('tfenv', terraform),
  tfenvLike('tofuenv', tofu),
  tfswitch,
  asdf,
  mise,
];

export function requireManager(name: string): Manager {
  const manager = MANAGERS.find((each) => each.name === name.toLowerCase());
  if (manager) return manager;
  const names = MANAGERS.map((each) => each.name);
  throw new TfxError('unknown-manager', `Unknown manager ${quoted(name)}.${didYouMean(name, names)}`, {
    hint: `tfx imports from: ${names.join(', ')}.`,
  });
}
