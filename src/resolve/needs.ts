import { basename } from 'node:path';
import { scopeOf } from '../project/scope.js';
import { readTerragruntUnit } from '../tools/terragrunt/unit.js';
import type { Context } from '../base/context.js';
import { COMPANIONS, ENGINES, otherEngine } from '../tools/index.js';
import type { ShimName, Tool } from '../tools/index.js';
import { chooseEngine } from './engine.js';
import { findRequest } from './request.js';

function engineShims(context: Context, directory: string): ShimName[] {
  const { engine, requested } = chooseEngine(context, directory, true);
  // A directory that pins both engines and names neither is used with both.
  const usesBoth = !requested && ENGINES.every((each) => findRequest(context, each, directory));
  return usesBoth ? ['tf', otherEngine(engine).name] : ['tf'];
}

/** The shims that a directory is meant to be used with. The first stands for its engine. */
export function shimsUsedIn(context: Context, directory: string): ShimName[] {
  const { anchor } = scopeOf(context, directory);
  const unit = readTerragruntUnit(context.recorder, anchor);
  const named = ENGINES.find(({ name }) => name === unit?.binary?.value);
  const companions = COMPANIONS.filter(
    (tool) => tool.isUsedIn?.(context.recorder, anchor) || findRequest(context, tool, directory),
  );
  return [...(named ? [named.name] : engineShims(context, directory)), ...companions.map(({ name }) => name)];
}

/** Whether a tool is the directory's engine, or something there asks for a version of it. */
export function usesTool(context: Context, tool: Tool, directory: string): boolean {
  if (findRequest(context, tool, directory)) return true;
  const named = readTerragruntUnit(context.recorder, scopeOf(context, directory).anchor)?.binary?.value;
  const shim = named === undefined ? 'tf' : basename(named);
  return shim === 'tf' ? chooseEngine(context, directory, true).engine === tool : shim === tool.name;
}
