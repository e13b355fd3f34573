// What a rule needs to know of the other roots. It is worked out once for a repository, and only when asked for.
import { basename, dirname, join } from 'node:path';
import { Cache } from '../base/cache.js';
import type { Context } from '../base/context.js';
import type { Recorder } from '../base/recorder.js';
import { silentReporter } from '../base/reporter.js';
import { TfxError } from '../errors.js';
import { LOCK_FILE } from '../project/lockfile/engine.js';
import { callersAmong } from '../project/module/callers.js';
import { dialectOf } from '../project/module/dialects.js';
import { parseModule } from '../project/module/files.js';
import { rootModule } from '../project/module/root.js';
import { findRoots } from '../project/roots.js';
import { topOf } from '../project/stated/stated.js';
import { tofu } from '../tools/index.js';

const roots = new Cache<Promise<string[]>>();

/** The roots of the whole repository, however little of it is being checked. */
export function rootsAround(context: Context, directory: string): Promise<string[]> {
  const top = topOf(context, directory);
  return roots.get(context.recorder, top, () =>
    findRoots({ ...context, report: silentReporter }, top).catch((error: unknown) => {
      if (error instanceof TfxError) return [];
      throw error;
    }),
  );
}

const callers = new Cache<Map<string, string[]>>();

function runsByItself(recorder: Recorder, directory: string): boolean {
  return (
    rootModule(recorder, directory) !== directory || recorder.kind(join(directory, LOCK_FILE)) === 'file'
  );
}

/** The roots that call a module. None for a directory that is a root itself. */
export async function callersOf(context: Context, directory: string): Promise<string[]> {
  const { recorder } = context;
  if (runsByItself(recorder, directory)) return [];
  const all = await rootsAround(context, directory);
  return (
    callers.get(recorder, topOf(context, directory), () => callersAmong(recorder, all)).get(directory) ?? []
  );
}

/** Whether a module is written for others to call: it takes inputs, and has nothing that only a root has. */
export function isReusable(context: Context, directory: string): boolean {
  const { recorder } = context;
  const filesOfRuns = recorder.list(directory, ['.tfvars', '.tfvars.json', '.tfstate']);
  if (runsByItself(recorder, directory) || filesOfRuns.length > 0) return false;

  // OpenTofu reads both families of files.
  const bodies = parseModule(recorder, directory, dialectOf(tofu)).files.map(({ body }) => body);
  const has = (type: string): boolean => bodies.some((body) => body.blocks(type, 1).length > 0);
  const keepsState = bodies
    .flatMap((body) => body.blocks('terraform'))
    .some(({ body }) => body.blocks('backend', 1).length + body.blocks('cloud').length > 0);
  const isFiledAsModule = basename(dirname(directory)) === 'modules';
  return !keepsState && !has('provider') && (has('variable') || isFiledAsModule);
}
