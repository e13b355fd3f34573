// Which keys may sign a tool's releases, and where they come from.
import { readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { fileError, TfxError } from '../../errors.js';
import { readSetting } from '../../config/settings.js';
import type { Context } from '../../base/context.js';
import { packageFile } from '../../base/own-files.js';
import { writeAtomically } from '../../base/write-file.js';
import type { Tool } from '../../tools/index.js';
import { fetchDocument, MIB } from '../../net/http.js';
import type { Document } from '../../net/http.js';
import { fingerprintOf, issuersOf, parseKeys, verifySignature } from './signature.js';
import type { Key, Verdict } from './signature.js';
import type { ReleaseSource } from '../source.js';
import { publicUrl } from '../../net/urls.js';

export interface Signer {
  fingerprint: string;
  /** The copy of the key that verified the signature, armoured. */
  publicKey: string;
}

async function readKeyFile(context: Context, path: string): Promise<Key[]> {
  const bytes = context.recorder.read(path);
  if (!bytes) throw fileError('read the key file', path, { code: 'ENOENT' });
  const keys = await parseKeys(bytes);
  if (keys.length > 0) return keys;
  throw new TfxError('invalid-key', 'The file holds no PGP public key.', {
    file: path,
    hint: 'Export one with `gpg --armor --export`.',
  });
}

/** The keys that the user trusts in place of the vendor's. */
async function chosenKeys(context: Context, tool: Tool): Promise<Key[] | undefined> {
  const setting = readSetting(context, `${tool.name}_key`);
  if (!setting) return undefined;
  const path = setting.value.replace(/^~(?=[\\/])/, () => context.paths.userHome);
  // A path in the user's config must not depend on the project in which tfx happens to run.
  return readKeyFile(context, resolve(setting.file ? dirname(setting.file) : context.cwd, path));
}

/** tenv's variable for a copy of the vendor's key: a file, or a URL. */
function peerKey({ env }: Context, tool: Tool): { path?: string; url?: URL } {
  const { keyVariable } = tool.releases.peer;
  const value = (keyVariable && env[keyVariable]?.trim()) || undefined;
  return value && /^https?:/i.test(value) && URL.canParse(value) ? { url: new URL(value) } : { path: value };
}

async function vendorKeysIn(tool: Tool, file: Buffer): Promise<Key[]> {
  return (await parseKeys(file)).filter((key) => fingerprintOf(key) === tool.releases.key.fingerprint);
}

function cacheFile({ paths }: Context, tool: Tool): string {
  return join(paths.cache, 'keys', `${tool.releases.key.fingerprint}.asc`);
}

/** The keys that need no download. A file named for tenv joins the vendor's key, of which it is often an old copy. */
async function keysAtHand(context: Context, tool: Tool): Promise<Key[]> {
  const bundled = (tool.releases.key.bundled ?? []).map((name) => packageFile('keys', name));
  const files = [...bundled, cacheFile(context, tool)].map((path) => readFile(path, 'utf8').catch(() => ''));
  const copies = await vendorKeysIn(tool, Buffer.from((await Promise.all(files)).join('\n')));
  const { path } = peerKey(context, tool);
  return path ? [...copies, ...(await readKeyFile(context, resolve(context.cwd, path)))] : copies;
}

/** Tries fresh copies of the vendor's key. Only one that has verified a release is cached. */
async function verifyWithFetchedKey(
  context: Context,
  tool: Tool,
  source: ReleaseSource,
  check: (keys: Key[]) => Promise<Verdict>,
): Promise<{ verdict?: Verdict; problems: string[] }> {
  const problems: string[] = [];
  let verdict: Verdict | undefined;
  const { url: named } = peerKey(context, tool);
  for (const url of named ? [named, ...source.keyUrls] : source.keyUrls) {
    try {
      const { bytes } = await fetchDocument(context, url, { authorize: source.authorize, maxBytes: MIB });
      const keys = await vendorKeysIn(tool, bytes);
      if (keys.length > 0) verdict = await check(keys);
      else problems.push(`${publicUrl(url)} does not hold the key ${tool.releases.key.fingerprint}.`);
    } catch (error) {
      if (!(error instanceof TfxError)) throw error;
      problems.push(error.message);
    }
    if (verdict?.ok) {
      const path = cacheFile(context, tool);
      const earlier = await readFile(path, 'utf8').catch(() => '');
      await writeAtomically(path, `${verdict.key.armor()}\n${earlier}`).catch(() => {});
      break;
    }
  }
  return { verdict, problems };
}

/** A mirror that was filled before a key was revoked still holds that key's signatures. */
async function refuseRevoked({ releases }: Tool, signature: Document): Promise<void> {
  const { owner, revoked = [] } = releases.key;
  const issuer = (await issuersOf(signature.bytes)).find((id) => revoked.some((key) => key.endsWith(id)));
  if (!issuer) return;
  const message = `The signature ${publicUrl(signature.url)} is not valid: it was made by the key ${issuer}, which ${owner} revoked.`;
  throw new TfxError('bad-signature', message, {
    hint: `Nothing was installed. Add ${owner}'s current signature, which ends in ${releases.signatureSuffixes[0]}, to the mirror.`,
  });
}

/** Throws unless a trusted key signed `checksums`. */
export async function requireTrustedSignature(
  context: Context,
  tool: Tool,
  source: ReleaseSource,
  checksums: Document,
  signature: Document,
): Promise<Signer> {
  await refuseRevoked(tool, signature);
  const check = (keys: Key[]): Promise<Verdict> => verifySignature(checksums.bytes, signature.bytes, keys);
  const chosen = await chosenKeys(context, tool);
  const keys = chosen ?? (await keysAtHand(context, tool));
  let verdict = await check(keys);
  let problems: string[] = [];
  const keyVariable = `TFX_${tool.name.toUpperCase()}_KEY`;
  if (!verdict.ok && verdict.wantsKey && !chosen) {
    const fetched = await verifyWithFetchedKey(context, tool, source, check);
    problems = fetched.problems;
    if (!fetched.verdict && keys.length === 0) {
      const message = `Cannot check the signature without ${tool.releases.key.owner}'s key.`;
      throw new TfxError('key-unavailable', [message, ...problems].join('\n  '), {
        hint: `Put the key beside the mirror's index as key.asc, or name its file in ${keyVariable}.`,
      });
    }
    verdict = fetched.verdict ?? verdict;
  }
  if (verdict.ok) return { fingerprint: verdict.fingerprint, publicKey: verdict.key.armor() };
  const message = `The signature ${publicUrl(signature.url)} is not valid: ${verdict.reason}.`;
  throw new TfxError('bad-signature', [message, ...problems].join('\n  '), {
    hint: verdict.wantsKey
      ? `Nothing was installed. If your mirror signs releases with its own key, name that in ${keyVariable}.`
      : 'Nothing was installed. The files were damaged or changed on their way; check the mirror or proxy.',
  });
}
