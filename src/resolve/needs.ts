import { basename } from 'node:path';
import { scopeOf } from '../project/scope.js';
import { readTerragruntUnit } from '../tools/terragrunt/unit.js';
import type { Context } from '../base/context.js';
import { ENGINES, otherEngine, terragrunt } from '../tools/index.js';
import type { ShimName, Tool } from '../tools/index.js';
import { chooseEngine } from './engine.js';
import { findRequest } from './request.js';
import type { Resolution } from './resolution.js';
import { resolveShim } from './resolve.js';

function engineShims(context: Context, directory: string): ShimName[] {
  const { engine, requested } = chooseEngine(context, directory, true);
  // A directory that pins both engines and names neither is used with both.
  const usesBoth = !requested && ENGINES.every((each) => findRequest(context, each, directory));
  return usesBoth ? ['tf', otherEngine(engine).name] : ['tf'];
}

/** The shims that a directory is meant to be used with. The first stands for its engine. */
export function shimsUsedIn(context: Context, directory: string): ShimName[] {
  const unit = readTerragruntUnit(context.recorder, scopeOf(context, directory).anchor);
  const named = ENGINES.find(({ name }) => name === unit?.binary?.value);
  const shims = named ? [named.name] : engineShims(context, directory);
  return unit || findRequest(context, terragrunt, directory) ? [...shims, 'terragrunt'] : shims;
}

/** What a directory needs installed: its engine first, and Terragrunt where that is used. */
export function resolveNeeds(context: Context, directory: string): Promise<Resolution[]> {
  return Promise.all(shimsUsedIn(context, directory).map((shim) => resolveShim(context, shim, directory)));
}

/** Whether a tool is the directory's engine, or something there asks for a version of it. */
export function usesTool(context: Context, tool: Tool, directory: string): boolean {
  if (findRequest(context, tool, directory)) return true;
  const named = readTerragruntUnit(context.recorder, scopeOf(context, directory).anchor)?.binary?.value;
  const shim = named === undefined ? 'tf' : basename(named);
  return shim === 'tf' ? chooseEngine(context, directory, true).engine === tool : shim === tool.name;
}
