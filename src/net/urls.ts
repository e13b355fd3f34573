import { unescape } from 'node:querystring';

/** A URL fit for messages and receipts: credentials hide before the host and in the query. */
export function publicUrl(url: URL | string): string {
  const { protocol, host, pathname } = new URL(url);
  return `${protocol}//${host}${pathname}`;
}

/** `path` below the directory `base`, with or without its final slash. Credentials and the query stay. */
export function below(base: URL | string, path: string): URL {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/\/*$/, '/') + path;
  return url;
}

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

/** The header for `user:password@` in a URL. */
export function authorizationIn({ username, password }: URL): string | undefined {
  return username || password ? basicAuthorization(unescape(username), unescape(password)) : undefined;
}

/** A URL writes an IPv6 address in brackets. */
export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}
