import type { Context } from '../base/context.js';
import { HashedFile } from './hashed-file.js';
import type { Digest } from './hashed-file.js';
import { FetchError, networkError } from './http-errors.js';
import { MIB, request, tooLarge, withRetries } from './http.js';
import type { FetchOptions } from './http.js';
import { startProgress } from './progress.js';
import type { Progress } from './progress.js';

/** For an archive and for what it holds. The largest real program is about a tenth of this. */
export const MAX_RELEASE_BYTES = 1024 * MIB;

/** One file on its way to disk, over as many connections as it takes. */
class Transfer {
  /** Lets the server say that the file has changed since the first part was read. */
  private validator: string | undefined;
  private furthest = 0;

  constructor(
    private readonly context: Context,
    private readonly url: URL,
    private readonly file: HashedFile,
    private readonly options: FetchOptions,
    private readonly progress: Progress | undefined,
  ) {}

  /** True when the file is whole. A broken connection that got further than any before is no failure. */
  async advance(): Promise<boolean> {
    try {
      await this.receive();
      return true;
    } catch (error) {
      const isBreak = error instanceof FetchError && error.code === 'network';
      if (!isBreak || this.file.size <= this.furthest || this.options.signal?.aborted) throw error;
      this.furthest = this.file.size;
      return false;
    }
  }

  private startAgain(): FetchError {
    this.file.clear();
    const hint = 'Try again later.';
    return new FetchError('http', this.url, 'the server cannot resume it', { hint, retryAfterMs: 0 });
  }

  private async receive(): Promise<void> {
    const { context, url, file, options } = this;
    const resume: Record<string, string> = file.size ? { range: `bytes=${file.size}-` } : {};
    if (file.size && this.validator) resume['if-range'] = this.validator;
    const { status, headers, body } = await request(context, url, { ...options, headers: resume }).catch(
      (error: unknown) => {
        throw error instanceof FetchError && error.status === 416 ? this.startAgain() : error;
      },
    );
    try {
      if (status === 200) {
        file.clear();
        this.validator = headers.etag?.startsWith('"') ? headers.etag : headers['last-modified'];
      } else if (!headers['content-range']?.startsWith(`bytes ${file.size}-`)) throw this.startAgain();
      const total = file.size + Number(headers['content-length']) || undefined;
      if (total && total > MAX_RELEASE_BYTES) throw tooLarge(url, MAX_RELEASE_BYTES);
      for await (const chunk of body as AsyncIterable<Buffer>) {
        if (file.size + chunk.length > MAX_RELEASE_BYTES) throw tooLarge(url, MAX_RELEASE_BYTES);
        file.append(chunk);
        this.progress?.update(file.size, total);
      }
    } catch (error) {
      body.on('error', () => {}).destroy();
      throw networkError(url, error);
    }
  }
}

/** Streams `url` into the file `path`, and resumes where a connection breaks. */
export function download(context: Context, url: URL, path: string, options: FetchOptions): Promise<Digest> {
  return new HashedFile(path).fill(async (file) => {
    const progress = await startProgress(context, url.pathname.split('/').at(-1)!);
    const transfer = new Transfer(context, url, file, options, progress);
    try {
      for (let isWhole = false; !isWhole;) isWhole = await withRetries(options, () => transfer.advance());
    } finally {
      progress?.stop();
    }
  });
}
