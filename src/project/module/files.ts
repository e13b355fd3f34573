import { join } from 'node:path';
import type { Finding } from '../../errors.js';
import type { Recorder } from '../../base/recorder.js';
import type { Dialect } from './dialects.js';
import { orWarn, readSource } from '../../tools/source-file.js';
import type { SourceFile } from '../../tools/source-file.js';
import { Cache } from '../../base/cache.js';

export interface ModuleFile {
  path: string;
  /** Its name without the extension. */
  stem: string;
  /** `tf` or `tofu`. */
  family: string;
  isOverride: boolean;
}

const ENDINGS = { configuration: ['', '.json'], tests: ['test.hcl', 'test.json'] };

function visibleFiles(
  recorder: Recorder,
  directory: string,
  { families }: Dialect,
  endings: string[],
): ModuleFile[] {
  const suffixes = families.flatMap((family) => endings.map((ending) => `.${family}${ending}`)).sort();
  const names = new Set(
    recorder.list(directory, suffixes).filter((name) => recorder.kind(join(directory, name)) === 'file'),
  );
  return [...names].flatMap((name) => {
    const ending = endings.findLast((candidate) => name.endsWith(candidate))!;
    const family = families.find((candidate) => name.endsWith(`.${candidate}${ending}`))!;
    const stem = name.slice(0, -`.${family}${ending}`.length);
    if (families.find((rival) => names.has(`${stem}.${rival}${ending}`)) !== family) return [];
    const isOverride = stem === 'override' || stem.endsWith('_override');
    return { path: join(directory, name), stem, family, isOverride };
  });
}

const listings = new Cache<ModuleFile[]>();

/** In the order in which they take effect: override files last. Throws when the directory is unreadable. */
export function configurationFiles(recorder: Recorder, directory: string, dialect: Dialect): ModuleFile[] {
  const { families, overrideFamilies } = dialect;
  return listings.get(recorder, `${families.join()} ${overrideFamilies.join()} ${directory}`, () => {
    const files = visibleFiles(recorder, directory, dialect, ENDINGS.configuration);
    const overrides = files.filter((file) => file.isOverride && overrideFamilies.includes(file.family));
    return [...files.filter((file) => !file.isOverride), ...overrides];
  });
}

export function testFiles(recorder: Recorder, directory: string, dialect: Dialect): ModuleFile[] {
  return dialect.readsTests ? visibleFiles(recorder, directory, dialect, ENDINGS.tests) : [];
}

export interface ParsedFiles {
  files: (ModuleFile & SourceFile)[];
  warnings: Finding[];
}

/** Parses the files that hold one of `words`, or all of them. */
export function parseFiles(
  recorder: Recorder,
  list: () => ModuleFile[],
  words?: readonly string[],
): ParsedFiles {
  const warnings: Finding[] = [];
  const files = (orWarn(warnings, list) ?? []).flatMap((file) => {
    const source = orWarn(warnings, () => readSource(recorder, file.path, words));
    return source ? { ...file, ...source } : [];
  });
  return { files, warnings };
}

const parsedModules = new Cache<ParsedFiles>();

export function parseModule(
  recorder: Recorder,
  directory: string,
  dialect: Dialect,
  words?: readonly string[],
): ParsedFiles {
  return parsedModules.get(recorder, `${dialect.families.join()} ${words?.join()} ${directory}`, () =>
    parseFiles(recorder, () => configurationFiles(recorder, directory, dialect), words),
  );
}

/** What follows `module` in a block's header. References such as `module.vpc` and `path.module}` do not match. */
export const MODULE_WORDS = ['module ', 'module\t', 'module"', 'module/*', 'module{'];

/** A file without any of these has no bearing on the version. */
export const VERSION_WORDS = ['required_version', 'language', ...MODULE_WORDS];
