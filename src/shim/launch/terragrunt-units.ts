// Finding the Terragrunt unit that a call of `tf` is for, when the working directory does not show it.
import { createHash } from 'node:crypto';
import { sep } from 'node:path';
import { TfxError } from '../../errors.js';
import { findRoots } from '../../project/roots.js';
import { readTerragruntUnit } from '../../tools/terragrunt/unit.js';
import { refreshed } from '../../base/context.js';
import type { Context } from '../../base/context.js';
import { repositoryOf } from '../../base/directories.js';
import { silentReporter } from '../../base/reporter.js';

/** It takes a recorder of its own, so that a memo does not come to rest on the whole repository. */
export async function unitsBelow(outer: Context, top: string): Promise<string[]> {
  const context = { ...refreshed(outer), report: silentReporter };
  const roots = await findRoots(context, top).catch(() => []);
  return roots.filter((root) => readTerragruntUnit(context.recorder, root));
}

/** In a download directory of the user's choosing, Terragrunt files each copy under the hash of its unit's path. */
export async function unitOfCopy(context: Context, copy: string, startedIn: string): Promise<string> {
  const isItsUnit = (unit: string): boolean =>
    copy.split(sep).includes(createHash('sha1').update(unit).digest('base64url'));
  if (isItsUnit(startedIn)) return startedIn;
  // A unit's dependencies may lie anywhere in the repository.
  const repository = repositoryOf(context.recorder, startedIn);
  const unit = (await unitsBelow(context, repository ?? startedIn)).find(isItsUnit);
  if (unit) return unit;
  throw new TfxError(
    'terragrunt-unit-unknown',
    `tfx cannot tell which unit ${copy} is for, and so which engine it needs.`,
    {
      hint: "Use Terragrunt's own download directory, start it by a path with no links in it, or set TG_TF_PATH.",
    },
  );
}
