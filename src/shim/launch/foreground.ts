import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { constants } from 'node:os';
import { fileError } from '../../errors.js';
import { recordUse } from '../../store/layout.js';
import type { LaunchPlan } from './launch-plan.js';

const TERMINAL_SIGNALS: NodeJS.Signals[] = [
  'SIGINT',
  process.platform === 'win32' ? 'SIGBREAK' : 'SIGQUIT',
  'SIGHUP',
];

function hasTerminal(): boolean {
  if (process.platform === 'win32') return true;
  try {
    closeSync(openSync('/dev/tty', 'r'));
    return true;
  } catch {
    return false;
  }
}

/**
 * Runs a program as a child, where there is no shell to `exec` it, and returns its exit status.
 * A second interrupt makes an engine abandon its state, so each signal must arrive once. A terminal signals
 * the child itself. Without one, the child gets a process group of its own, and hears only what is passed on.
 */
export function runInForeground(
  { context, binary, variables, lastUsed }: LaunchPlan,
  args: string[],
): Promise<number> {
  recordUse(lastUsed);
  const sharesTerminal = hasTerminal();
  for (const signal of [...TERMINAL_SIGNALS, 'SIGTERM'] as const) {
    const isPassedOn = !sharesTerminal || signal === 'SIGTERM';
    process.on(signal, () => isPassedOn && child.kill(signal));
  }
  const env = { ...context.env, ...variables };
  const child = spawn(binary, args, { cwd: context.cwd, env, stdio: 'inherit', detached: !sharesTerminal });
  return new Promise((resolve, reject) => {
    child.on('error', (error) => reject(fileError('run', binary, error)));
    child.on('exit', (status, signal) => resolve(status ?? 128 + constants.signals[signal!]));
  });
}
