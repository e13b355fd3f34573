import { BlockList, isIP } from 'node:net';
import { TfxError } from '../errors.js';
import type { Environment } from '../base/recorder.js';
import { withoutBrackets } from './urls.js';

/** Lower case wins, as with curl. */
function firstSet(env: Environment, names: string[]): { name: string; value: string } | undefined {
  const name = names.flatMap((upper) => [upper.toLowerCase(), upper]).find((each) => env[each]?.trim());
  return name === undefined ? undefined : { name, value: env[name]!.trim() };
}

function inNetwork(host: string, network: string, bits: number): boolean {
  const family = isIP(network);
  if (!family || isIP(host) !== family || bits > (family === 4 ? 32 : 128)) return false;
  const type = family === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, bits, type);
  return list.check(host, type);
}

/** One entry of NO_PROXY: `*`, a domain, an address or a network; a domain or address may have a port. */
function exempts(entry: string, url: URL): boolean {
  const host = withoutBrackets(url.hostname);
  if (entry === '*' || entry === host) return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return inNetwork(host, network, Number(bits));
  const [, name = '', port] = /^(?:\*?\.)?(.+?)(?::(\d+))?$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  return host === withoutBrackets(name) || (!isIP(host) && name !== '' && host.endsWith(`.${name}`));
}

/** The proxy through which `url` is reached, if any. */
export function proxyFor(env: Environment, url: URL): URL | undefined {
  const proxy = firstSet(env, url.protocol === 'https:' ? ['HTTPS_PROXY', 'HTTP_PROXY'] : ['HTTP_PROXY']);
  const exemptions = firstSet(env, ['NO_PROXY'])?.value.toLowerCase() ?? '';
  if (!proxy || exemptions.split(/[\s,]+/).some((entry) => exempts(entry, url))) return undefined;
  const text = proxy.value.includes('://') ? proxy.value : `http://${proxy.value}`;
  // A SOCKS proxy always looks the name up itself, as it does for the engines.
  const address = URL.canParse(text) ? new URL(text.replace(/^socks5h:/i, 'socks5:')) : undefined;
  // An @ past the host belongs to a password that ended it early.
  const isWhole = address && !(address.pathname + address.search + address.hash).includes('@');
  if (isWhole && /^(https?|socks5):$/.test(address.protocol)) return address;
  // The value may hold a password.
  throw new TfxError('invalid-proxy', `${proxy.name} is not the address of an HTTP or SOCKS5 proxy.`, {
    hint: 'Write it as http://host:port or socks5://host:port, with special characters in a password percent-encoded.',
  });
}
