import { isSwitchedOn } from '../config/settings.js';
import { installedVersions, isInstalled, binaryPath } from '../store/layout.js';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';
import { compareVersions } from '../version/version.js';
import { binariesOnPath } from './path-binaries.js';
import type { Candidate } from './resolution.js';

/** tfx's own copy of a version, whether or not it is there yet. */
export function storeCandidate(context: Context, tool: Tool, version: string): Candidate {
  return {
    version,
    path: binaryPath(context, tool, version),
    installed: isInstalled(context, tool, version),
  };
}

async function externalCandidates(context: Context, tool: Tool): Promise<Candidate[]> {
  return isSwitchedOn(context, 'path_binaries', true) ? binariesOnPath(context, tool) : [];
}

/** Everything on this machine, newest first. On a tie tfx's own install comes first. */
export async function localCandidates(context: Context, tool: Tool): Promise<Candidate[]> {
  const own = installedVersions(context, tool).map((version) => storeCandidate(context, tool, version));
  const all = [...own, ...(await externalCandidates(context, tool))];
  return all.sort((a, b) => compareVersions(b.version, a.version));
}

/** The best copy of one version. PATH is searched only when the store lacks it. */
export async function candidateFor(context: Context, tool: Tool, version: string): Promise<Candidate> {
  const own = storeCandidate(context, tool, version);
  if (own.installed) return own;
  return (await externalCandidates(context, tool)).find((each) => each.version === version) ?? own;
}
