// Archives whose bytes depend on nothing but their files' contents.
import { createHash } from 'node:crypto';
import { chmodSync, createWriteStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { create } from 'tar';
import { ZipFile } from 'yazl';

// A zip holds local time.
process.env.TZ = 'UTC';

export const sha256Of = (path) => createHash('sha256').update(readFileSync(path)).digest('hex');

/** Memos and .exe shims tell a new tfx by its time, so each program gets one of its own, from 2020 to 2022. */
function timeOf(program) {
  return new Date(Date.UTC(2020, 0) + parseInt(sha256Of(program).slice(0, 6), 16) * 4000);
}

function zipStream(directory, names, mtime) {
  const zip = new ZipFile();
  for (const name of names) zip.addFile(join(directory, name), name, { mtime, forceDosTimestamp: true });
  zip.end();
  return zip.outputStream;
}

/** `format` is `zip` or `tar.gz`. The first of `names` is the program. */
export async function writeArchive(path, format, directory, names) {
  names.forEach((name, index) => chmodSync(join(directory, name), index === 0 ? 0o755 : 0o644));
  const mtime = timeOf(join(directory, names[0]));
  const stream =
    format === 'zip'
      ? zipStream(directory, names, mtime)
      : create({ cwd: directory, gzip: true, portable: true, mtime }, names);
  await pipeline(stream, createWriteStream(path));
}
