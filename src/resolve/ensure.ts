import type { Context } from '../system/context.js';
import type { Resolution } from './resolution.js';

/** Downloads the resolved version unless it is on this machine. Returns the path of its program. */
export async function ensureInstalled(context: Context, resolution: Resolution): Promise<string> {
  if (resolution.installed) return resolution.path;
  context.view.markUnrepeatable();
  const { installRelease } = await import('../store/install.js');
  return (await installRelease(context, resolution.tool, resolution.version)).path;
}
