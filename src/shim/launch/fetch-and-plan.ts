import { TfxError, warning } from '../../errors.js';
import { refreshed } from '../../base/context.js';
import type { Context } from '../../base/context.js';
import { ensureInstalled } from '../../install/ensure.js';
import { askIndex } from '../../install/resolve.js';
import { scopeOf } from '../../project/scope.js';
import { knownReleases } from '../../release/versions.js';
import type { IndexReply, Resolution } from '../../resolve/resolution.js';
import { useCommand } from './last-run.js';
import { planLaunch } from './launch-plan.js';
import type { LaunchPlan, LaunchRequest, Need } from './launch-plan.js';

const MAX_INSTALLS = 3;

/** Before a download for an unpinned root: says so if the repository states some other version elsewhere. */
async function warnOfStatedVersion(
  context: Context,
  resolution: Resolution,
  directory: string,
): Promise<void> {
  const { tool, version, request } = resolution;
  if (request && (request.spec.kind === 'exact' || request.source.kind !== 'pin')) return;
  const { admits, statedFor } = await import('../../project/stated/stated.js');
  const { versions, agreed } = await statedFor(context, tool, scopeOf(context, directory).anchor);
  const exact = versions.filter((each) => each.exact);
  const stated = agreed ?? exact[0];
  if (!stated || exact.some((each) => admits(each, version))) return;
  const message = `${tool.title} ${stated.version} is stated here, but nothing pins it, so tfx installs ${version}. To use it, run \`${useCommand(context, tool, stated.version, directory)}\`.`;
  context.report.warn(warning('version-unpinned', message, stated));
}

/**
 * Fetches what `planLaunch` lacked, and asks it again until it has a plan. With `hasAskedServer`, an earlier
 * pass of this call has fetched the index, or failed to, and the copy on disk serves.
 */
export async function fetchAndPlan(
  start: Context,
  request: LaunchRequest,
  firstNeed: Need,
  hasAskedServer: boolean,
): Promise<LaunchPlan> {
  let context = start;
  let index: IndexReply | undefined;
  let installs = 0;
  let outcome: LaunchPlan | Need = firstNeed;
  while (outcome.kind !== 'plan') {
    if (outcome.kind === 'needs-index') {
      index = hasAskedServer
        ? { versions: knownReleases(context, outcome.tool), isFresh: true }
        : await askIndex(context, outcome);
    } else if (installs++ < MAX_INSTALLS) {
      await warnOfStatedVersion(context, outcome.resolution, outcome.directory);
      await ensureInstalled(context, outcome.resolution);
      // A new look finds it in the store, which gives a plan that a memo can hold.
      context = refreshed(context);
    } else {
      const { tool, version } = outcome.resolution;
      throw new TfxError(
        'not-installed',
        `${tool.title} ${version} was removed each time that it was installed.`,
        {
          hint: 'Stop whatever removes it, such as `tfx uninstall` or `tfx prune`, and try again.',
        },
      );
    }
    outcome = await planLaunch(context, request, index);
  }
  return outcome;
}
