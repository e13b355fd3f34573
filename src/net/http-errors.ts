import { STATUS_CODES } from 'node:http';
import type { IncomingHttpHeaders } from 'node:http';
import type { Code } from '../codes.js';
import { errorCode, TfxError } from '../errors.js';
import type { ErrorDetails } from '../errors.js';
import { publicUrl } from './urls.js';

interface FetchDetails extends ErrorDetails {
  status?: number;
}

/** A request that failed. Its code is `not-found`, `access-denied`, `rate-limited`, `http` or `network`. */
export class FetchError extends TfxError {
  readonly status?: number;

  constructor(code: Code, url: URL, reason: string, details: FetchDetails = {}) {
    super(code, `Cannot fetch ${publicUrl(url)}: ${reason}.`, details);
    this.status = details.status;
  }
}

/** Buckets answer 403 for a file that they do not have. */
export function mayBeAbsent(error: unknown): error is FetchError {
  if (!(error instanceof FetchError)) return false;
  return error.code === 'not-found' || (error.code === 'access-denied' && error.status === 403);
}

const CHECK_PROXY_LOGIN = 'Give the proxy its credentials: HTTPS_PROXY=http://user:password@host:port.';

export function redirectError(url: URL, where: string): FetchError {
  return new FetchError('http', url, `it redirects ${where}`, { hint: "Check the server's settings." });
}

export function statusError(
  url: URL,
  status: number,
  headers: IncomingHttpHeaders,
  ownHint?: string,
): FetchError {
  const reason = `the server answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const failure = (code: Code, hint: string): FetchError =>
    new FetchError(code, url, reason, { status, hint: ownHint ?? hint });
  if (headers['x-ratelimit-remaining'] === '0') {
    const hint = 'Try again later. For GitHub, TFX_GITHUB_TOKEN raises the limit.';
    return new FetchError('rate-limited', url, 'the rate limit is used up', { status, hint });
  }
  if ([301, 302, 303, 307, 308].includes(status) && headers.location)
    return redirectError(url, 'without end');
  if (status === 404 || status === 410) return failure('not-found', 'Check the address.');
  if (status === 407) return failure('access-denied', CHECK_PROXY_LOGIN);
  if (status === 401)
    return failure('access-denied', 'Check the token that is set for this host, and any proxy on the way.');
  if (status === 403) {
    return failure(
      'access-denied',
      'A proxy may forbid this host, the host may block your region, or a rate limit may be used up.',
    );
  }
  return failure(status === 429 ? 'rate-limited' : 'http', 'Try again later.');
}

const SWITCHED_PROTOCOLS = /^bad (upgrade|response)$/;

/** Whether a connection was lost, so that a new one may do better. */
export function isBreak(error: Error): boolean {
  const codes = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET', 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH'];
  return codes.includes(errorCode(error) ?? '') && !SWITCHED_PROTOCOLS.test(error.message);
}

interface Route {
  proxy: URL | undefined;
  connectMs: number;
  silenceMs: number;
}

function reasonFor(error: Error, { connectMs, silenceMs }: Route): string {
  if (isBreak(error)) return 'the connection broke off';
  if (SWITCHED_PROTOCOLS.test(error.message)) return 'the server answered 100 or 101, and sent no file';
  const reasons: Record<string, string> = {
    ECONNREFUSED: 'the connection was refused',
    ENOTFOUND: 'the host name is unknown',
    EAI_AGAIN: 'the host name could not be looked up',
    ENETUNREACH: 'the network is unreachable',
    EHOSTUNREACH: 'the host is unreachable',
    EPROTO: 'the server does not speak TLS on that port',
    ERR_SSL_WRONG_VERSION_NUMBER: 'the server does not speak TLS on that port',
    UND_ERR_CONNECT_TIMEOUT: `no connection within ${Number(/timeout: (\d+)ms/.exec(error.message)?.[1] ?? connectMs) / 1000} s`,
    UND_ERR_HEADERS_TIMEOUT: `no answer within ${silenceMs / 1000} s`,
    UND_ERR_BODY_TIMEOUT: `no answer within ${silenceMs / 1000} s`,
  };
  const code = errorCode(error) ?? '';
  return reasons[code] ?? (error.message.split('\n', 1)[0] || code);
}

function networkHint(error: Error, { proxy }: Route): string {
  const code = errorCode(error) ?? '';
  if (/ISSUER|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    return "If your organisation has its own certificate authority, name that one's file in SSL_CERT_FILE or NODE_EXTRA_CA_CERTS.";
  }
  if (code.includes('CERT')) return "Check the server's certificate and this machine's clock.";
  if (proxy && error.message.includes('(407)')) return CHECK_PROXY_LOGIN;
  const check = proxy ? 'Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY.' : 'Check the network and the address.';
  return /TIME(D?)OUT/.test(code) ? `${check} TFX_TIMEOUT sets how many seconds to wait.` : check;
}

export function networkError(url: URL, cause: unknown, route: Route): TfxError {
  if (cause instanceof TfxError) return cause;
  const error = cause as Error;
  if (error.message.startsWith('Redirect loop')) return redirectError(url, 'without end');
  if (error.message.startsWith('Invalid URL')) return redirectError(url, 'to something that is not HTTP');
  const through = route.proxy ? ` (through the proxy ${route.proxy.host})` : '';
  return new FetchError('network', url, reasonFor(error, route) + through, {
    hint: networkHint(error, route),
    cause,
  });
}
