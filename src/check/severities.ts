// The `rules` setting, by which a project chooses how `check` treats each code.
import { join } from 'node:path';
import { Cache } from '../base/cache.js';
import type { Context } from '../base/context.js';
import type { Recorder } from '../base/recorder.js';
import { didYouMean, quoted } from '../base/text.js';
import { PROJECT_FILE } from '../config/files.js';
import { readEntries } from '../config/jsonc.js';
import type { Entry } from '../config/jsonc.js';
import type { Finding } from '../errors.js';
import { scopeOf } from '../project/scope.js';
import { orWarn } from '../tools/source-file.js';
import type { Remark } from './rule.js';

const LEVELS = ['off', 'note', 'warning', 'error'] as const;

interface Levels {
  byCode: Map<string, (typeof LEVELS)[number]>;
  problems: Finding[];
}

const levelsByDirectory = new Cache<Levels>();

function levelsIn(recorder: Recorder, directory: string): Levels {
  return levelsByDirectory.get(recorder, directory, () => {
    const levels: Levels = { byCode: new Map(), problems: [] };
    const refuse = ({ key, file, line }: Entry, problem: string): void => {
      const message = `${quoted(key)} is ignored: ${problem}`;
      levels.problems.push({ code: 'invalid-setting', severity: 'error', message, file, line });
    };
    // The resolver reports a file that cannot be read.
    const entries = orWarn([], () => readEntries(recorder, join(directory, PROJECT_FILE))) ?? [];
    for (const rules of entries.filter(({ key, value }) => key === 'rules' && value !== null)) {
      if (!rules.children) refuse(rules, 'it must be an object, such as { "pin-floating": "off" }.');
      for (const rule of rules.children ?? []) {
        const written = String(rule.value).trim().toLowerCase();
        const level = LEVELS.find((each) => each === written);
        if (level) levels.byCode.set(rule.key.trim().toLowerCase(), level);
        else refuse(rule, `it must be "off", "note", "warning" or "error".${didYouMean(written, LEVELS)}`);
      }
    }
    return levels;
  });
}

/** For each code, the nearest directory that names it wins. Rules that cannot be understood are added as errors. */
export function applyRules(context: Context, directory: string, remarks: Remark[]): Remark[] {
  const { projectDirectories, userDirectories } = scopeOf(context, directory);
  const around = [...projectDirectories, ...userDirectories].map((each) => levelsIn(context.recorder, each));
  return [...remarks, ...around.flatMap(({ problems }) => problems)].flatMap((remark) => {
    const severity = around.find(({ byCode }) => byCode.has(remark.code))?.byCode.get(remark.code);
    return severity === 'off' ? [] : { ...remark, severity: severity ?? remark.severity };
  });
}
