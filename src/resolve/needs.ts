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

function engineShims(context: Context, folder: string): ShimName[] {
  const { engine, requested } = chooseEngine(context, folder, true);
  // A folder that pins both engines and names neither is used with both.
  const usesBoth = !requested && ENGINES.every((each) => findRequest(context, each, folder));
  return usesBoth ? ['tf', otherEngine(engine).name] : ['tf'];
}

/** The shims that a folder is meant to be used with. The first stands for its engine. */
export function shimsUsedIn(context: Context, folder: string): ShimName[] {
  const unit = readTerragruntUnit(context.view, scopeOf(context, folder).anchor);
  const named = ENGINES.find(({ name }) => name === unit?.binary?.value);
  const shims = named ? [named.name] : engineShims(context, folder);
  return unit || findRequest(context, terragrunt, folder) ? [...shims, 'terragrunt'] : shims;
}

/** What a folder needs installed: its engine first, and Terragrunt where that is used. */
export function resolveNeeds(context: Context, folder: string): Promise<Resolution[]> {
  return Promise.all(shimsUsedIn(context, folder).map((shim) => resolveShim(context, shim, folder)));
}

/** Whether a tool is the folder's engine, or something there asks for a version of it. */
export function usesTool(context: Context, tool: Tool, folder: string): boolean {
  if (findRequest(context, tool, folder)) return true;
  const named = readTerragruntUnit(context.view, scopeOf(context, folder).anchor)?.binary?.value;
  const shim = named === undefined ? 'tf' : basename(named);
  return shim === 'tf' ? chooseEngine(context, folder, true).engine === tool : shim === tool.name;
}
