import { distinctBy } from '../base/lists.js';
import { findingFrom } from '../errors.js';
import type { Finding } from '../errors.js';
import type { Context } from '../base/context.js';
import type { Resolution } from '../resolve/resolution.js';

const PARALLEL_DOWNLOADS = 4;

/** Downloads the resolved version unless it is on this machine. Returns the path of its program. */
export async function ensureInstalled(context: Context, resolution: Resolution): Promise<string> {
  if (resolution.installed) return resolution.path;
  context.recorder.markUnrepeatable();
  const { installRelease } = await import('../store/install.js');
  return (await installRelease(context, resolution.tool, resolution.version)).path;
}

/** Installs each version once, several at a time. Gives the failures, by the path of the program. */
export async function installEach(
  context: Context,
  resolutions: Resolution[],
  install: (context: Context, resolution: Resolution) => Promise<unknown> = ensureInstalled,
): Promise<Map<string, Finding>> {
  const { default: pLimit } = await import('p-limit');
  const distinct = distinctBy(resolutions, ({ path }) => path);
  // Several progress bars would draw over each other.
  const report = distinct.length > 1 ? { ...context.report, terminal: undefined } : context.report;
  const failures = new Map<string, Finding>();
  await pLimit(PARALLEL_DOWNLOADS).map(distinct, (resolution) =>
    install({ ...context, report }, resolution).catch((error: unknown) => {
      const finding = findingFrom(error, 'error');
      const { file, line } = finding.file ? finding : resolution.source;
      failures.set(resolution.path, { ...finding, file, line });
    }),
  );
  return failures;
}
