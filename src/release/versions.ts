import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TfxError } from '../errors.js';
import type { Context } from '../base/context.js';
import { writeAtomically } from '../base/write-file.js';
import type { Tool } from '../tools/index.js';
import { compareVersions, newestFirst } from '../version/version.js';
import type { Index } from './fetch-index.js';
import { versionsAmong } from './listing.js';
import { releaseSource } from './source.js';
import type { ReleaseSource } from './source.js';
import { publicUrl } from '../net/urls.js';
import { Cache } from '../base/cache.js';

const FRESH_FOR_MS = 60 * 60 * 1000;
/** An older list is worth the full wait, or a slow server's would never be renewed. */
const RECENT_FOR_MS = 24 * FRESH_FOR_MS;

interface CachedIndex extends Index {
  format: 1;
  fetchedAt: string;
}

/** A damaged cache is no cache. */
async function readCache(path: string): Promise<CachedIndex | undefined> {
  try {
    const cached = JSON.parse(await readFile(path, 'utf8')) as CachedIndex;
    const isSound = cached.format === 1 && Date.parse(cached.fetchedAt) > 0;
    return isSound ? { ...cached, versions: versionsAmong(cached.versions) } : undefined;
  } catch {
    return undefined;
  }
}

/** A directory's index is as quick to read as a copy of it, so it has none. */
function cachePath(context: Context, tool: Tool, source: ReleaseSource): string | undefined {
  const address = publicUrl(source.indexes[0]!);
  const name = `${tool.name}-${createHash('sha256').update(address).digest('hex').slice(0, 16)}.json`;
  return address.startsWith('file:') ? undefined : join(context.paths.cache, 'indexes', name);
}

function installable(tool: Tool, versions: string[]): string[] {
  return newestFirst(versions).filter((version) => compareVersions(version, tool.releases.oldest) >= 0);
}

async function loadVersions(context: Context, tool: Tool, fresh: boolean): Promise<string[]> {
  const source = releaseSource(context, tool);
  const path = cachePath(context, tool, source);
  const cached = path ? await readCache(path) : undefined;
  const age = cached ? Date.now() - Date.parse(cached.fetchedAt) : Infinity;
  if (cached && !fresh && age >= 0 && age < FRESH_FOR_MS) return cached.versions;

  const { fetchIndex } = await import('./fetch-index.js');
  try {
    const request = { earlier: cached, impatient: age >= 0 && age < RECENT_FOR_MS };
    const { versions, isComplete } = await fetchIndex(context, tool, source, request);
    const index = {
      format: 1,
      fetchedAt: new Date().toISOString(),
      isComplete,
      versions: [...new Set(versions)],
    };
    // A cache that cannot be written costs only time.
    if (path) await writeAtomically(path, JSON.stringify(index)).catch(() => {});
    return versions;
  } catch (error) {
    if (!cached || !(error instanceof TfxError)) throw error;
    const when = new Date(cached.fetchedAt).toISOString().slice(0, 16).replace('T', ' ');
    context.report.notice(`${error.message} Using the list of ${tool.title} releases cached at ${when} UTC.`);
    return cached.versions;
  }
}

const lists = new Cache<Promise<string[]>>();

/**
 * Every release that tfx can install, newest first, prereleases too. The list is cached for an hour;
 * `fresh` asks the server regardless. When the server fails, a cached list of any age serves, with a notice.
 */
export async function listReleases(
  context: Context,
  tool: Tool,
  { fresh = false }: { fresh?: boolean } = {},
): Promise<string[]> {
  context.recorder.markUnrepeatable();
  const versions = await lists.get(context.recorder, `${tool.name} ${fresh}`, async () =>
    installable(tool, await loadVersions(context, tool, fresh)),
  );
  return [...versions];
}

/** The list as it was last fetched, however long ago; empty if it never was. Asks no server. */
export async function cachedReleases(context: Context, tool: Tool): Promise<string[]> {
  context.recorder.markUnrepeatable();
  const path = cachePath(context, tool, releaseSource(context, tool));
  return installable(tool, (path ? await readCache(path) : undefined)?.versions ?? []);
}

/** What can be known with no network: the cached list, however old, or that of a file: mirror. */
export function releasesOnDisk(context: Context, tool: Tool): Promise<string[]> {
  const isCached = cachePath(context, tool, releaseSource(context, tool)) !== undefined;
  return isCached ? cachedReleases(context, tool) : listReleases(context, tool);
}
