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

/** Fit for a file name. */
export function ownerName(): string {
  return `${process.pid}@${machine()}`;
}

/** False where there is no telling, as for a process on another machine. */
export function hasEnded(owner: string): boolean {
  const [, pid, where] = /^(\d+)@(\w*)/.exec(owner) ?? [];
  if (!pid || where !== machine()) return false;
  try {
    process.kill(Number(pid), 0);
    // In a container with no init, a killed process stays a zombie for good.
    return /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch (error) {
    return errorCode(error) === 'ESRCH';
  }
}
