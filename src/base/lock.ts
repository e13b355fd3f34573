// A lock only saves work: whoever takes it wrongly repeats a download, and the store stays sound.
// Lock libraries go by age alone, so they must choose between robbing a busy holder and waiting long
// for a killed one. This one asks whether the holder lives, and falls back on age.
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, fileError } from '../errors.js';
import { hasEnded, ownerName } from './lock-owner.js';
import { makeDirectory } from './write-file.js';

const HEARTBEAT_MS = 1000;
const SILENT_FOR_MS = 8000;
const POLL_MS = 50;
/** When this many holders have failed, the rest try at once: in turns, each would add its own timeout. */
const FAILED_HOLDERS = 2;

export interface Waiting {
  /** Whether someone else has done the work. */
  isDone?: () => boolean;
  /** Called once, when the wait gets long enough to notice. */
  onLongWait?: () => void;
}

function tryToTake(path: string): boolean {
  try {
    writeFileSync(path, ownerName(), { flag: 'wx' });
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    // A full disk lets the file be made, but not filled.
    if (errorCode(error) === 'ENOSPC') rmSync(path, { force: true });
    throw fileError('write to', dirname(path), error);
  }
}

function inspect(path: string): { owner: string; beat: number } {
  try {
    return { beat: statSync(path).mtimeMs, owner: readFileSync(path, 'utf8') };
  } catch {
    return { beat: 0, owner: '' };
  }
}

function remove(path: string): void {
  try {
    rmSync(path, { force: true, recursive: true });
  } catch (error) {
    throw fileError('remove', path, error);
  }
}

async function acquire(path: string, waiting: Waiting): Promise<'taken' | 'done' | 'hopeless'> {
  const holders = new Set<string>();
  // Silence is timed here, since a file server's clock may differ from ours.
  let last = { beat: NaN, seenAt: 0 };
  for (let polls = 0; !waiting.isDone?.(); polls++) {
    if (tryToTake(path)) return 'taken';
    const { owner, beat } = inspect(path);
    if (owner) holders.add(owner);
    if (waiting.isDone && holders.size > FAILED_HOLDERS) return waiting.isDone() ? 'done' : 'hopeless';
    if (beat !== last.beat) last = { beat, seenAt: performance.now() };
    const isAbandoned = hasEnded(owner) || performance.now() - last.seenAt > SILENT_FOR_MS;
    if (isAbandoned && inspect(path).beat === beat) remove(path);
    else await sleep(POLL_MS);
    if (polls === 2000 / POLL_MS) waiting.onLongWait?.();
  }
  return 'done';
}

/** Runs `work` in one process at a time. Undefined when someone else did it first. */
export async function withLock<T>(
  path: string,
  waiting: Waiting,
  work: () => Promise<T>,
): Promise<T | undefined> {
  makeDirectory(dirname(path));
  const outcome = await acquire(path, waiting);
  if (outcome !== 'taken') return outcome === 'done' ? undefined : work();
  const heartbeat = setInterval(
    () => void utimes(path, new Date(), new Date()).catch(() => {}),
    HEARTBEAT_MS,
  );
  try {
    return waiting.isDone?.() ? undefined : await work();
  } finally {
    clearInterval(heartbeat);
    if (inspect(path).owner === ownerName()) remove(path);
  }
}
