// The hashes of one provider package. A zip is never unpacked to disk, and never held in memory.
import { createHash } from 'node:crypto';
import { createReadStream, readdirSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, normalize, sep } from 'node:path';
import pLimit from 'p-limit';
import { fileError, TfxError } from '../errors.js';
import { download } from '../net/download.js';
import { MIB } from '../net/http.js';
import type { FetchOptions } from '../net/http.js';
import { publicUrl } from '../net/urls.js';
import { withZip } from '../release/zip.js';
import { Cache } from '../base/cache.js';
import { withLock } from '../base/lock.js';
import { withScratch } from '../base/scratch.js';
import type { Context } from '../base/context.js';
import { compareBytes } from '../base/recorder.js';
import { writeAtomically } from '../base/write-file.js';

export interface PackageHashes {
  /** Of the files once unpacked. */
  h1: string;
  /** Of the zip, where there is one and it was looked at. */
  zh?: string;
}

export interface RemotePackage extends Pick<FetchOptions, 'authorize'> {
  url: URL;
  /** For messages. */
  title: string;
  /** What it must match, as far as that is known beforehand. */
  sha256?: string;
  h1?: string;
  isSigned?: boolean;
}

export const H1_HASH = /^h1:[\dA-Za-z+/]{43}=$/;
export const ZH_HASH = /^zh:[\da-f]{64}$/;

const MAX_UNPACKED_BYTES = 4096 * MIB;
const CACHE_FORMAT = 1;
const inTurn = pLimit(3);

const portable = (path: string): string => path.replaceAll(sep, '/');

/** Go's directory hash. */
async function hashFiles(files: { name: string; sha256: () => Promise<string> }[]): Promise<string> {
  const listing = createHash('sha256');
  for (const { name, sha256 } of files.sort((a, b) => compareBytes(a.name, b.name)))
    listing.update(`${await sha256()}  ${name}\n`);
  return `h1:${listing.digest('base64')}`;
}

async function hashZip(path: string, shownAs: string): Promise<string> {
  try {
    return await withZip(path, (zip) => {
      const entries = zip.entries.filter(({ fileName }) => !fileName.endsWith('/'));
      if (entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0) > MAX_UNPACKED_BYTES)
        throw new Error(`it unpacks to more than ${MAX_UNPACKED_BYTES / MIB} MiB`);
      // As the engines unpack: the name's own bytes, whatever its flags say, and the last of two alike.
      const byName = new Map(entries.map((it) => [portable(normalize(it.fileNameRaw.toString())), it]));
      const files = [...byName].map(([name, entry]) => ({
        name,
        async sha256(): Promise<string> {
          const hash = createHash('sha256');
          await zip.read(entry, (chunk) => hash.update(chunk));
          return hash.digest('hex');
        },
      }));
      return hashFiles(files);
    });
  } catch (cause) {
    const hint = 'Tell whoever runs the registry or mirror.';
    throw new TfxError('bad-archive', `Cannot read ${shownAs}: ${(cause as Error).message}.`, {
      hint,
      cause,
    });
  }
}

async function sha256Of(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) hash.update(chunk);
  return hash.digest('hex');
}

async function hashPath(path: string): Promise<PackageHashes> {
  if (statSync(path).isFile()) return { zh: `zh:${await sha256Of(path)}`, h1: await hashZip(path, path) };
  const files = readdirSync(path, { recursive: true, encoding: 'utf8' })
    .filter((name) => statSync(join(path, name)).isFile())
    .map((name) => ({ name: portable(name), sha256: () => sha256Of(join(path, name)) }));
  return { h1: await hashFiles(files) };
}

const localPackages = new Cache<Promise<PackageHashes>>();

/** A zip, or a directory that holds one unpacked. */
export function hashLocalPackage({ recorder }: Context, path: string): Promise<PackageHashes> {
  return localPackages.get(recorder, path, () =>
    inTurn(hashPath, path).catch((error: unknown) => {
      throw fileError('read', path, error);
    }),
  );
}

const cacheFile = ({ paths }: Context, key: string): string =>
  join(paths.cache, 'provider-hashes', `${key}.json`);

/** `key` is the zip's checksum. A zip that comes with none is filed by its address, and its checksum is inside. */
export async function cachedHashes(
  context: Context,
  key: string,
): Promise<Required<PackageHashes> | undefined> {
  try {
    const text = await readFile(cacheFile(context, key), 'utf8');
    const { format, h1, zh = `zh:${key}` } = JSON.parse(text) as PackageHashes & { format: unknown };
    return format === CACHE_FORMAT && H1_HASH.test(h1) && ZH_HASH.test(zh) ? { h1, zh } : undefined;
  } catch {
    return undefined;
  }
}

async function downloadAndHash(
  context: Context,
  remote: RemotePackage,
  saveAs: string,
): Promise<PackageHashes> {
  const { url, authorize, title } = remote;
  context.report.notice(`Hashing ${title}`);
  const hashes = await withScratch(dirname(saveAs), async (scratch) => {
    const path = join(scratch, 'provider.zip');
    const { sha256 } = await download(context, url, path, { authorize });
    if (remote.sha256 && sha256 !== remote.sha256) throw mismatch(remote);
    return { h1: await hashZip(path, publicUrl(url)), zh: `zh:${sha256}` };
  });
  if (remote.h1 && hashes.h1 !== remote.h1) throw mismatch(remote);
  await writeAtomically(saveAs, JSON.stringify({ format: CACHE_FORMAT, ...hashes }));
  return hashes;
}

function mismatch({ url, isSigned }: RemotePackage): TfxError {
  const message = `${publicUrl(url)} does not match its ${isSigned ? 'signed' : 'listed'} checksum.`;
  return new TfxError('checksum-mismatch', message, {
    hint: 'Try again, or tell whoever runs the registry or mirror.',
  });
}

const remotePackages = new Cache<Promise<PackageHashes>>();

/** Downloads only what no other run has, or is fetching now. */
export function hashRemotePackage(context: Context, remote: RemotePackage): Promise<PackageHashes> {
  const address = `${remote.title} ${publicUrl(remote.url)} ${remote.h1 ?? ''}`;
  const key = remote.sha256 ?? `at-${createHash('sha256').update(address).digest('hex')}`;
  const path = cacheFile(context, key);
  const unlessCached = async (): Promise<PackageHashes> =>
    (await cachedHashes(context, key)) ?? downloadAndHash(context, remote, path);
  const waiting = {
    isDone: () => false,
    onLongWait: () => context.report.notice(`Waiting for another download of ${remote.title}`),
  };
  return remotePackages.get(
    context.recorder,
    key,
    async () =>
      (await cachedHashes(context, key)) ??
      (await inTurn(() => withLock(`${path}.lock`, waiting, unlessCached)))!,
  );
}
