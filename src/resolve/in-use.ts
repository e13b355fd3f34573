// Which versions a directory needs, for the commands that tidy up and must use no network.
import { decidingModule } from './callers.js';
import { acceptedBy, constraintsOn } from './constraints.js';
import { chooseEngine } from './engine.js';
import { shimsUsedIn, usesTool } from './needs.js';
import { findDefault, findRequest, versionVariables } from './request.js';
import { answerForTool } from './resolve.js';
import { variableOf } from '../config/definitions.js';
import { installedVersions } from '../store/layout.js';
import { refreshed } from '../base/context.js';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';
import { ANY_STABLE, matchSpec } from '../version/spec.js';

/** A variable hides a pin or a default only in this shell, so what another shell would run counts too. */
export function inAnyShell(context: Context, tool: Tool): Context[] {
  const choosers = [
    variableOf('engine'),
    ...versionVariables(tool),
    variableOf(`${tool.name}_default`),
    ...tool.peerDefaultVariables,
  ];
  const env = Object.fromEntries(Object.entries(context.env).filter(([name]) => !choosers.includes(name)));
  return choosers.some((name) => context.env[name]) ? [context, refreshed({ ...context, env })] : [context];
}

export function defaultVersion(context: Context, tool: Tool): string | undefined {
  const spec = findDefault(context, tool, context.cwd)?.spec;
  return spec && matchSpec(spec, installedVersions(context, tool))[0];
}

export function isUsedIn(context: Context, tool: Tool, directory: string): boolean {
  return (
    usesTool(context, tool, directory) ||
    chooseEngine(context, directory, false).engine === tool ||
    shimsUsedIn(context, directory).includes(tool.name)
  );
}

/** The version of a tool that a directory runs, found without the network. */
export async function neededVersion(
  context: Context,
  tool: Tool,
  directory: string,
): Promise<string | undefined> {
  if (!isUsedIn(context, tool, directory)) return undefined;
  const answer = await answerForTool(context, tool, directory);
  if (answer.kind !== 'needs-index') return answer.resolution.version;
  // As with `min-required`: if the index's answer is installed, it is the best that is.
  const request = findRequest(context, tool, directory);
  const module = await decidingModule(context, tool, directory, request);
  const { requirements } = constraintsOn(context, tool, module);
  const accepted = acceptedBy(requirements, installedVersions(context, tool));
  return matchSpec(request?.spec ?? ANY_STABLE, accepted)[0];
}
