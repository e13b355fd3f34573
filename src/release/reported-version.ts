import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { TfxError, warning } from '../errors.js';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';
import { parseVersion } from '../version/version.js';

/** What the program prints for `--version`, away from the user's project and variables. */
function banner({ env }: Context, path: string): Promise<string> {
  const cwd = dirname(path);
  const options = { cwd, env: { HOME: env.HOME, SystemRoot: env.SystemRoot }, timeout: 30_000 };
  return new Promise<string>((resolve) => {
    execFile(path, ['--version'], options, (_error, stdout, stderr) =>
      resolve(`${stdout}\n${stderr}`),
    ).stdin?.end();
  }).catch(() => '');
}

/** For tools whose checksum file names no version: an older release's signed files would pass as well. */
export async function requireReportedVersion(
  context: Context,
  tool: Tool,
  version: string,
  path: string,
): Promise<void> {
  const reported = parseVersion(tool.banner.exec(await banner(context, path))?.[1] ?? '');
  if (reported === undefined) {
    const message = `Could not confirm that the download is ${tool.title} ${version}: it reports no version on this machine.`;
    context.report.warn(warning('version-unconfirmed', message));
  } else if (reported !== version) {
    throw new TfxError('wrong-release', `The download of ${tool.title} ${version} is really ${reported}.`, {
      hint: "Nothing was installed. The mirror serves another release's files under this one's name.",
    });
  }
}
