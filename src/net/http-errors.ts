import { STATUS_CODES } from 'node:http';
import type { IncomingHttpHeaders } from 'node:http';
import { errorCode, TfxError } from '../errors.js';
import type { ErrorDetails } from '../errors.js';
import { publicUrl } from './urls.js';

interface FetchDetails extends ErrorDetails {
  status?: number;
  /** Set when another try may work: the least time to wait for it. */
  retryAfterMs?: number;
}

/** A request that failed. Its code is `not-found`, `access-denied`, `rate-limited`, `http` or `network`. */
export class FetchError extends TfxError {
  readonly status?: number;
  readonly retryAfterMs?: number;

  constructor(code: string, url: URL, reason: string, details: FetchDetails = {}) {
    super(code, `Cannot fetch ${publicUrl(url)}: ${reason}.`, details);
    this.status = details.status;
    this.retryAfterMs = details.retryAfterMs;
  }
}

/** Buckets answer 403 for a file that they do not have. */
export function mayBeAbsent(error: unknown): error is FetchError {
  if (!(error instanceof FetchError)) return false;
  return error.code === 'not-found' || (error.code === 'access-denied' && error.status === 403);
}

const CHECK_PROXY_LOGIN = 'Give the proxy its credentials: HTTPS_PROXY=http://user:password@host:port.';

function retryAfterMs(header = ''): number {
  const ms = /^\d*$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? ms : 0;
}

export function statusError(url: URL, status: number, headers: IncomingHttpHeaders): FetchError {
  const reason = `the server answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const failure = (code: string, hint: string, retry?: number): FetchError =>
    new FetchError(code, url, reason, { status, hint, retryAfterMs: retry });
  if (headers['x-ratelimit-remaining'] === '0') {
    const hint = 'Try again later. For GitHub, TFX_GITHUB_TOKEN raises the limit.';
    return new FetchError('rate-limited', url, 'the rate limit is used up', { status, hint });
  }
  if (status === 404 || status === 410) return failure('not-found', 'Check the address.');
  if (status === 407) return failure('access-denied', CHECK_PROXY_LOGIN);
  if (status === 401 || status === 403) {
    const absence = status === 403 ? ' A bucket also answers so for a file that it does not have.' : '';
    return failure(
      'access-denied',
      `A mirror takes user:password@ in its URL, or TFX_MIRROR_TOKEN.${absence}`,
    );
  }
  const isPassing = [408, 429, 500, 502, 503, 504].includes(status);
  const retry = isPassing ? retryAfterMs(headers['retry-after']) : undefined;
  return failure(status === 429 ? 'rate-limited' : 'http', 'Try again later.', retry);
}

const BROKE_OFF = 'the connection broke off';
const NETWORK_PROBLEMS: Record<string, [reason: string, isPassing: boolean]> = {
  ECONNREFUSED: ['the connection was refused', false],
  ENOTFOUND: ['the host name is unknown', false],
  EAI_AGAIN: ['the host name could not be looked up', false],
  ENETUNREACH: ['the network is unreachable', false],
  EHOSTUNREACH: ['the host is unreachable', false],
  EPROTO: ['the server does not speak TLS on that port', false],
  ECONNRESET: [BROKE_OFF, true],
  EPIPE: [BROKE_OFF, true],
  UND_ERR_SOCKET: [BROKE_OFF, true],
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: [BROKE_OFF, true],
  UND_ERR_CONNECT_TIMEOUT: ['no connection in time', false],
  UND_ERR_HEADERS_TIMEOUT: ['no answer in time', false],
  UND_ERR_BODY_TIMEOUT: ['no answer in time', false],
};

function networkHint(code: string, message: string, proxy?: URL): string {
  if (/ISSUER|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    return "If your organisation has its own certificate authority, name that one's file in NODE_EXTRA_CA_CERTS.";
  }
  if (code.includes('CERT')) return "Check the server's certificate and this machine's clock.";
  if (proxy && message.includes('(407)')) return CHECK_PROXY_LOGIN;
  const check = proxy ? 'Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY.' : 'Check the network and the address.';
  return /TIME(D?)OUT/.test(code) ? `${check} TFX_TIMEOUT sets how many seconds to wait.` : check;
}

export function networkError(url: URL, cause: unknown, proxy?: URL): TfxError {
  if (cause instanceof TfxError) return cause;
  const code = errorCode(cause) ?? '';
  const message = (cause as Error).message.split('\n', 1)[0] || code;
  const [reason, isPassing] = NETWORK_PROBLEMS[code] ?? [message, false];
  return new FetchError('network', url, proxy ? `${reason} (through the proxy ${proxy.host})` : reason, {
    hint: networkHint(code, message, proxy),
    retryAfterMs: isPassing ? 0 : undefined,
    cause,
  });
}
