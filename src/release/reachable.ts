import { TfxError } from '../errors.js';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';
import { fetchIndex } from './fetch-index.js';
import { releaseSource } from './source.js';
import { publicUrl } from '../net/urls.js';

export interface Reachability {
  /** The index of the tool's mirror or vendor, without credentials. */
  url: string;
  /** Absent when a list of releases came back. Its code is `offline` when tfx was told not to ask. */
  problem?: TfxError;
}

/** Asks for the tool's index once, past the cache, and gives up within seconds. Throws on a bad setting. */
export async function probeSource(context: Context, tool: Tool): Promise<Reachability> {
  const source = releaseSource(context, tool);
  const url = publicUrl(source.indexes[0]!);
  try {
    await fetchIndex(context, tool, source, { impatient: true });
    return { url };
  } catch (error) {
    if (error instanceof TfxError) return { url, problem: error };
    throw error;
  }
}
