// One GET request, with no redirects or retries. Direct requests use Node's own client, because loading
// undici would add much to the time and memory of every install; requests through a proxy use undici.
import { open } from 'node:fs/promises';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { errorCode, fileError } from '../errors.js';
import { authorizationIn, withoutBrackets } from './urls.js';

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

export interface Attempt {
  headers: Record<string, string>;
  proxy: URL | undefined;
  connectMs: number;
  silenceMs: number;
  signal: AbortSignal | undefined;
}

function timedOut(waitingFor: string, ms: number): Error {
  return Object.assign(new Error(`no ${waitingFor} within ${ms / 1000} s`), { code: 'ETIMEDOUT' });
}

/** Undefined when there is no such file. */
export async function openFile(url: URL, signal?: AbortSignal): Promise<Reply | undefined> {
  let path = url.href;
  try {
    path = fileURLToPath(url);
    const file = await open(path);
    const stats = await file.stat();
    if (!stats.isFile()) return void (await file.close());
    const body = file.createReadStream({ highWaterMark: 256 * 1024, signal });
    return { status: 200, headers: { 'content-length': String(stats.size) }, body };
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes(errorCode(error) ?? '')) return undefined;
    throw fileError('read', path, error);
  }
}

function sendDirectly(url: URL, { headers, connectMs, silenceMs, signal }: Attempt): Promise<Reply> {
  const isSecure = url.protocol === 'https:';
  // Importing these as ES modules would load all that they offer lazily, undici included.
  const { get } = isSecure ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http');
  return new Promise((resolve, reject) => {
    let response: IncomingMessage | undefined;
    let connecting: NodeJS.Timeout | undefined;
    // Node's default of 250 ms for each address fails on distant hosts.
    const options = { headers, signal, timeout: silenceMs, autoSelectFamilyAttemptTimeout: 1000 };
    const request = get(url, options, (body) => {
      response = body;
      resolve({ status: body.statusCode!, headers: body.headers, body });
    });
    const stopWaiting = (): void => clearTimeout(connecting);
    request.on('socket', (socket) => {
      if (!socket.connecting) return;
      const startWaiting = (): void => {
        connecting ??= setTimeout(() => request.destroy(timedOut('connection', connectMs)), connectMs);
      };
      // A resolver may need five seconds just to pass over a dead name server, so the clock starts after it.
      if (isIP(withoutBrackets(url.hostname))) startWaiting();
      socket.once('lookup', startWaiting).once('connect', stopWaiting);
    });
    request.on('timeout', () => (response ?? request).destroy(timedOut('answer', silenceMs)));
    request.on('error', reject).on('close', stopWaiting);
  });
}

async function sendThroughProxy(url: URL, proxy: URL, attempt: Attempt): Promise<Reply> {
  const { Pool, ProxyAgent } = await import('undici');
  const { headers, connectMs, silenceMs, signal } = attempt;
  const dispatcher = new ProxyAgent({
    uri: proxy.origin,
    token: authorizationIn(proxy),
    // Many proxies allow CONNECT to port 443 only.
    proxyTunnel: false,
    proxyTls: { timeout: connectMs },
    requestTls: { timeout: connectMs },
    // The answer to CONNECT is the proxy's own connection to the host.
    clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: connectMs }),
  });
  const dispose = (): void => void dispatcher.destroy().catch(() => {});
  try {
    const reply = await dispatcher.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: 'GET',
      headers,
      headersTimeout: silenceMs,
      bodyTimeout: silenceMs,
      signal,
    });
    return { status: reply.statusCode, headers: reply.headers, body: reply.body.on('close', dispose) };
  } catch (error) {
    dispose();
    throw error;
  }
}

export function send(url: URL, attempt: Attempt): Promise<Reply> {
  const bare = Object.assign(new URL(url), { username: '', password: '' });
  return attempt.proxy ? sendThroughProxy(bare, attempt.proxy, attempt) : sendDirectly(bare, attempt);
}
