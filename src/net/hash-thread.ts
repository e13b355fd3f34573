// On a processor without SHA instructions, hashing is a third of an install. So one more thread, shared by
// all downloads, hashes each file as it is written.
import { Worker } from 'node:worker_threads';
import { packageFile } from '../base/own-files.js';

export interface HashJob {
  advance(size: number): void;
  /** Lets go of the file, and gives its SHA-256. Undefined if the thread failed. */
  finish(size: number): Promise<string | undefined>;
}

const STEP_BYTES = 1024 * 1024;
// It takes none of the flags and loaders of a program that embeds tfx, and cannot write to its streams.
const THREAD_OPTIONS = {
  ...{ execArgv: [], env: {}, stdout: true, stderr: true },
  resourceLimits: { maxYoungGenerationSizeMb: 1 },
};

const answers = new Map<number, (sha256?: string) => void>();
let thread: Worker | undefined;
let lastId = 0;

function answer(id: number, sha256?: string): void {
  answers.get(id)?.(sha256);
  answers.delete(id);
  if (answers.size === 0) thread?.unref();
}

/** Undefined where the process may not start a thread. */
function startThread(): Worker | undefined {
  try {
    return new Worker(packageFile('bin', 'hash-thread.js'), THREAD_OPTIONS)
      .on('message', ({ id, sha256 }: { id: number; sha256?: string }) => answer(id, sha256))
      .on('error', () => {}) // An exit follows.
      .on('exit', () => {
        thread = undefined;
        for (const id of answers.keys()) answer(id);
      });
  } catch {
    return undefined;
  }
}

/** The thread is slow to start, so whoever will need it can say so early. It keeps no process alive while idle. */
export function prepareHashing(): void {
  thread ??= startThread();
  if (answers.size === 0) thread?.unref();
}

export function startHashing(path: string): HashJob | undefined {
  prepareHashing();
  const worker = thread;
  if (!worker) return undefined;
  worker.ref();
  const id = ++lastId;
  let told = 0;
  const sha256 = new Promise<string | undefined>((resolve) => answers.set(id, resolve));
  return {
    advance(size) {
      if (size - told < STEP_BYTES) return;
      worker.postMessage({ id, path, size });
      told = size;
    },
    finish(size) {
      worker.postMessage({ id, path, size, isLast: true });
      return sha256;
    },
  };
}
