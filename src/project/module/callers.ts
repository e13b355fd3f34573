// The other way through the module tree: from a module to the roots that use it.
import { remember } from '../../base/cache.js';
import { directoriesUpFrom } from '../../base/directories.js';
import type { Recorder } from '../../base/recorder.js';
import { ENGINES } from '../../tools/index.js';
import type { Engine } from '../../tools/index.js';
import { stackUnits } from '../../tools/terragrunt/stack.js';
import { possibleSources } from '../../tools/terragrunt/unit.js';
import { dialectOf } from './dialects.js';
import type { Module } from './files.js';
import { rootModule } from './root.js';
import { moduleTree } from './tree.js';

function directoriesIn(recorder: Recorder, module: Module, engine: Engine): string[] {
  return moduleTree(recorder, module, dialectOf(engine)).modules.map(({ directory }) => directory);
}

/**
 * From the real path of each module to those of `roots` that call it, at any depth and with either engine.
 * A unit calls whatever its `source` could name, and a stack what its units call.
 */
export function callersAmong(recorder: Recorder, roots: readonly string[]): Map<string, string[]> {
  const callers = new Map<string, string[]>();
  for (const root of roots) {
    const modules = [rootModule(recorder, root), ...stackUnits(recorder, root)].flatMap((module) =>
      typeof module === 'string' ? module : [module, ...possibleSources(recorder, module)],
    );
    const called = modules.flatMap((module) =>
      ENGINES.flatMap((engine) => directoriesIn(recorder, module, engine)),
    );
    for (const directory of new Set(called)) {
      if (directory !== root) remember(callers, directory, () => []).push(root);
    }
  }
  return callers;
}

/** The directories above a module, as far up as `top`, that call it at any depth. The outermost comes first. */
export function callersAbove(recorder: Recorder, directory: string, top: string, engine: Engine): string[] {
  const above = directoriesUpFrom(directory);
  return above
    .slice(1, above.indexOf(top) + 1)
    .filter((each) => directoriesIn(recorder, rootModule(recorder, each), engine).includes(directory))
    .reverse();
}
