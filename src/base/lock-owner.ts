// Locks and scratch directories carry their owner's name, so that a killed process's can be told from a live one's.
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { errorCode } from '../errors.js';

/** Where process numbers mean the same. Containers may share a host name, but not a PID namespace. */
function machine(): string {
  const name = hostname().replace(/\W/g, '').slice(0, 40);
  try {
    return `${name}_${readlinkSync('/proc/self/ns/pid').replace(/\D/g, '')}`;
  } catch {
    return name;
  }
}

/** What Linux tells of a process, and other systems do not. */
function statusOf(pid: number): { state?: string; startedAt?: string } {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ');
    return { state: fields[0], startedAt: fields[19] };
  } catch {
    return {};
  }
}

/** Fit for a file name. The time of its start tells this process from a later one with the same number. */
export function ownerName(): string {
  return `${process.pid}@${machine()}.${statusOf(process.pid).startedAt ?? ''}`;
}

/**
 * `running` is known only on Linux: elsewhere a process that exists is `alive`, and may have been stopped.
 * Undefined where there is no telling, as for a process on another machine.
 */
export function stateOf(owner: string): 'ended' | 'alive' | 'running' | undefined {
  const [, pid, where, start] = /^(\d+)@(\w*)\.?(\d*)/.exec(owner) ?? [];
  if (!pid || where !== machine()) return undefined;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if (errorCode(error) !== 'EPERM') return 'ended';
  }
  const { state, startedAt = start } = statusOf(Number(pid));
  // In a container with no init, a killed process stays a zombie for good.
  if (state === 'Z' || (start !== '' && startedAt !== start)) return 'ended';
  return state && state.toUpperCase() !== 'T' ? 'running' : 'alive';
}
