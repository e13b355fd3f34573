// Which shims there should be, and where.
import { join } from 'node:path';
import { refreshed } from '../../base/context.js';
import type { Context } from '../../base/context.js';
import { shimFileName } from '../../base/own-files.js';
import { readSetting } from '../../config/settings.js';
import { installedVersions } from '../../store/layout.js';
import { SHIM_NAMES, toolOfShim } from '../../tools/index.js';
import type { ShimName } from '../../tools/index.js';

const USUAL_SHIMS: readonly ShimName[] = ['terraform', 'tofu', 'tf', 'terragrunt'];

export interface ShimPlace {
  shim: ShimName;
  directory: string;
  /** Where it is not, a shim that tfx wrote there is to be removed. */
  isWanted: boolean;
}

/** For a shim that another shim needs, but that the user does not want on PATH. */
const offPathDirectory = ({ paths }: Context): string => join(paths.data, 'libexec');

/**
 * The shims that belong on PATH. Without the `shims` setting, a further tool gets one when tfx first installs it,
 * so that a copy of the user's own is not hidden before then.
 */
export function wantedShims(outer: Context): ShimName[] {
  // The caller may just have installed a tool, or changed the setting.
  const context = refreshed(outer);
  const named = readSetting(context, 'shims')?.value.split(',');
  if (named) return SHIM_NAMES.filter((shim) => named.includes(shim));
  return SHIM_NAMES.filter(
    (shim) =>
      USUAL_SHIMS.includes(shim) ||
      installedVersions(context, toolOfShim(shim)!).length > 0 ||
      context.recorder.isExecutable(join(context.paths.shims, shimFileName(shim))),
  );
}

/** Every place where a shim may be. */
export function shimPlaces(context: Context): ShimPlace[] {
  const wanted = wantedShims(context);
  return [
    ...SHIM_NAMES.map((shim) => ({ shim, directory: context.paths.shims, isWanted: wanted.includes(shim) })),
    { shim: 'tf', directory: offPathDirectory(context), isWanted: !wanted.includes('tf') },
  ];
}

/** The `tf` shim to hand to a tool that starts the engines itself, if one has been written. */
export function writtenTfShim(context: Context): string | undefined {
  return [context.paths.shims, offPathDirectory(context)]
    .map((directory) => join(directory, shimFileName('tf')))
    .find((path) => context.recorder.isExecutable(path));
}
