// The provider registry protocol. Each question is asked once, however many roots share the answer.
import { TfxError, warning } from '../errors.js';
import { parseChecksums } from '../release/verify/checksums.js';
import { FetchError, fetchDocument } from '../net/http.js';
import { below, publicUrl } from '../net/urls.js';
import type { Context } from '../base/context.js';
import { decodeText } from '../base/text.js';
import type { Engine } from '../tools/index.js';
import type { RegistryConfig } from './cli-config.js';
import { traitsOf } from '../tools/engine-traits.js';
import { Cache } from '../base/cache.js';

export interface ProviderVersion {
  /** `namespace/type`. */
  name: string;
  version: string;
}

/** One platform's zip, whose checksum is among the verified `sums`. */
export interface ProviderPackage {
  url: URL;
  sha256: string;
  /** File name to SHA-256, for the whole release. */
  sums: Map<string, string>;
  /** The hashes that the registry lists by platform. No signature covers them. */
  offered: Map<string, string[]>;
}

type Fields = Record<string, unknown>;

interface Reply {
  fields: Fields;
  /** After any redirects. Relative links start here. */
  url: URL;
}

const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value ? (value as Fields) : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const textsOf = (values: unknown[]): string[] => values.filter((value) => typeof value === 'string');

function badReply(url: URL, problem: string): TfxError {
  const hint = 'Check that this is a provider registry, and any `host` block in the CLI configuration.';
  return new TfxError('registry-reply', `The answer from ${publicUrl(url)} ${problem}.`, { hint });
}

/** Only web addresses: a registry must not be able to point tfx at a local file. */
function webUrl(text: unknown, base?: URL): URL | undefined {
  const url =
    typeof text === 'string' && text && URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

function linkIn(reply: Reply, field: string): URL {
  const url = webUrl(reply.fields[field], reply.url);
  if (!url) throw badReply(reply.url, `has no web address in ${field}`);
  return url;
}

function parseReply(bytes: Buffer, url: URL): Reply {
  try {
    return { fields: fieldsOf(JSON.parse(decodeText(bytes).text)), url };
  } catch {
    throw badReply(url, 'is not JSON');
  }
}

const services = new Cache<Promise<URL>>();

const replies = new Cache<Promise<Reply | undefined>>();

const signedSums = new Cache<Promise<Map<string, string>>>();

export class Registry {
  constructor(
    private readonly context: Context,
    readonly engine: Engine,
    private readonly config: RegistryConfig,
  ) {}

  /** The platforms that the registry lists for a version, if it does. Throws when it lacks the version. */
  async platformsOf({ name, version }: ProviderVersion): Promise<string[]> {
    const url = below(await this.base(), `${name}/versions`);
    const reply = (await this.ask(url))?.fields;
    if (reply && !Array.isArray(reply.versions)) throw badReply(url, 'lists no versions');
    const found = listOf(reply?.versions)
      .map(fieldsOf)
      .find((it) => String(it.version).replace(/^v/, '') === version);
    if (found) {
      const names = listOf(found.platforms)
        .map(fieldsOf)
        .map(({ os, arch }) => `${String(os)}_${String(arch)}`);
      return names.filter((platform) => /^[a-z\d]+_[a-z\d]+$/.test(platform));
    }
    const { registryHost } = this.engine;
    const message = reply
      ? `${registryHost} does not offer ${name} ${version}.`
      : `${registryHost} does not know ${name}, pinned to ${version}.`;
    throw new TfxError('provider-missing', message, {
      hint: "tfx never picks another version. First move to one that both registries offer, or name the present host in the provider's `source`.",
    });
  }

  /** Undefined where there is no build for the platform. */
  async packageOf(provider: ProviderVersion, platform: string): Promise<ProviderPackage | undefined> {
    const { name, version } = provider;
    const url = below(await this.base(), `${name}/${version}/download/${platform.replace('_', '/')}`);
    const reply = await this.ask(url);
    if (!reply) return undefined;
    const sums = await this.verifiedSums(provider, reply);
    const sha256 = sums.get(String(reply.fields.filename));
    if (!sha256 || sha256 !== String(reply.fields.shasum).toLowerCase()) {
      const message = `The checksum that ${publicUrl(url)} gives is not the one in the signed sums of ${name} ${version}.`;
      throw new TfxError('checksum-mismatch', message, { hint: 'Tell whoever runs the registry.' });
    }
    const offered = Object.entries(fieldsOf(reply.fields.packages)).map(
      ([key, it]) => [key, textsOf(listOf(fieldsOf(it).hashes))] as const,
    );
    return { url: linkIn(reply, 'download_url'), sha256, sums, offered: new Map(offered) };
  }

  private base(): Promise<URL> {
    const { registryHost } = this.engine;
    return services.get(this.context.recorder, registryHost, async () => {
      const discovery = new URL(`https://${registryHost}/.well-known/terraform.json`);
      const { override } = this.config;
      if (!override)
        return linkIn((await this.ask(discovery)) ?? { fields: {}, url: discovery }, 'providers.v1');
      const url = webUrl(override.providersUrl, discovery);
      if (url) return url;
      const hint = 'Write it as services = { "providers.v1" = "https://..." }.';
      throw new TfxError(
        'invalid-cli-config',
        `The host block for ${registryHost} has no address for providers.`,
        { ...override, hint },
      );
    });
  }

  /** The only requests that carry the token. Undefined for "not found". */
  private ask(url: URL): Promise<Reply | undefined> {
    const { token } = this.config;
    const authorize = ({ origin }: URL): string | undefined =>
      token && origin === url.origin ? `Bearer ${token}` : undefined;
    return replies.get(this.context.recorder, url.href, async () => {
      try {
        const { bytes, finalUrl } = await fetchDocument(this.context, url, { authorize });
        return parseReply(bytes, finalUrl);
      } catch (cause) {
        if (!(cause instanceof FetchError)) throw cause;
        if (cause.code === 'not-found') return undefined;
        throw new TfxError(cause.code, cause.message, { hint: this.hintFor(cause), cause });
      }
    });
  }

  private hintFor({ status, hint = '' }: FetchError): string {
    if (status !== 401 && status !== 403)
      return `${hint} --offline and --keep-hashes need no registry.`.trim();
    const variable = `TF_TOKEN_${this.engine.registryHost.replaceAll('.', '_')}`;
    return `${this.config.token ? 'Check the' : 'Put a'} token in ${variable}, or in a \`credentials\` block of the CLI configuration.`;
  }

  private verifiedSums({ name, version }: ProviderVersion, reply: Reply): Promise<Map<string, string>> {
    const { context, engine } = this;
    const sumsUrl = linkIn(reply, 'shasums_url');
    const armoured = textsOf(
      listOf(fieldsOf(reply.fields.signing_keys).gpg_public_keys).map((key) => fieldsOf(key).ascii_armor),
    );
    const refuse = (reason: string): TfxError =>
      new TfxError(
        'bad-signature',
        `The signature of ${name} ${version} on ${engine.registryHost} does not verify: ${reason}.`,
        {
          hint: "Tell the provider's publisher, or whoever runs the registry.",
        },
      );
    return signedSums.get(context.recorder, `${name} ${version} ${publicUrl(sumsUrl)}`, async () => {
      const { bytes } = await fetchDocument(context, sumsUrl);
      if (armoured.length === 0) {
        const variable = traitsOf(engine).enforceSignatureVariable;
        if (!variable || context.env[variable] === 'true') throw refuse('the registry has no key for it');
        const message = `${engine.registryHost} has no key for ${name} ${version}, so its checksums are unsigned. ${engine.title} accepts that too.`;
        context.report.warn(warning('provider-unsigned', message));
      } else {
        const signature = await fetchDocument(context, linkIn(reply, 'shasums_signature_url'));
        const { parseKeys, verifySignature } = await import('../release/verify/signature.js');
        const verdict = await verifySignature(bytes, signature.bytes, await parseKeys(armoured.join('\n')));
        if (!verdict.ok) throw refuse(verdict.reason);
      }
      return parseChecksums(bytes);
    });
  }
}
