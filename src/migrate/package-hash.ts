// The `h1:` hash of a provider's zip: that of its files once unpacked. Nothing is unpacked to disk.
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createInflateRaw } from 'node:zlib';
import type { Entry, Options, ZipFile } from 'yauzl';
import { fileError, TfxError } from '../errors.js';
import { download } from '../release/download.js';
import { MIB } from '../release/http.js';
import { publicUrl } from '../release/urls.js';
import { withScratch } from '../store/scratch.js';
import type { Context } from '../system/context.js';
import { compareBytes } from '../system/view.js';
import { writeAtomically } from '../system/write-file.js';
import type { ProviderPackage } from './registry.js';

export const H1_HASH = /^h1:[\dA-Za-z+/]{43}=$/;

const MAX_UNPACKED_BYTES = 4096 * MIB;

function filesOf(zip: ZipFile): Promise<Entry[]> {
  const entries: Entry[] = [];
  return new Promise((resolve, reject) => {
    zip.on('entry', (entry: Entry) => entry.fileName.endsWith('/') || entries.push(entry));
    zip.on('end', () => resolve(entries)).on('error', reject);
  });
}

async function hashEntry(path: string, zip: ZipFile, entry: Entry): Promise<string> {
  const hash = createHash('sha256');
  let left = entry.uncompressedSize;
  const consume = async (chunks: AsyncIterable<Buffer>): Promise<void> => {
    for await (const chunk of chunks) {
      if ((left -= chunk.length) < 0) break;
      hash.update(chunk);
    }
  };
  if (entry.compressedSize > 0) {
    // Large reads, since the biggest providers unpack to most of a gigabyte.
    const start = await new Promise<number>((resolve, reject) => {
      zip.readLocalFileHeader(entry, { minimal: true }, (error, it) =>
        error ? reject(error) : resolve(it.fileDataStart),
      );
    });
    const input = createReadStream(path, {
      start,
      end: start + entry.compressedSize - 1,
      highWaterMark: MIB,
    });
    await (entry.isCompressed()
      ? pipeline(input, createInflateRaw({ chunkSize: MIB }), consume)
      : consume(input));
  }
  if (left !== 0) throw new Error(`${entry.fileName} is not of the size that it declares`);
  return hash.digest('hex');
}

export async function hashZip(path: string): Promise<string> {
  const { default: yauzl } = await import('yauzl');
  const zip = await promisify<string, Options, ZipFile>(yauzl.open)(path, { autoClose: false });
  try {
    const files = (await filesOf(zip)).sort((a, b) => compareBytes(a.fileName, b.fileName));
    if (files.reduce((sum, file) => sum + file.uncompressedSize, 0) > MAX_UNPACKED_BYTES) {
      throw new Error(`it unpacks to more than ${MAX_UNPACKED_BYTES / MIB} MiB`);
    }
    const listing = createHash('sha256');
    for (const file of files) listing.update(`${await hashEntry(path, zip, file)}  ${file.fileName}\n`);
    return `h1:${listing.digest('base64')}`;
  } finally {
    zip.close();
  }
}

const cacheFolder = ({ paths }: Context): string => join(paths.cache, 'provider-hashes');

/** The cache is keyed by the zip's own checksum, so nothing in it goes stale. */
export async function cachedHash(context: Context, sha256: string): Promise<string | undefined> {
  try {
    const text = await readFile(join(cacheFolder(context), `${sha256}.json`), 'utf8');
    const { format, h1 } = JSON.parse(text) as { format: unknown; h1: string };
    return format === 1 && H1_HASH.test(h1) ? h1 : undefined;
  } catch {
    return undefined;
  }
}

export async function downloadAndHash(context: Context, { url, sha256 }: ProviderPackage): Promise<string> {
  const folder = cacheFolder(context);
  await mkdir(folder, { recursive: true }).catch((error: unknown) => {
    throw fileError('create', folder, error);
  });
  const hint = 'Try again, or tell whoever runs the registry.';
  const h1 = await withScratch(folder, async (scratch) => {
    const path = join(scratch, 'provider.zip');
    if ((await download(context, url, path, {})).sha256 !== sha256) {
      throw new TfxError('checksum-mismatch', `${publicUrl(url)} does not match its signed checksum.`, {
        hint,
      });
    }
    return hashZip(path).catch((cause: Error) => {
      throw new TfxError('bad-archive', `Cannot read ${publicUrl(url)}: ${cause.message}.`, { hint, cause });
    });
  });
  await writeAtomically(join(folder, `${sha256}.json`), JSON.stringify({ format: 1, h1 }));
  return h1;
}
