import { TfxError } from '../errors.js';
import { acceptedBy, constraintsOn } from '../resolve/constraints.js';
import { chooseEngine } from '../resolve/engine.js';
import { shimsUsedIn, usesTool } from '../resolve/needs.js';
import { findDefault, findRequest } from '../resolve/request.js';
import { resolveTool } from '../resolve/resolve.js';
import { configuredSetting } from '../settings/settings.js';
import { installedVersions } from '../store/layout.js';
import type { Context } from '../system/context.js';
import type { Tool } from '../tools/index.js';
import { ANY_STABLE, matchSpec, parseSpec } from '../version/spec.js';

const NEEDS_INDEX = 'needs-index';

/** A variable hides the config's default only in this shell, so both count. */
export function defaultVersions(context: Context, tool: Tool): string[] {
  const configured = configuredSetting(context, `${tool.name}_default`);
  const specs = [
    findDefault(context, tool, context.cwd)?.spec,
    configured && parseSpec(configured.value, configured),
  ];
  const installed = installedVersions(context, tool);
  return specs.flatMap((spec) => (spec ? matchSpec(spec, installed).slice(0, 1) : []));
}

export function isUsedIn(context: Context, tool: Tool, folder: string): boolean {
  return (
    usesTool(context, tool, folder) ||
    chooseEngine(context, folder, false).engine === tool ||
    shimsUsedIn(context, folder).includes(tool.name)
  );
}

/** The version of a tool that a folder runs, found without the network. */
export async function neededVersion(
  context: Context,
  tool: Tool,
  folder: string,
): Promise<string | undefined> {
  if (!isUsedIn(context, tool, folder)) return undefined;
  const beforeIndex = (): never => {
    throw new TfxError(NEEDS_INDEX, 'Only the index can tell.');
  };
  try {
    return (await resolveTool(context, tool, folder, { beforeIndex })).version;
  } catch (error) {
    if (!(error instanceof TfxError) || error.code !== NEEDS_INDEX) throw error;
    // As with `min-required`: if the index's answer is installed, it is the best that is.
    const accepted = acceptedBy(
      constraintsOn(context, tool, folder).requirements,
      installedVersions(context, tool),
    );
    return matchSpec(findRequest(context, tool, folder)?.spec ?? ANY_STABLE, accepted)[0];
  }
}
