import { join } from 'node:path';
import { TfxError } from '../errors.js';
import { findRoots } from '../project/roots.js';
import { resolveNeeds } from '../resolve/needs.js';
import { resolveSpec } from '../resolve/resolve.js';
import type { Wanted } from './copy-release.js';
import { refreshed } from '../base/context.js';
import type { Context } from '../base/context.js';
import { ANY_STABLE } from '../version/spec.js';
import { parseToolAtSpec } from '../commands/shared/arguments.js';

/** A mirror serves other machines, so what happens to be installed on this one must not count. */
function withNothingInstalled(context: Context): Context {
  const blank = refreshed({ ...context, env: { ...context.env, TFX_PATH_BINARIES: 'false' } });
  return { ...blank, paths: { ...context.paths, versions: join(context.paths.versions, '.none') } };
}

/** The releases that `tool@spec` arguments name, and under -r those that each root needs. */
export async function wantedReleases(outer: Context, specs: string[], recursive: boolean): Promise<Wanted[]> {
  const context = withNothingInstalled(outer);
  const wanted: Wanted[] = [];
  for (const { tool, spec = ANY_STABLE } of specs.map(parseToolAtSpec)) {
    if (spec.kind === 'system') {
      throw new TfxError('usage', '"system" is no release, so it cannot be mirrored.', {
        hint: 'Name a version.',
      });
    }
    wanted.push(await resolveSpec(context, tool, spec, context.cwd, { narrow: false }));
  }
  for (const root of recursive ? await findRoots(context, context.cwd) : []) {
    for (const resolution of await resolveNeeds(context, root)) {
      for (const finding of resolution.warnings) context.report.warn(finding);
      if (!resolution.external) wanted.push(resolution);
    }
  }
  return wanted;
}
