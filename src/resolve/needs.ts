import { scopeOf } from '../project/scope.js';
import { readTerragruntUnit } from '../project/terragrunt.js';
import type { Context } from '../system/context.js';
import { otherEngine, terragrunt } from '../tools/index.js';
import type { ShimName, Tool } from '../tools/index.js';
import { chooseEngine } from './engine.js';
import { findRequest } from './request.js';
import type { Resolution } from './resolution.js';
import { resolveShim } from './resolve.js';

/** The shims that a folder is meant to be used with. The first stands for its engine. */
export function shimsUsedIn(context: Context, folder: string): ShimName[] {
  const { engine, requested } = chooseEngine(context, folder, true);
  const shims: ShimName[] = ['tf'];
  // A folder that pins both engines and names neither is used with both.
  const other = otherEngine(engine);
  if (!requested && findRequest(context, other, folder) && findRequest(context, engine, folder)) {
    if (other.name === 'tofu' || chooseEngine(context, folder, false).engine === other)
      shims.push(other.name);
  }
  const isUnit = readTerragruntUnit(context.view, scopeOf(context, folder).anchor) !== undefined;
  if (isUnit || findRequest(context, terragrunt, folder)) shims.push('terragrunt');
  return shims;
}

/** What a folder needs installed: its engine first, and Terragrunt where that is used. */
export function resolveNeeds(context: Context, folder: string): Promise<Resolution[]> {
  return Promise.all(shimsUsedIn(context, folder).map((shim) => resolveShim(context, shim, folder)));
}

/** Whether a tool is the folder's engine, or something there asks for a version of it. */
export function usesTool(context: Context, tool: Tool, folder: string): boolean {
  return (
    chooseEngine(context, folder, true).engine === tool || findRequest(context, tool, folder) !== undefined
  );
}
