// The `h1:` hash of a provider's zip: that of its files once unpacked. Nothing is unpacked to disk.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { TfxError } from '../errors.js';
import { download } from '../net/download.js';
import { MIB } from '../net/http.js';
import { publicUrl } from '../net/urls.js';
import { withZip } from '../release/zip.js';
import { withScratch } from '../base/scratch.js';
import type { Context } from '../base/context.js';
import { compareBytes } from '../base/recorder.js';
import { makeDirectory, writeAtomically } from '../base/write-file.js';
import type { ProviderPackage } from './registry.js';

export const H1_HASH = /^h1:[\dA-Za-z+/]{43}=$/;

const MAX_UNPACKED_BYTES = 4096 * MIB;

function hashZip(path: string): Promise<string> {
  return withZip(path, async (zip) => {
    const files = zip.entries.filter(({ fileName }) => !fileName.endsWith('/'));
    if (files.reduce((sum, file) => sum + file.uncompressedSize, 0) > MAX_UNPACKED_BYTES) {
      throw new Error(`it unpacks to more than ${MAX_UNPACKED_BYTES / MIB} MiB`);
    }
    const listing = createHash('sha256');
    for (const file of files.sort((a, b) => compareBytes(a.fileName, b.fileName))) {
      const hash = createHash('sha256');
      await zip.read(file, (chunk) => hash.update(chunk));
      listing.update(`${hash.digest('hex')}  ${file.fileName}\n`);
    }
    return `h1:${listing.digest('base64')}`;
  });
}

const cacheDirectory = ({ paths }: Context): string => join(paths.cache, 'provider-hashes');

/** The cache is keyed by the zip's own checksum, so nothing in it goes stale. */
export async function cachedHash(context: Context, sha256: string): Promise<string | undefined> {
  try {
    const text = await readFile(join(cacheDirectory(context), `${sha256}.json`), 'utf8');
    const { format, h1 } = JSON.parse(text) as { format: unknown; h1: string };
    return format === 1 && H1_HASH.test(h1) ? h1 : undefined;
  } catch {
    return undefined;
  }
}

export async function downloadAndHash(context: Context, { url, sha256 }: ProviderPackage): Promise<string> {
  const directory = cacheDirectory(context);
  makeDirectory(directory);
  const hint = 'Try again, or tell whoever runs the registry.';
  const h1 = await withScratch(directory, async (scratch) => {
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
  await writeAtomically(join(directory, `${sha256}.json`), JSON.stringify({ format: 1, h1 }));
  return h1;
}
