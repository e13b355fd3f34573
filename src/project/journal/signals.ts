import { setImmediate as nextRound } from 'node:timers/promises';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs `work` to its end. A signal that comes meanwhile is shown to `onSignal`, and takes effect afterwards. */
export async function deferringSignals<T>(work: () => Promise<T> | T, onSignal?: () => void): Promise<T> {
  let received: NodeJS.Signals | undefined;
  const hold = (signal: NodeJS.Signals): void => {
    received = signal;
    onSignal?.();
  };
  const unhandled = SIGNALS.filter((signal) => process.listenerCount(signal) === 0);
  for (const signal of unhandled) process.on(signal, hold);
  try {
    return await work();
  } finally {
    // Signals are delivered between two rounds of immediates.
    await nextRound();
    await nextRound();
    for (const signal of unhandled) process.off(signal, hold);
    if (received) process.kill(process.pid, received);
  }
}
