import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';
import { currentPlatform, platformName } from '../release/platform.js';
import { publicUrl } from '../net/urls.js';
import { addVersion } from './add.js';
import { binaryPath } from './layout.js';

/** Downloads, verifies and installs one exact version. Does nothing when it is installed. */
export async function installRelease(
  context: Context,
  tool: Tool,
  version: string,
): Promise<{ path: string; downloaded: boolean }> {
  const downloaded = await addVersion(context, tool, version, async (target, scratch) => {
    // Loaded under the lock, so that those who only wait stay small.
    const { fetchBinary } = await import('../release/fetch-binary.js');
    const request = { tool, version, platform: currentPlatform(context), scratch, target };
    const { proof, platform, archive, program } = await fetchBinary(context, request);
    return {
      verification: proof.verification,
      signedBy: proof.verification === 'signature' ? proof.signer.fingerprint : undefined,
      platform: platformName(platform),
      archive: { url: publicUrl(archive.url), sha256: archive.sha256 },
      program,
    };
  });
  return { path: binaryPath(context, tool, version), downloaded };
}
