import { TOOLS } from '../tools/index.js';
import type { ToolName } from '../tools/index.js';

export type SettingKey =
  | 'engine'
  | 'mirror'
  | 'mirror_token'
  | 'verify'
  | 'arch'
  | 'timeout'
  | 'offline'
  | 'auto_install'
  | 'path_binaries'
  | 'quiet'
  | 'shims'
  | `${ToolName}_${'default' | 'mirror' | 'mirror_token' | 'key'}`;

/** A key of the user's config. Its variable is `TFX_` and the key in upper case. */
export interface Setting {
  key: SettingKey;
  type: 'switch' | 'engine' | 'spec' | 'url' | 'path' | 'secret' | 'seconds' | 'choice' | 'shims';
  description: string;
  choices?: readonly string[];
  /** Other managers' variables that mean the same, read after ours and before the config. */
  peerVariables?: readonly string[];
}

export const SETTINGS: readonly Setting[] = [
  {
    key: 'engine',
    type: 'engine',
    description: 'The engine behind `terraform` where no project chooses one',
  },
  { key: 'mirror', type: 'url', description: 'A directory made by `tfx mirror`, for all tools' },
  { key: 'mirror_token', type: 'secret', description: 'A bearer token for the mirrors' },
  ...TOOLS.flatMap(({ name, title, peerDefaultVariables }): Setting[] => [
    {
      key: `${name}_default`,
      type: 'spec',
      description: `The ${title} version for directories without a pin`,
      peerVariables: peerDefaultVariables,
    },
    { key: `${name}_mirror`, type: 'url', description: `A mirror of ${title}'s releases` },
    { key: `${name}_mirror_token`, type: 'secret', description: `A bearer token for the ${title} mirror` },
    { key: `${name}_key`, type: 'path', description: `A file of public keys to trust for ${title}` },
  ]),
  {
    key: 'verify',
    type: 'choice',
    choices: ['signature', 'checksum'],
    description: '`checksum` skips the signature, for mirrors that carry none',
  },
  {
    key: 'arch',
    type: 'choice',
    choices: ['amd64', 'arm64', '386', 'arm'],
    description: "The architecture to install, in place of this machine's",
    peerVariables: ['TENV_ARCH', 'TOFUENV_ARCH', 'TFENV_ARCH'],
  },
  { key: 'timeout', type: 'seconds', description: 'How long a server may stay silent, in seconds' },
  { key: 'offline', type: 'switch', description: 'Use no network' },
  {
    key: 'auto_install',
    type: 'switch',
    description: 'Let the shims install what is missing (on by default)',
    peerVariables: ['TENV_AUTO_INSTALL', 'TOFUENV_AUTO_INSTALL', 'TFENV_AUTO_INSTALL'],
  },
  { key: 'path_binaries', type: 'switch', description: 'Count programs found on PATH (on by default)' },
  { key: 'shims', type: 'shims', description: 'Which shims to write, with commas between them' },
  { key: 'quiet', type: 'switch', description: 'Show no warnings or notices', peerVariables: ['TENV_QUIET'] },
];

export function variableOf(key: SettingKey): string {
  return `TFX_${key.toUpperCase()}`;
}

const bare = (name: string): string => name.toLowerCase().replace(/^tfx_|[_.-]/g, '');

/** `auto_install` is also found as `autoInstall`, `auto-install` or `TFX_AUTO_INSTALL`. */
export function findSetting(name: string): Setting | undefined {
  return SETTINGS.find(({ key }) => key === name) ?? SETTINGS.find(({ key }) => bare(key) === bare(name));
}

/** A URL may hold credentials before its host, and in its query. */
export function withoutSecrets({ type }: Setting, value: string): string {
  if (type === 'secret') return '***';
  if (type !== 'url') return value;
  return value.replace(/([?#]).*/s, '$1***').replace(/^(https?:[/\\]*)[^/\\]*@/i, '$1***@');
}
