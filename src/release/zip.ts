import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import type { Readable } from 'node:stream';
import { createInflateRaw } from 'node:zlib';
import type { Entry } from 'yauzl';

const DEFLATED = 8;

/** yauzl's own streams move 16 KiB at a time, which more than doubles the time that a release takes to unpack. */
export const PIECE_BYTES = 256 * 1024;

export interface Zip {
  entries: Entry[];
  /** Hands over an entry's bytes piece by piece. Fails unless they are as many as the entry declares. */
  read(entry: Entry, consume: (chunk: Buffer) => void): Promise<void>;
}

export async function withZip<T>(path: string, work: (zip: Zip) => Promise<T>): Promise<T> {
  const { default: yauzl } = await import('yauzl');
  class Reader extends yauzl.RandomAccessReader {
    override _readStreamForRange(start: number, end: number): Readable {
      return createReadStream(path, { start, end: end - 1, highWaterMark: PIECE_BYTES });
    }
  }
  const zip = await yauzl.fromRandomAccessReaderPromise(new Reader(), (await stat(path)).size, {
    autoClose: false,
  });

  async function read(entry: Entry, consume: (chunk: Buffer) => void): Promise<void> {
    if (!entry.canDecodeFileData()) throw new Error('it is encrypted, or compressed in an unusual way');
    const stored = await zip.openReadStreamPromise(entry, { decodeFileData: false });
    const chunks: AsyncIterable<Buffer> =
      entry.compressionMethod === DEFLATED
        ? pipeline(stored, createInflateRaw({ chunkSize: PIECE_BYTES }), () => {})
        : stored;
    let left = entry.uncompressedSize;
    for await (const chunk of chunks) {
      if ((left -= chunk.length) < 0) throw new Error('it holds more than it declares');
      consume(chunk);
    }
    if (left > 0) throw new Error('it holds less than it declares');
  }

  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) entries.push(entry);
  return work({ entries, read });
}
