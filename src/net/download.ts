import type { Context } from '../base/context.js';
import { HashedFile } from './hashed-file.js';
import type { Digest } from './hashed-file.js';
import { fetchInto, MIB } from './http.js';
import type { FetchOptions, Sink } from './http.js';
import { startProgress } from './progress.js';

/** For an archive and for what it holds. The largest real program is about a tenth of this. */
export const MAX_RELEASE_BYTES = 1024 * MIB;

/** Streams `url` into the file `path`, and through its hash. */
export function download(context: Context, url: URL, path: string, options: FetchOptions): Promise<Digest> {
  return new HashedFile(path).fill(async (file) => {
    const progress = await startProgress(context, url.pathname.split('/').at(-1)!);
    let total: number | undefined;
    const sink: Sink = {
      start(size) {
        total = size;
        file.clear();
      },
      write(chunk) {
        file.append(chunk);
        progress?.update(file.size, total);
      },
    };
    await fetchInto(context, url, { ...options, maxBytes: MAX_RELEASE_BYTES }, sink).finally(() =>
      progress?.stop(),
    );
  });
}
