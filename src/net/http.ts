// The one way to fetch anything: over HTTP, or from a `file:` URL.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { IncomingHttpHeaders } from 'node:http';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { errorCode, fileError, TfxError } from '../errors.js';
import { isOffline } from '../config/settings.js';
import type { Context } from '../base/context.js';
import { FetchError, mayBeAbsent } from './http-errors.js';
import { publicUrl } from './urls.js';

export { FetchError };

export const MIB = 1024 * 1024;
const MAX_DOCUMENT_BYTES = 32 * MIB;

export interface FetchOptions {
  /** The `Authorization` header for a URL. Asked anew after each redirect, so it must check the host. */
  authorize?: (url: URL) => string | undefined;
  /** What to do about a refusal, where the caller knows better than the general advice. */
  hintFor?: (url: URL, status: number) => string | undefined;
  /** Sent to every host on the way: nothing secret. */
  headers?: Record<string, string>;
  /** 32 MiB unless given. */
  maxBytes?: number;
  /** For callers with something to fall back on: one try, and a short wait. */
  impatient?: boolean;
  signal?: AbortSignal;
}

export interface Reply {
  /** Where the redirects led. */
  finalUrl: URL;
  headers: IncomingHttpHeaders;
}

export interface Document extends Reply {
  url: URL;
  bytes: Buffer;
}

/** Takes a file piece by piece. */
export interface Sink {
  /** Called again when the file starts over. */
  start(total: number | undefined): void;
  write(chunk: Buffer): void;
}

function tooLarge(url: URL, maxBytes: number): TfxError {
  return new TfxError('too-large', `${publicUrl(url)} is larger than the limit of ${maxBytes / MIB} MiB.`, {
    hint: 'Check that the address is the right one.',
  });
}

async function readFile(url: URL, { signal, hintFor }: FetchOptions, sink: Sink): Promise<Reply> {
  let path = url.href;
  try {
    path = fileURLToPath(url);
    const stats = await stat(path);
    if (stats.isFile()) {
      sink.start(stats.size);
      for await (const chunk of createReadStream(path, { signal })) sink.write(chunk as Buffer);
      return { finalUrl: url, headers: {} };
    }
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR'].includes(errorCode(error) ?? '')) throw fileError('read', path, error);
  }
  throw new FetchError('not-found', url, 'there is no such file', {
    hint: hintFor?.(url, 404) ?? 'Check the path.',
  });
}

/** Feeds `sink` with what `url` holds, up to `maxBytes`. */
export async function fetchInto(
  context: Context,
  url: URL,
  options: FetchOptions,
  sink: Sink,
): Promise<Reply> {
  context.recorder.markUnrepeatable();
  const { maxBytes = MAX_DOCUMENT_BYTES } = options;
  let size = 0;
  const limited: Sink = {
    start(total) {
      if ((total ?? 0) > maxBytes) throw tooLarge(url, maxBytes);
      size = 0;
      sink.start(total);
    },
    write(chunk) {
      if ((size += chunk.length) > maxBytes) throw tooLarge(url, maxBytes);
      sink.write(chunk);
    },
  };
  if (url.protocol === 'file:') return readFile(url, options, limited);
  if (isOffline(context)) {
    throw new TfxError('offline', `Cannot fetch ${publicUrl(url)}: tfx is set to work offline.`, {
      hint: 'Unset TFX_OFFLINE (or `offline` in your config), or use a file: mirror.',
    });
  }
  const { transfer } = await import('./transfer.js');
  return transfer(context, url, options, limited);
}

function unzipped(url: URL, bytes: Buffer, maxBytes: number): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: maxBytes });
  } catch (cause) {
    if (cause instanceof RangeError) throw tooLarge(url, maxBytes);
    throw new FetchError('network', url, 'its compression is broken', {
      hint: 'Check the server and the proxy.',
      cause,
    });
  }
}

/** A small file, in memory. A missing one is a FetchError with the code `not-found`. */
export async function fetchDocument(
  context: Context,
  address: URL | string,
  options: FetchOptions = {},
): Promise<Document> {
  const url = new URL(address);
  const headers = { 'accept-encoding': 'gzip', ...options.headers };
  const chunks: Buffer[] = [];
  const reply = await fetchInto(
    context,
    url,
    { ...options, headers },
    {
      start: () => chunks.splice(0),
      write: (chunk) => chunks.push(chunk),
    },
  );
  const bytes = Buffer.concat(chunks);
  const isZipped = reply.headers['content-encoding'] === 'gzip';
  return {
    url,
    ...reply,
    bytes: isZipped ? unzipped(url, bytes, options.maxBytes ?? MAX_DOCUMENT_BYTES) : bytes,
  };
}

/** What `load` gives for the first candidate that exists. When none does, the first one's error. */
export async function firstPresent<C, T>(candidates: readonly C[], load: (one: C) => Promise<T>): Promise<T> {
  const absences: FetchError[] = [];
  for (const candidate of candidates) {
    try {
      return await load(candidate);
    } catch (error) {
      if (!mayBeAbsent(error)) throw error;
      absences.push(error);
    }
  }
  throw absences[0]!;
}
