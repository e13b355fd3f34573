// `min-required` and `latest-allowed` have one meaning for a root, and its child modules share that.
import { relative, sep } from 'node:path';
import { refreshed } from '../base/context.js';
import type { Context } from '../base/context.js';
import { silentReporter } from '../base/reporter.js';
import { callersAbove, callersAmong } from '../project/module/callers.js';
import { scopeOf } from '../project/scope.js';
import type { Engine } from '../tools/index.js';

/** A root under the same pin that calls the module in `directory`, if one is found. */
export async function callingRoot(
  context: Context,
  engine: Engine,
  directory: string,
  pinFile: string,
): Promise<string | undefined> {
  const top = scopeOf(context, directory).projectDirectories.find((each) => pinFile.startsWith(each + sep));
  if (top === undefined) return undefined;
  const [above] = callersAbove(context.recorder, directory, top, engine);
  // Searching the whole tree is too slow for every root, so only the usual place of child modules gets it.
  if (above || !relative(top, directory).split(sep).includes('modules')) return above;

  context.recorder.markUnrepeatable();
  const { findRoots } = await import('../project/roots.js');
  const roots = await findRoots({ ...refreshed(context), report: silentReporter }, top).catch(() => []);
  return callersAmong(context.recorder, roots).get(directory)?.[0];
}
