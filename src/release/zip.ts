// Reading zip files with yauzl, but in large pieces: its own streams move 16 KiB at a time.
import { createReadStream } from 'node:fs';
import { promisify } from 'node:util';
import { createInflateRaw } from 'node:zlib';
import type { Entry, Options, ZipFile } from 'yauzl';
import { CHUNK_BYTES, inflated, INFLATING } from './inflate.js';

const STORED = 0;
const DEFLATED = 8;

export interface Zip {
  entries: Entry[];
  /** Feeds an entry's content to `consume`, and throws unless it is of the size that it declares. */
  read(entry: Entry, consume: (chunk: Buffer) => void): Promise<void>;
}

function entriesOf(zip: ZipFile): Promise<Entry[]> {
  const entries: Entry[] = [];
  return new Promise((resolve, reject) => {
    zip.on('entry', (entry: Entry) => entries.push(entry));
    zip.on('end', () => resolve(entries)).on('error', reject);
  });
}

async function readEntry(
  path: string,
  zip: ZipFile,
  entry: Entry,
  consume: (chunk: Buffer) => void,
): Promise<void> {
  if (entry.isEncrypted() || ![STORED, DEFLATED].includes(entry.compressionMethod)) {
    throw new Error('it is encrypted, or compressed in an unusual way');
  }
  let left = entry.uncompressedSize;
  if (entry.compressedSize > 0) {
    const start = await new Promise<number>((resolve, reject) => {
      zip.readLocalFileHeader(entry, { minimal: true }, (error, header) =>
        error ? reject(error) : resolve(header.fileDataStart),
      );
    });
    const input = createReadStream(path, {
      start,
      end: start + entry.compressedSize - 1,
      highWaterMark: CHUNK_BYTES,
    });
    const chunks: AsyncIterable<Buffer> =
      entry.compressionMethod === DEFLATED ? inflated(input, createInflateRaw(INFLATING)) : input;
    for await (const chunk of chunks) {
      if ((left -= chunk.length) < 0) throw new Error('it holds more than it declares');
      consume(chunk);
    }
  }
  if (left > 0) throw new Error('it holds less than it declares');
}

export async function withZip<T>(path: string, work: (zip: Zip) => Promise<T>): Promise<T> {
  const { default: yauzl } = await import('yauzl');
  const zip = await promisify<string, Options, ZipFile>(yauzl.open)(path, { autoClose: false });
  try {
    return await work({
      entries: await entriesOf(zip),
      read: (entry, consume) => readEntry(path, zip, entry, consume),
    });
  } finally {
    zip.close();
  }
}
