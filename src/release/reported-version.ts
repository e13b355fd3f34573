import { TfxError, warning } from '../errors.js';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';
import { printedVersion } from '../tools/version-call.js';
import { parseVersion } from '../version/version.js';

/** A virus scanner may hold up a new program's first start. */
const TIMEOUT_MS = 30_000;

/** For tools whose checksum file names no version: an older release's signed files would pass as well. */
export async function requireReportedVersion(
  context: Context,
  tool: Tool,
  version: string,
  path: string,
): Promise<void> {
  const reported = parseVersion(
    tool.banner.exec(await printedVersion(context.env, path, TIMEOUT_MS))?.[1] ?? '',
  );
  if (reported === undefined) {
    const message = `Could not confirm that the download is ${tool.title} ${version}: it reports no version on this machine.`;
    context.report.warn(warning('version-unconfirmed', message));
  } else if (reported !== version) {
    throw new TfxError('wrong-release', `The download of ${tool.title} ${version} is really ${reported}.`, {
      hint: "Nothing was installed. The mirror serves another release's files under this one's name.",
    });
  }
}
