import { TfxError } from '../errors.js';
import type { Place } from '../errors.js';
import type { Context } from '../base/context.js';
import { quoted } from '../base/text.js';
import { findTool, isEngine, SHIM_NAMES } from '../tools/index.js';
import { findSetting, variableOf } from './definitions.js';
import type { Setting, SettingKey } from './definitions.js';
import { findEntry, readEntries } from './jsonc.js';
import type { Entry } from './jsonc.js';

/** A setting's value, and the variable or the place in the user's config that it came from. */
export interface SettingValue extends Place {
  value: string;
  variable?: string;
}

const SWITCH_WORDS: Record<string, string> = {
  ...Object.fromEntries(['1', 'true', 'yes', 'on'].map((word) => [word, 'true'])),
  ...Object.fromEntries(['0', 'false', 'no', 'off'].map((word) => [word, 'false'])),
};
const ARCH_WORDS: Record<string, string> = { x86_64: 'amd64', x64: 'amd64', aarch64: 'arm64', i386: '386' };

export function userConfig({ recorder, paths }: Context): Entry[] {
  return readEntries(recorder, paths.configFile);
}

const ENCODED_URL = 'a URL in which each / ? # or @ of a password is percent-encoded, as %2F %3F %23 or %40';

/** In `https://user:12/abc@host` the slash ends the host early, and the rest of the password would be shown as a path. */
function mayHidePassword(url: string): boolean {
  const [, authority = '', rest = ''] = /^\s*https?:[/\\]*([^/\\?#]*)(.*)/is.exec(url) ?? [];
  return rest.includes('@') && !/^[\w-]+(\.[\w-]+)+$/.test(authority);
}

/** The value in its one spelling, or what was expected in its place. */
function normalise({ type, choices = [] }: Setting, text: string): string | { expected: string } {
  const word = text.toLowerCase();
  switch (type) {
    case 'switch':
      return Object.hasOwn(SWITCH_WORDS, word) ? SWITCH_WORDS[word]! : { expected: 'true or false' };
    case 'choice':
      return (
        choices.find((choice) => [word, ARCH_WORDS[word]].includes(choice)) ?? {
          expected: choices.join(' or '),
        }
      );
    case 'engine': {
      const tool = findTool(word);
      return tool && isEngine(tool) ? tool.name : { expected: 'terraform or tofu' };
    }
    case 'shims': {
      const names = word.split(/[\s,]+/).filter(Boolean);
      const shims = SHIM_NAMES.filter((shim) => names.includes(shim));
      const isSound = names.length > 0 && shims.length === new Set(names).size;
      return isSound ? shims.join() : { expected: `some of ${SHIM_NAMES.join(', ')}` };
    }
    case 'seconds':
      return Number(text) > 0 && Number(text) <= 86_400 ? text : { expected: 'a number of seconds' };
    case 'url':
      if (mayHidePassword(text)) return { expected: ENCODED_URL };
      return /^(https?|file):/.test(word) && URL.canParse(text)
        ? text
        : { expected: 'an https:, http: or file: URL' };
    default:
      return text;
  }
}

/** Checks a value from anywhere. `name` is what the user called the setting. */
export function checkSetting(definition: Setting, name: string, value: unknown, place: Place = {}): string {
  const text = typeof value === 'string' || typeof value === 'boolean' ? String(value).trim() : undefined;
  const result = text === undefined ? { expected: 'a single value' } : normalise(definition, text);
  if (typeof result === 'string') return result;
  // A URL may hold a password.
  const shown = text === undefined || definition.type === 'url' ? '' : `, not ${quoted(text)}`;
  throw new TfxError('invalid-setting', `${name} must be ${result.expected}${shown}.`, {
    file: place.file,
    line: place.line,
    hint: 'Correct it or remove it.',
  });
}

/** The value in the user's config alone. */
export function configuredSetting(context: Context, key: SettingKey): SettingValue | undefined {
  const definition = findSetting(key)!;
  const entry = findEntry(
    context.recorder,
    context.paths.configFile,
    (name) => findSetting(name) === definition,
  );
  if (!entry || entry.value === null || entry.value === '') return undefined;
  return {
    value: checkSetting(definition, entry.key, entry.value, entry),
    file: entry.file,
    line: entry.line,
  };
}

/** The value in the environment alone: our variable, then other managers'. */
export function variableSetting(context: Context, key: SettingKey): SettingValue | undefined {
  const definition = findSetting(key)!;
  const mayBeSecret = definition.type === 'secret' || definition.type === 'url';
  for (const variable of [variableOf(key), ...(definition.peerVariables ?? [])]) {
    const value = mayBeSecret ? context.env[variable] : context.recorder.variable(variable);
    if (value?.trim()) return { value: checkSetting(definition, variable, value), variable };
  }
  return undefined;
}

export function readSetting(context: Context, key: SettingKey): SettingValue | undefined {
  return variableSetting(context, key) ?? configuredSetting(context, key);
}

export function isSwitchedOn(context: Context, key: SettingKey, byDefault = false): boolean {
  const setting = readSetting(context, key);
  return setting ? setting.value === 'true' : byDefault;
}

export function isOffline(context: Context): boolean {
  return context.offline || isSwitchedOn(context, 'offline');
}

/** Never throws: a broken setting must not stop the report about it. */
export function isQuiet(context: Context): boolean {
  try {
    return isSwitchedOn(context, 'quiet');
  } catch {
    return false;
  }
}
