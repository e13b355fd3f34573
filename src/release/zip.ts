import type { Entry } from 'yauzl';

export interface Zip {
  entries: Entry[];
  /** Feeds an entry's content to `consume`, and throws unless it is of the size that it declares. */
  read(entry: Entry, consume: (chunk: Buffer) => void): Promise<void>;
}

export async function withZip<T>(path: string, work: (zip: Zip) => Promise<T>): Promise<T> {
  const { default: yauzl } = await import('yauzl');
  const zip = await yauzl.openPromise(path, { autoClose: false });
  try {
    const entries: Entry[] = [];
    for await (const entry of zip.eachEntry()) entries.push(entry);
    return await work({
      entries,
      async read(entry, consume) {
        for await (const chunk of await zip.openReadStreamPromise(entry)) consume(chunk as Buffer);
      },
    });
  } finally {
    zip.close();
  }
}
