import type { SingleBar } from 'cli-progress';
import type { Context } from '../base/context.js';
import { MIB } from './http.js';

export interface Progress {
  update(bytes: number, total: number | undefined): void;
  stop(): void;
}

/** Parallel downloads share a terminal, and only the first draws on it. */
const inUse = new WeakSet<NodeJS.WriteStream>();

/** A bar on the terminal, if someone is watching one. It leaves nothing behind. */
export async function startProgress({ report, env }: Context, label: string): Promise<Progress | undefined> {
  const stream = report.terminal;
  if (!stream || env.TERM === 'dumb' || inUse.has(stream)) return undefined;
  inUse.add(stream);
  const { default: bars } = await import('cli-progress');
  const bar: SingleBar = new bars.SingleBar({
    stream,
    format: `${label} [{bar}] {amount}`,
    barsize: 24,
    clearOnComplete: true,
    // Cut long lines, and leave the terminal's modes alone: Ctrl-C would not restore them.
    linewrap: true,
  });
  const inMib = (bytes: number): string => (bytes / MIB).toFixed(1);
  bar.start(1, 0, { amount: '' });
  return {
    update(bytes, total) {
      const amount = `${inMib(bytes)}${total ? ` of ${inMib(total)}` : ''} MiB`;
      bar.update(total ? bytes / total : 0, { amount });
    },
    stop() {
      bar.stop();
      inUse.delete(stream);
    },
  };
}
