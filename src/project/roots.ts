import { readdirSync } from 'node:fs';
import type { Dirent } from 'node:fs';
import { join, relative, sep } from 'node:path';
import type { Ignore } from 'ignore';
import { fileError, findingFrom, TfxError } from '../errors.js';
import type { Context } from '../base/context.js';
import { directoriesUpFrom, isRepositoryTop } from '../base/directories.js';
import { decodeText } from '../base/text.js';
import { compareBytes } from '../base/recorder.js';
import { LOCK_FILE } from './lockfile/engine.js';
import { calledDirectories } from './module/tree.js';
import { DOWNLOAD_DIRECTORIES } from './scope.js';
import { UNIT_FILES } from '../tools/terragrunt/layout.js';
import { readTerragruntUnit } from '../tools/terragrunt/unit.js';

/** One ignore file, and the directory that its patterns are relative to. */
interface IgnoreRules {
  base: string;
  patterns: Ignore;
}

const SKIPPED = new Set([...DOWNLOAD_DIRECTORIES, '.git', 'node_modules']);
const MODULE_FILE = /^[^.].*\.(tf|tofu)(\.json)?$/s;

/** As in git, the deepest file that has an opinion decides. */
function isIgnored(rules: IgnoreRules[], directory: string): boolean {
  for (const { base, patterns } of rules.toReversed()) {
    const { ignored, unignored } = patterns.test(`${relative(base, directory).replaceAll(sep, '/')}/`);
    if (ignored || unignored) return ignored;
  }
  return false;
}

function entriesOf({ report }: Context, directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true });
  } catch (error) {
    report.warn(findingFrom(fileError('search', directory, error)));
    return [];
  }
}

/** Directories that hold a module or a Terragrunt unit, and whether each is plainly run by itself. */
async function findModules(context: Context, top: string): Promise<Map<string, { standsAlone: boolean }>> {
  const { recorder } = context;
  const { default: ignore } = await import('ignore');
  const readRules = (base: string, name: string): IgnoreRules[] => {
    const bytes = recorder.read(join(base, name));
    const options = { ignorecase: false, allowRelativePaths: true };
    return bytes ? [{ base, patterns: ignore(options).add(decodeText(bytes).text) }] : [];
  };

  const above = directoriesUpFrom(top);
  const repository = above.findIndex((directory) => isRepositoryTop(recorder, directory));
  const inherited = [
    ...(repository < 0 ? [] : readRules(above[repository]!, '.git/info/exclude')),
    ...above
      .slice(1, repository + 1)
      .reverse()
      .flatMap((directory) => readRules(directory, '.gitignore')),
    // Whoever starts in an ignored directory means to search it.
  ].filter((rules) => rules.base === top || !isIgnored([rules], top));

  const modules = new Map<string, { standsAlone: boolean }>();
  const pending = [{ directory: top, outer: inherited }];
  for (const { directory, outer } of pending) {
    const entries = entriesOf(context, directory);
    const files = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
    const isUnit = UNIT_FILES.some((name) => files.includes(name));
    if (isUnit || files.some((name) => MODULE_FILE.test(name))) {
      modules.set(directory, { standsAlone: isUnit || files.includes(LOCK_FILE) });
    }
    const rules = files.includes('.gitignore') ? [...outer, ...readRules(directory, '.gitignore')] : outer;
    // Links to directories are not followed, so the search cannot loop or leave the tree.
    for (const { name } of entries.filter((entry) => entry.isDirectory() && !SKIPPED.has(entry.name))) {
      const child = join(directory, name);
      if (!isIgnored(rules, child)) pending.push({ directory: child, outer: rules });
    }
  }
  return modules;
}

/** The roots in and below a directory: modules that no other calls, or that have a lock file or Terragrunt file. */
export async function findRoots(context: Context, top: string): Promise<string[]> {
  const modules = await findModules(context, top);
  const { recorder } = context;
  const calledBy = (directory: string): string[] =>
    [
      ...calledDirectories(recorder, directory),
      readTerragruntUnit(recorder, directory)?.sourceDirectory ?? [],
    ].flat();
  const called = new Set(
    [...modules.keys()].flatMap((directory) => calledBy(directory).filter((each) => each !== directory)),
  );
  const roots = [...modules].filter(([directory, { standsAlone }]) => standsAlone || !called.has(directory));
  if (roots.length > 0) return roots.map(([directory]) => directory).sort(compareBytes);
  throw new TfxError('no-roots', `No root module or Terragrunt unit was found in or below ${top}.`, {
    hint: 'Start in the repository, or name it with -C. Directories that git ignores are skipped.',
  });
}
