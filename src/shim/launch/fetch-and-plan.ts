import { TfxError } from '../../errors.js';
import { refreshed } from '../../base/context.js';
import type { Context } from '../../base/context.js';
import { ensureInstalled } from '../../install/ensure.js';
import { askIndex } from '../../install/resolve.js';
import { releasesOnDisk } from '../../release/versions.js';
import type { IndexReply, NeedsIndex, NeedsInstall } from '../../resolve/resolution.js';
import { planLaunch } from './launch-plan.js';
import type { LaunchPlan, LaunchRequest } from './launch-plan.js';

const MAX_INSTALLS = 3;

/**
 * Fetches what `planLaunch` lacked, and asks it again until it has a plan. With `hasAskedServer`, an earlier
 * pass of this call has fetched the index, or failed to, and the copy on disk serves.
 */
export async function fetchAndPlan(
  start: Context,
  request: LaunchRequest,
  firstNeed: NeedsIndex | NeedsInstall,
  hasAskedServer: boolean,
): Promise<LaunchPlan> {
  let context = start;
  let index: IndexReply | undefined;
  let installs = 0;
  let outcome: LaunchPlan | NeedsIndex | NeedsInstall = firstNeed;
  while (outcome.kind !== 'plan') {
    if (outcome.kind === 'needs-index') {
      index = hasAskedServer
        ? { versions: await releasesOnDisk(context, outcome.tool) }
        : await askIndex(context, outcome);
    } else if (installs++ < MAX_INSTALLS) {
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
