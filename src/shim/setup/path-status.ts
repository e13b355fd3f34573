import { join } from 'node:path';
import { warning } from '../../errors.js';
import type { Finding } from '../../errors.js';
import { pathDirectories } from '../../resolve/path-binaries.js';
import type { Context } from '../../base/context.js';
import type { ShimName } from '../../tools/index.js';
import { chooseShell } from './shells.js';

/** Why typing one of these names would not reach its shim, if it would not. */
export function pathObstacles(context: Context, shims: readonly ShimName[]): Finding[] {
  const { recorder, paths } = context;
  const directories = pathDirectories(context);
  const ours = recorder.realpath(paths.shims) ?? paths.shims;
  const position = directories.findIndex((directory) => (recorder.realpath(directory) ?? directory) === ours);
  if (position < 0) return [warning('shims-not-on-path', `The shims in ${paths.shims} are not on PATH.`)];

  const endings = process.platform === 'win32' ? ['.exe', '.cmd', '.bat'] : [''];
  return shims.flatMap((shim) => {
    const earlier = directories
      .slice(0, position)
      .flatMap((directory) => endings.map((end) => join(directory, shim + end)));
    const rival = earlier.find(
      (path) => recorder.binary(path) && recorder.realpath(path) !== join(ours, shim),
    );
    const message = `The shims are not first on PATH: \`${shim}\` runs ${rival}.`;
    return rival ? [warning('shim-shadowed', message)] : [];
  });
}

/** The same, each with what to do about it. */
export function pathProblems(context: Context, shims: readonly ShimName[]): Finding[] {
  const fix = `Run \`${chooseShell(context.env).activation}\` for this shell, or \`tfx setup --modify-profile\` for every new one.`;
  return pathObstacles(context, shims).map((each) => ({ ...each, message: `${each.message} ${fix}` }));
}
