import { join } from 'node:path';
import { findingFrom, warning } from '../errors.js';
import type { Finding } from '../errors.js';
import type { Context } from '../base/context.js';
import { quoted } from '../base/text.js';
import type { Recorder } from '../base/recorder.js';
import { findSetting, SETTINGS } from './definitions.js';
import { findEntry, readEntries } from './jsonc.js';
import type { Entry } from './jsonc.js';
import { readPolicies, unknownKey } from './policies.js';
import type { PolicyReading } from './policies.js';
import { checkSetting, userConfig } from './settings.js';
import type { SettingValue } from './settings.js';
import { Cache } from '../base/cache.js';

export const PROJECT_FILE = '.tfx.json';
export const SETTINGS_FORMAT = 1;

const PROJECT_KEYS = ['engine', 'rules', 'platforms'];
const SHARED_KEYS = ['policy', 'format', '$schema'];

function formatProblems(entries: Entry[]): Finding[] {
  const format = entries.find(({ key, value }) => key === 'format' && value !== String(SETTINGS_FORMAT));
  const message = 'These settings are in a format that this tfx does not know. Upgrade tfx.';
  return format ? [warning('unknown-format', message, format)] : [];
}

/** A file that cannot be read has no policies, and one problem. */
function judgeFile(read: () => Entry[], judgeKey: (entry: Entry) => Finding | undefined): PolicyReading {
  try {
    const entries = read();
    const { policies, problems } = readPolicies(entries);
    const keys = entries
      .filter(({ key }) => !SHARED_KEYS.includes(key))
      .flatMap((entry) => judgeKey(entry) ?? []);
    return { policies, problems: [...formatProblems(entries), ...keys, ...problems] };
  } catch (error) {
    return { policies: [], problems: [findingFrom(error)] };
  }
}

function judgeProjectKey(entry: Entry): Finding | undefined {
  if (PROJECT_KEYS.includes(entry.key)) return undefined;
  if (!findSetting(entry.key)) return unknownKey(entry, [...PROJECT_KEYS, ...SHARED_KEYS]);
  const message = `${quoted(entry.key)} is ignored: a project cannot set it. Use \`tfx config set\`.`;
  return warning('user-only-setting', message, entry);
}

const readings = new Cache<PolicyReading>();

export function readProjectPolicies(recorder: Recorder, directory: string): PolicyReading {
  return readings.get(recorder, directory, () =>
    judgeFile(() => readEntries(recorder, join(directory, PROJECT_FILE)), judgeProjectKey),
  );
}

export function readUserPolicies(context: Context): PolicyReading {
  const known = [...SETTINGS.map(({ key }) => key), ...SHARED_KEYS];
  const judgeKey = (entry: Entry): Finding | undefined =>
    findSetting(entry.key) ? undefined : unknownKey(entry, known);
  return readings.get(context.recorder, context.paths.configFile, () =>
    judgeFile(() => userConfig(context), judgeKey),
  );
}

/** The engine that a directory's `.tfx.json` sets. Throws when it tries to set one and cannot be understood. */
export function projectEngine(recorder: Recorder, directory: string): SettingValue | undefined {
  const entry = findEntry(recorder, join(directory, PROJECT_FILE), (key) => key === 'engine');
  if (!entry || entry.value === null) return undefined;
  const { value, file, line } = entry;
  return { value: checkSetting(findSetting('engine')!, '"engine"', value, entry), file, line };
}
