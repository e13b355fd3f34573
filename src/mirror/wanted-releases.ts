import { TfxError } from '../errors.js';
import { findRoots } from '../project/roots.js';
import { resolveNeeds, resolveSpec } from '../install/resolve.js';
import type { Wanted } from './copy-release.js';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';
import { ANY_STABLE } from '../version/spec.js';
import type { Spec } from '../version/spec.js';

/** The releases that `tool@spec` arguments name, and under -r those that each root needs. */
export async function wantedReleases(
  context: Context,
  named: { tool: Tool; spec?: Spec }[],
  recursive: boolean,
): Promise<Wanted[]> {
  const wanted: Wanted[] = [];
  for (const { tool, spec = ANY_STABLE } of named) {
    if (spec.kind === 'system') {
      throw new TfxError('usage', '"system" is no release, so it cannot be mirrored.', {
        hint: 'Name a version.',
      });
    }
    wanted.push(await resolveSpec(context, tool, spec, context.cwd, { narrow: false }));
  }
  for (const root of recursive ? await findRoots(context, context.cwd) : []) {
    // A mirror serves other machines, so what happens to be installed on this one must not count.
    for (const resolution of await resolveNeeds(context, root, { ignoreInstalled: true })) {
      for (const finding of resolution.warnings) context.report.warn(finding);
      if (!resolution.external) wanted.push(resolution);
    }
  }
  return wanted;
}
