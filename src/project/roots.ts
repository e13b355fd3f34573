import { relative } from 'node:path';
import { TfxError } from '../errors.js';
import type { Context } from '../base/context.js';
import { compareBytes } from '../base/recorder.js';
import type { Recorder } from '../base/recorder.js';
import { STACK_FILE, UNIT_FILES } from '../tools/terragrunt/layout.js';
import { generatedDirectories, stackUnits } from '../tools/terragrunt/stack.js';
import { possibleSources, readTerragruntUnit } from '../tools/terragrunt/unit.js';
import { LOCK_FILE } from './lockfile/engine.js';
import { calledDirectories } from './module/tree.js';
import { walk } from './walk.js';

const MODULE_FILE = /^[^.].*\.(tf|tofu)(\.json)?$/s;

interface Found {
  isStack: boolean;
  /** It is plainly run by itself, whatever calls it. */
  standsAlone: boolean;
}

/** Directories that hold a module, a Terragrunt unit or a stack. */
async function findModules(context: Context, top: string): Promise<Map<string, Found>> {
  const modules = new Map<string, Found>();
  const visited = new Set<string>();
  for await (const visit of walk(context, top)) {
    const { directory, files } = visit;
    if (visited.has(directory)) {
      visit.children = [];
      continue;
    }
    visited.add(directory);
    const isStack = files.includes(STACK_FILE);
    const isTerragrunts = isStack || UNIT_FILES.some((name) => files.includes(name));
    if (isTerragrunts || files.some((name) => MODULE_FILE.test(name))) {
      modules.set(directory, { isStack, standsAlone: isTerragrunts || files.includes(LOCK_FILE) });
    }
    for (const path of generatedDirectories(context.recorder, directory, isStack))
      visit.children.push(relative(directory, path));
  }
  return modules;
}

function calledBy(recorder: Recorder, directory: string, { isStack }: Found): string[] {
  const units = [
    readTerragruntUnit(recorder, directory) ?? [],
    isStack ? stackUnits(recorder, directory) : [],
  ].flat();
  const sources = units.flatMap((unit) => possibleSources(recorder, unit));
  return [...calledDirectories(recorder, directory), ...sources].filter((each) => each !== directory);
}

/** The roots in and below a directory: modules that no other calls, or that have a lock file or Terragrunt file. */
export async function findRoots(context: Context, top: string): Promise<string[]> {
  const modules = [...(await findModules(context, top))];
  const called = new Set(
    modules.flatMap(([directory, found]) => calledBy(context.recorder, directory, found)),
  );
  const roots = modules.filter(([directory, { standsAlone }]) => standsAlone || !called.has(directory));
  if (roots.length > 0) return roots.map(([directory]) => directory).sort(compareBytes);
  throw new TfxError('no-roots', `No root module or Terragrunt unit was found in or below ${top}.`, {
    hint: 'Start in the repository, or name it with -C. Directories that git ignores are skipped.',
  });
}
