import { SERVICES } from '../../ci/services.js';
import { MANAGERS } from '../../import/managers.js';
import { knownReleases } from '../../release/versions.js';
import { findSetting, SETTINGS } from '../../config/definitions.js';
import { POLICY_KEYS } from '../../config/policies.js';
import { SHELLS } from '../../shim/setup/shells.js';
import { installedVersions } from '../../store/layout.js';
import type { Context } from '../../base/context.js';
import { ENGINES, findTool, SHIM_NAMES, TOOLS } from '../../tools/index.js';
import type { Tool } from '../../tools/index.js';
import { isPrerelease, newestFirst } from '../../version/version.js';

export interface Offer {
  word: string;
  note?: string;
}

/** Words, or the kind of path that the shell should complete by itself. */
export type Completion = Offer[] | 'files' | 'folders';

export interface Position {
  context: Context;
  command: string;
  /** The positional arguments before the cursor. */
  args: string[];
  current: string;
}

const KEYWORDS = ['latest', 'latest-allowed', 'latest-pre', 'min-required'];

export const plain = (words: readonly string[]): Offer[] => words.map((word) => ({ word }));
export const toolOffers = (tools: readonly Tool[]): Offer[] =>
  tools.map(({ name, title }) => ({ word: name, note: title }));

/** A broken mirror setting must not print into the line being typed. */
function releasesToOffer(context: Context, tool: Tool): string[] {
  try {
    return knownReleases(context, tool);
  } catch {
    return [];
  }
}

function versionOffers({ context, command, current }: Position, toolName = ''): Offer[] {
  const tool = findTool(toolName);
  if (!tool) return [];
  const installed = installedVersions(context, tool);
  if (command === 'uninstall') return plain(installed);
  // Prereleases outnumber releases, so they wait for the dash.
  const released = releasesToOffer(context, tool).filter(
    (each) => current.includes('-') || !isPrerelease(each),
  );
  const offerOf = (word: string): Offer => ({ word, note: installed.includes(word) ? 'installed' : '' });
  return [...newestFirst([...installed, ...released]).map(offerOf), ...plain(KEYWORDS)];
}

function toolAtSpecOffers(position: Position): Offer[] {
  const [name, spec] = position.current.split('@');
  if (spec === undefined) return toolOffers(TOOLS);
  const versions = versionOffers({ ...position, current: spec }, name);
  return versions.map((offer) => ({ ...offer, word: `${name}@${offer.word}` }));
}

function settingKeys({ args: [action] }: Position): Offer[] {
  if (action === 'list') return [];
  return [
    ...SETTINGS.map(({ key, description }) => ({ word: key, note: description })),
    ...plain(TOOLS.flatMap(({ name }) => POLICY_KEYS.map((key) => `policy.${name}.${key}`))),
  ];
}

function settingValues(position: Position): Completion {
  const [action, key = ''] = position.args;
  const setting = action === 'set' ? findSetting(key) : undefined;
  switch (setting?.type) {
    case 'switch':
      return plain(['true', 'false']);
    case 'engine':
      return toolOffers(ENGINES);
    case 'spec':
      return versionOffers(position, setting.key.split('_')[0]);
    case 'path':
      return 'files';
    default:
      return plain(setting?.choices ?? []);
  }
}

/** By the name that a command's usage gives an argument. */
const BY_PLACEHOLDER: Record<string, (position: Position) => Completion> = {
  tool: (position) => (position.current.includes('@') ? toolAtSpecOffers(position) : toolOffers(TOOLS)),
  'tool@spec': toolAtSpecOffers,
  engine: () => toolOffers(ENGINES),
  spec: (position) => versionOffers(position, position.args[0]),
  shim: () => plain(SHIM_NAMES),
  shell: () => plain(SHELLS.map(({ name }) => name)),
  manager: () => plain(MANAGERS.map(({ name }) => name)),
  name: ({ command }) => plain(command === 'ci' ? SERVICES.map(({ name }) => name) : []),
  key: settingKeys,
  value: settingValues,
  dir: () => 'folders',
  file: () => 'files',
  args: () => 'files',
};

/** `placeholder` is such as `<tool>`, `[tool[@spec]...]` or `<get|set>`. */
export function valuesFor(placeholder: string, position: Position): Completion {
  const name = placeholder.replace(/[<>[\].]/g, '');
  return name.includes('|') ? plain(name.split('|')) : (BY_PLACEHOLDER[name]?.(position) ?? []);
}
