// Takes the program, and nothing else, out of an archive. No name from the archive ever becomes a path.
import { createReadStream } from 'node:fs';
import { chmod, rename } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import type { Readable, Transform } from 'node:stream';
import { promisify } from 'node:util';
import { createGunzip, createInflateRaw } from 'node:zlib';
import type { Entry, Options, ZipFile } from 'yauzl';
import { fileError, TfxError } from '../errors.js';
import type { Tool } from '../tools/index.js';
import { MAX_RELEASE_BYTES } from './download.js';
import { HashedFile } from './hashed-file.js';
import type { Digest } from './hashed-file.js';
import { MIB } from './http.js';
import type { Archive } from './release.js';
import { publicUrl } from './urls.js';

/** Each chunk costs a trip to a worker thread and back. */
const CHUNK_BYTES = MIB / 2;
/** With room for more than one chunk, the worker inflates the next while this thread writes the last. */
const INFLATING = { chunkSize: CHUNK_BYTES, highWaterMark: 2 * CHUNK_BYTES };
const ZIP_STORED = 0;
const ZIP_DEFLATED = 8;
const [TYPE_BITS, REGULAR_FILE] = [0o170000, 0o100000];

type Extractor = (path: string, isProgram: (name: string) => boolean, file: HashedFile) => Promise<void>;

const overLimit = (): Error => new Error(`it unpacks to more than ${MAX_RELEASE_BYTES / MIB} MiB`);

/** Feeds `consume`, and stops at the limit whatever size the archive declares. */
async function drain(
  input: Readable,
  inflater: Transform | undefined,
  consume: (chunk: Buffer) => void,
): Promise<void> {
  // Errors come out of the loop. An awaited pipeline would report those of `consume` as "aborted".
  const chunks: AsyncIterable<Buffer> = inflater ? pipeline(input, inflater, () => {}) : input;
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > MAX_RELEASE_BYTES) throw overLimit();
    consume(chunk);
  }
}

function findEntry(zip: ZipFile, isProgram: (name: string) => boolean): Promise<Entry | undefined> {
  return new Promise((resolve, reject) => {
    zip.on('entry', (entry: Entry) => {
      const isFile = [0, REGULAR_FILE].includes((entry.externalFileAttributes >>> 16) & TYPE_BITS);
      if (isFile && isProgram(entry.fileName)) resolve(entry);
      else zip.readEntry();
    });
    zip.on('end', resolve).on('error', reject).readEntry();
  });
}

const extractZip: Extractor = async (path, isProgram, file) => {
  const { default: yauzl } = await import('yauzl');
  const zip = await promisify<string, Options, ZipFile>(yauzl.open)(path, {
    lazyEntries: true,
    autoClose: false,
  });
  try {
    const entry = await findEntry(zip, isProgram);
    if (!entry?.uncompressedSize) return;
    if (entry.uncompressedSize > MAX_RELEASE_BYTES) throw overLimit();
    if (entry.isEncrypted() || ![ZIP_STORED, ZIP_DEFLATED].includes(entry.compressionMethod)) {
      throw new Error('it is encrypted, or compressed in an unusual way');
    }
    // yauzl's own streams move 16 KiB at a time, which takes far longer.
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
    const isDeflated = entry.compressionMethod === ZIP_DEFLATED;
    await drain(input, isDeflated ? createInflateRaw(INFLATING) : undefined, (chunk) => {
      if (file.size + chunk.length > entry.uncompressedSize)
        throw new Error('it holds more than it declares');
      file.append(chunk);
    });
    if (file.size < entry.uncompressedSize) throw new Error('it holds less than it declares');
  } finally {
    zip.close();
  }
};

const extractTar: Extractor = async (path, isProgram, file) => {
  const { Parser } = await import('tar');
  let declaredSize: number | undefined;
  let failure: Error | undefined;
  const parser = new Parser({
    strict: true,
    filter: (name) => declaredSize === undefined && isProgram(name),
    onReadEntry(entry) {
      if (entry.type !== 'File') return void entry.resume();
      if (entry.size > MAX_RELEASE_BYTES) throw overLimit();
      declaredSize = entry.size;
      entry.on('data', (chunk) => file.append(chunk));
    },
  });
  parser.on('error', (error: Error) => (failure ??= error));
  const input = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  await drain(input, createGunzip(INFLATING), (chunk) => {
    parser.write(chunk);
    if (failure) throw failure;
  });
  if (file.size < (declaredSize ?? 0)) throw new Error('it holds less than it declares');
};

/** Writes the program to `target`. The archive must have passed its checksum. */
export async function unpackProgram(tool: Tool, archive: Archive, target: string): Promise<Digest> {
  const [, stem, extension] = /^(.+?)(\.zip|\.tar\.gz)?$/.exec(archive.name)!;
  if (!extension) {
    try {
      await chmod(archive.path, 0o755);
      await rename(archive.path, target);
    } catch (error) {
      throw fileError('write', target, error);
    }
    return { sha256: archive.sha256, size: archive.size };
  }
  const names = [tool.name, `${tool.name}.exe`, stem];
  const isProgram = (name: string): boolean => names.includes(name.replace(/^\.\//, ''));
  return new HashedFile(target, 0o755).fill(async (file) => {
    try {
      await (extension === '.zip' ? extractZip : extractTar)(archive.path, isProgram, file);
      if (file.size === 0) throw new Error(`it holds no program named ${tool.name}`);
    } catch (cause) {
      if (cause instanceof TfxError) throw cause;
      const message = `Cannot unpack ${publicUrl(archive.url)}: ${(cause as Error).message}.`;
      throw new TfxError('bad-archive', message, { hint: 'Nothing was installed. Check the mirror.', cause });
    }
  });
}
