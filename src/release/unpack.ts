// Takes the program, and nothing else, out of an archive. No name from the archive ever becomes a path.
import { createReadStream } from 'node:fs';
import { chmod, rename } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { fileError, TfxError } from '../errors.js';
import type { Tool } from '../tools/index.js';
import { MAX_RELEASE_BYTES } from '../net/download.js';
import { HashedFile } from '../net/hashed-file.js';
import type { Digest } from '../net/hashed-file.js';
import { MIB } from '../net/http.js';
import type { Archive } from './release.js';
import { publicUrl } from '../net/urls.js';
import { PIECE_BYTES, withZip } from './zip.js';

const [TYPE_BITS, REGULAR_FILE] = [0o170000, 0o100000];

type Extractor = (path: string, isProgram: (name: string) => boolean, file: HashedFile) => Promise<void>;

const overLimit = (): Error => new Error(`it unpacks to more than ${MAX_RELEASE_BYTES / MIB} MiB`);

const extractZip: Extractor = (path, isProgram, file) =>
  withZip(path, async (zip) => {
    const entry = zip.entries.find(
      ({ fileName, externalFileAttributes }) =>
        [0, REGULAR_FILE].includes((externalFileAttributes >>> 16) & TYPE_BITS) && isProgram(fileName),
    );
    if (!entry?.uncompressedSize) return;
    if (entry.uncompressedSize > MAX_RELEASE_BYTES) throw overLimit();
    await zip.read(entry, (chunk) => file.append(chunk));
  });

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
  // Errors come out of the loop. An awaited pipeline would report the loop's own as "aborted".
  const chunks: AsyncIterable<Buffer> = pipeline(
    createReadStream(path, { highWaterMark: PIECE_BYTES }),
    createGunzip({ chunkSize: PIECE_BYTES }),
    () => {},
  );
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > MAX_RELEASE_BYTES) throw overLimit();
    parser.write(chunk);
    if (failure) throw failure;
  }
  if (file.size < (declaredSize ?? 0)) throw new Error('it holds less than it declares');
};

/** Writes the program to `target`. The archive must have passed its checksum. */
export async function unpackBinary(tool: Tool, archive: Archive, target: string): Promise<Digest> {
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
