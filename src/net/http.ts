// The one HTTP client: proxies, credentials, redirects, timeouts and retries. It also reads `file:` URLs.
import type { IncomingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { TfxError } from '../errors.js';
import { isOffline, readSetting } from '../config/settings.js';
import type { Context } from '../base/context.js';
import { packageVersion } from '../base/own-files.js';
import { FetchError, mayBeAbsent, networkError, statusError } from './http-errors.js';
import { proxyFor } from './proxy.js';
import { openFile, send } from './transport.js';
import type { Reply } from './transport.js';
import { authorizationIn, publicUrl } from './urls.js';

export { FetchError };

export const MIB = 1024 * 1024;
const CONNECT_MS = 4000;
const SILENCE_MS = 30_000;
const MAX_REDIRECTS = 10;
const RETRY_DELAYS_MS = [200, 600, 1500];
const MAX_RETRY_AFTER_MS = 10_000;

export interface FetchOptions {
  /** The `Authorization` header for a URL. Asked anew after each redirect, so it must check the host. */
  authorize?: (url: URL) => string | undefined;
  /** Sent to every host on the way: nothing secret. */
  headers?: Record<string, string>;
  /** 32 MiB unless given. */
  maxBytes?: number;
  /** For callers with something to fall back on: one try, and a short wait. */
  impatient?: boolean;
  signal?: AbortSignal;
}

export interface Document {
  url: URL;
  /** Where the redirects led. */
  finalUrl: URL;
  bytes: Buffer;
  headers: IncomingHttpHeaders;
}

function discard({ body }: Reply): void {
  body.on('error', () => {}).destroy();
}

function redirectTarget(start: URL, from: URL, location: string): URL {
  const target = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (target && (target.protocol === 'https:' || target.protocol === from.protocol)) return target;
  const where = target?.protocol === 'http:' ? 'from HTTPS to plain HTTP' : 'to something that is not HTTP';
  throw new FetchError('http', start, `it redirects ${where}`, { hint: "Check the server's settings." });
}

async function sendOnce(context: Context, url: URL, start: URL, options: FetchOptions): Promise<Reply> {
  const chosenMs = Number(readSetting(context, 'timeout')?.value) * 1000 || undefined;
  const userAgent = `tfx/${packageVersion()}`;
  const headers: Record<string, string> = { 'user-agent': userAgent, ...options.headers };
  const authorization =
    authorizationIn(url.origin === start.origin ? start : url) ?? options.authorize?.(url);
  if (authorization) headers.authorization = authorization;
  const proxy = proxyFor(context.env, url);
  const connectMs = chosenMs ?? CONNECT_MS;
  const silenceMs = chosenMs ?? (options.impatient ? CONNECT_MS : SILENCE_MS);
  try {
    return await send(url, { headers, proxy, connectMs, silenceMs, signal: options.signal });
  } catch (error) {
    throw networkError(url, error, proxy);
  }
}

/** One try, through any redirects, up to the start of a successful reply's body. */
export async function request(
  context: Context,
  start: URL,
  options: FetchOptions = {},
): Promise<Reply & { finalUrl: URL }> {
  context.recorder.markUnrepeatable();
  if (start.protocol === 'file:') {
    const reply = await openFile(start, options.signal);
    if (reply) return { ...reply, finalUrl: start };
    throw new FetchError('not-found', start, 'there is no such file', { hint: 'Check the path.' });
  }
  if (isOffline(context)) {
    throw new TfxError('offline', `Cannot fetch ${publicUrl(start)}: tfx is set to work offline.`, {
      hint: 'Unset TFX_OFFLINE (or `offline` in your config), or use a file: mirror.',
    });
  }
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const reply = await sendOnce(context, url, start, options);
    const { status, headers } = reply;
    if (status === 200 || (status === 206 && options.headers?.range)) return { ...reply, finalUrl: url };
    discard(reply);
    const isRedirect = [301, 302, 303, 307, 308].includes(status) && typeof headers.location === 'string';
    if (!isRedirect) throw statusError(start, status, headers);
    url = redirectTarget(start, url, headers.location!);
  }
  throw new FetchError('http', start, 'it redirects without end', { hint: "Check the server's settings." });
}

/** Repeats `attempt` while it fails in a way that may pass. */
export async function withRetries<T>(options: FetchOptions, attempt: () => Promise<T>): Promise<T> {
  for (const delay of options.impatient ? [] : RETRY_DELAYS_MS) {
    try {
      return await attempt();
    } catch (error) {
      const asked = error instanceof FetchError ? error.retryAfterMs : undefined;
      if (asked === undefined || asked > MAX_RETRY_AFTER_MS || options.signal?.aborted) throw error;
      await sleep(Math.max(asked, delay), undefined, { signal: options.signal });
    }
  }
  return attempt();
}

export function tooLarge(url: URL, maxBytes: number): TfxError {
  return new TfxError('too-large', `${publicUrl(url)} is larger than the limit of ${maxBytes / MIB} MiB.`, {
    hint: 'Check that the address is the right one.',
  });
}

async function readBody(url: URL, { body, headers }: Reply, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of body as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > maxBytes) throw tooLarge(url, maxBytes);
      chunks.push(chunk);
    }
    const bytes = Buffer.concat(chunks);
    return headers['content-encoding'] === 'gzip' ? gunzipSync(bytes, { maxOutputLength: maxBytes }) : bytes;
  } catch (error) {
    throw error instanceof RangeError ? tooLarge(url, maxBytes) : networkError(url, error);
  }
}

/** A small file, in memory. A missing one is a FetchError with the code `not-found`. */
export function fetchDocument(
  context: Context,
  address: URL | string,
  options: FetchOptions = {},
): Promise<Document> {
  const url = new URL(address);
  const headers = { 'accept-encoding': 'gzip', ...options.headers };
  return withRetries(options, async () => {
    const reply = await request(context, url, { ...options, headers });
    const bytes = await readBody(url, reply, options.maxBytes ?? 32 * MIB);
    return { url, finalUrl: reply.finalUrl, headers: reply.headers, bytes };
  });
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
