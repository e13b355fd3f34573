// One file over HTTP. undici follows redirects, retries and resumes; this says when it may, and for how long.
import { once } from 'node:events';
import type { IncomingHttpHeaders } from 'node:http';
import { interceptors } from 'undici';
import type { Dispatcher, RetryHandler } from 'undici';
import { errorCode } from '../errors.js';
import { readSetting } from '../config/settings.js';
import type { Context } from '../base/context.js';
import { packageVersion } from '../base/own-files.js';
import { connectionsOf } from './connections.js';
import { FetchError, isBreak, networkError, redirectError, statusError } from './http-errors.js';
import type { FetchOptions, Reply, Sink } from './http.js';
import { Pace } from './pace.js';
import { proxyFor } from './proxy.js';
import { authorizationIn } from './urls.js';

const CONNECT_MS = 4000;
const SILENCE_MS = 30_000;
const MAX_REDIRECTS = 10;
const RETRY_DELAYS_MS = [200, 600, 1500];
const MAX_RETRY_AFTER_MS = 10_000;
const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];

/** undici's error for a status, or for an answer that does not continue the file. */
type Refusal = Error & { statusCode?: number; headers?: IncomingHttpHeaders };

function retryAfterMs(header = ''): number {
  return (/^\d*$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now()) || 0;
}

class Transfer {
  private size = 0;
  private sizeAtLastTry = 0;
  private failures = 0;
  /** Where the redirects have led so far. */
  private url: URL;
  private readonly patience;
  private readonly ending = new AbortController();
  private readonly signal: AbortSignal;
  private readonly pace: Pace;

  constructor(
    private readonly context: Context,
    private readonly start: URL,
    private readonly options: FetchOptions,
  ) {
    const chosenMs = Math.ceil(Number(readSetting(context, 'timeout')?.value) * 1000) || undefined;
    const silenceMs = chosenMs ?? (options.impatient ? CONNECT_MS : SILENCE_MS);
    this.url = start;
    this.patience = { connectMs: chosenMs ?? CONNECT_MS, silenceMs };
    this.signal = AbortSignal.any([this.ending.signal, ...(options.signal ? [options.signal] : [])]);
    this.pace = new Pace(silenceMs, () => {
      const reason = `it comes too slowly (${this.size} bytes so far, too few of them in the last ${this.pace.periodMs / 1000} s)`;
      const hint =
        'Try again later, or check the mirror and the proxy. A larger TFX_TIMEOUT allows a longer lull.';
      this.ending.abort(new FetchError('network', start, reason, { hint }));
    });
  }

  /** Makes the headers of each request in a chain of redirects anew, so that no host gets another's credentials. */
  private readonly eachHop: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (request, handler) => {
    const { start, options } = this;
    const url = new URL(String(request.origin) + request.path);
    if (url.protocol === 'http:' && this.url.protocol === 'https:')
      throw redirectError(start, 'from HTTPS to plain HTTP');
    this.url = url;
    const authorization = (url.origin === start.origin && authorizationIn(start)) || options.authorize?.(url);
    const headers = {
      'user-agent': `tfx/${packageVersion()}`,
      ...options.headers,
      ...(authorization && { authorization }),
    };
    return dispatch({ ...request, headers }, handler);
  };

  /** How long to wait before the next try, if there is to be one. A break after some progress costs no try. */
  private delayAfter(error: Refusal): number | undefined {
    const hasAdvanced = this.size > this.sizeAtLastTry;
    this.sizeAtLastTry = this.size;
    if (this.options.impatient || this.signal.aborted) return undefined;
    if (hasAdvanced && (isBreak(error) || errorCode(error) === 'UND_ERR_BODY_TIMEOUT')) return 0;
    if (!isBreak(error) && !PASSING_STATUSES.includes(error.statusCode ?? 0)) return undefined;
    const asked = retryAfterMs(error.headers?.['retry-after']);
    const usual = RETRY_DELAYS_MS[this.failures++];
    if (!usual || asked > MAX_RETRY_AFTER_MS || error.headers?.['x-ratelimit-remaining'] === '0')
      return undefined;
    this.pace.renew(Math.max(asked, usual));
    return Math.max(asked, usual);
  }

  private readonly retry: RetryHandler.RetryCallback = (error, _state, next) => {
    const delay = this.delayAfter(error);
    if (delay === undefined) next(error);
    else setTimeout(() => next(this.signal.aborted ? error : null), delay).unref();
  };

  private async receive(sink: Sink): Promise<Reply> {
    const { start, options, patience, signal } = this;
    const dispatcher = connectionsOf(this.context, patience).compose(
      interceptors.retry({ retry: this.retry, statusCodes: PASSING_STATUSES }),
      this.eachHop,
      interceptors.redirect({ maxRedirections: MAX_REDIRECTS }),
    );
    const { statusCode, headers, body } = await dispatcher.request({
      origin: start.origin,
      path: start.pathname + start.search,
      method: 'GET',
      headersTimeout: patience.silenceMs,
      bodyTimeout: patience.silenceMs,
      signal,
    });
    body.on('error', () => {});
    if (statusCode !== 200)
      throw statusError(start, statusCode, headers, options.hintFor?.(this.url, statusCode));
    const total = Number(headers['content-length']) || undefined;
    sink.start(total);
    body.on('data', (chunk: Buffer) => {
      this.size += chunk.length;
      if (this.pace.isKept(this.size, total)) this.failures = 0;
      try {
        sink.write(chunk);
      } catch (error) {
        this.ending.abort(error);
      }
    });
    await once(body, 'end');
    return { headers, finalUrl: this.url };
  }

  async into(sink: Sink): Promise<Reply> {
    try {
      // undici hears of an abort only once it is connected.
      const reply = await Promise.race([this.receive(sink), once(this.signal, 'abort')]);
      this.signal.throwIfAborted();
      return reply as Reply;
    } catch (error) {
      const { statusCode, headers = {} } = error as Refusal;
      if (statusCode && PASSING_STATUSES.includes(statusCode))
        throw statusError(this.start, statusCode, headers);
      if (errorCode(error) === 'UND_ERR_REQ_RETRY') throw error;
      const route = { proxy: proxyFor(this.context.env, this.url), ...this.patience };
      throw networkError(this.start, this.signal.aborted ? this.signal.reason : error, route);
    } finally {
      this.pace.stop();
      this.ending.abort();
    }
  }
}

/** Where a server cannot resume a file that broke off, the file starts again. */
export async function transfer(
  context: Context,
  url: URL,
  options: FetchOptions,
  sink: Sink,
): Promise<Reply> {
  for (let starts = 0; starts <= RETRY_DELAYS_MS.length; starts++) {
    try {
      return await new Transfer(context, url, options).into(sink);
    } catch (error) {
      if (errorCode(error) !== 'UND_ERR_REQ_RETRY') throw error;
    }
  }
  const reason = 'the connection broke off, and the server cannot resume it';
  throw new FetchError('network', url, reason, { hint: 'Try again later.' });
}
