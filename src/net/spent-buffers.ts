// Node gives every chunk of a stream a new buffer, and V8 lets 30 MiB or more of spent ones pile up before
// it collects them. Asking for its cheap, minor collection sooner keeps an install small.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

type Collector = (options: { type: 'minor' }) => unknown;

const COLLECT_EVERY_BYTES = 6 * 1024 * 1024;

let collect: Collector | undefined;
let spentBytes = 0;

/** The flag is put back at once, so nothing else in the process sees it. */
function findCollector(): Collector {
  if (globalThis.gc) return globalThis.gc;
  setFlagsFromString('--expose-gc');
  const found = runInNewContext('globalThis.gc') as Collector | undefined;
  setFlagsFromString('--no-expose-gc');
  return found ?? (() => {});
}

export function noteSpent(chunk: Buffer): void {
  spentBytes += chunk.length;
  if (spentBytes < COLLECT_EVERY_BYTES) return;
  spentBytes = 0;
  (collect ??= findCollector())({ type: 'minor' });
}
