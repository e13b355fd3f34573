// Changes many files as one. Every new file is written out beside its place first; then only renames remain,
// made back to back with signals held off. If the process dies even there, its pending backup tells the next run
// what to put back.
import {
  chmodSync,
  chownSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { setImmediate as nextRound } from 'node:timers/promises';
import { errorCode, fileError, TfxError, warning } from '../errors.js';
import { withLock } from '../store/lock.js';
import type { Context } from '../system/context.js';
import { backupFolder, backupPath, listBackups, newBackup, saveBackup } from './backups.js';
import type { Backup, BackupState, FileChange } from './backups.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** The engines skip a name that starts with a dot. */
const stagedPath = (path: string): string => join(dirname(path), `.${basename(path)}.tfx-new`);

function attempt<T>(action: string, path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw fileError(action, path, error);
  }
}

export function contentOf(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw fileError('read', path, error);
  }
}

export function isSame(a: Buffer | undefined, b: Buffer | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

function stage(path: string, bytes: Buffer): void {
  const [staged, old] = [stagedPath(path), statSync(path, { throwIfNoEntry: false })];
  mkdirSync(dirname(path), { recursive: true });
  rmSync(staged, { force: true });
  writeFileSync(staged, bytes, { flag: 'wx', flush: true, mode: old?.mode });
  if (!old) return;
  chmodSync(staged, old.mode);
  try {
    chownSync(staged, old.uid, old.gid);
  } catch {
    // Only root may give a file away.
  }
}

function discardStaged(files: readonly FileChange[]): void {
  for (const staged of files.map(({ path }) => stagedPath(path))) {
    if (statSync(staged, { throwIfNoEntry: false })) attempt('remove', staged, () => rmSync(staged));
  }
}

function replaceFiles(files: readonly FileChange[]): void {
  for (const { path, after } of files) if (after) attempt('write', path, () => stage(path, after));
  for (const { path, after } of files) {
    attempt('write', path, () =>
      after ? renameSync(stagedPath(path), path) : rmSync(path, { force: true }),
    );
  }
}

export function moveBackup(backup: Backup, from: BackupState, to: BackupState): void {
  attempt('write', backupPath(backup, to), () =>
    renameSync(backupPath(backup, from), backupPath(backup, to)),
  );
}

/** Puts back each file of a pending backup that holds what tfx wrote. A later edit is left alone, and so is the backup then. */
export function rollBack(backup: Backup): void {
  const written = backup.files.filter(({ path, after }) => isSame(contentOf(path), after));
  replaceFiles(written.map(({ path, before }) => ({ path, after: before })));
  discardStaged(backup.files);
  const pending = backupPath(backup, 'pending');
  const isRestored = backup.files.every(({ path, before }) => isSame(contentOf(path), before));
  if (isRestored) attempt('remove', pending, () => rmSync(pending));
  else moveBackup(backup, 'pending', 'undone');
}

/** Runs `work`, which is synchronous, to its end. A signal that comes meanwhile takes effect afterwards. */
export async function uninterrupted(work: () => void): Promise<void> {
  let received: NodeJS.Signals | undefined;
  const hold = (signal: NodeJS.Signals): void => void (received = signal);
  const unhandled = SIGNALS.filter((signal) => process.listenerCount(signal) === 0);
  for (const signal of unhandled) process.on(signal, hold);
  try {
    work();
  } finally {
    // Signals are delivered between two rounds of immediates.
    await nextRound();
    await nextRound();
    for (const signal of unhandled) process.off(signal, hold);
    if (received) process.kill(process.pid, received);
  }
}

/** One writer at a time, so that a pending backup is never that of a live process. */
export async function exclusively<T>(context: Context, work: () => Promise<T> | T): Promise<T> {
  const waiting = {
    isDone: () => false,
    onLongWait: () => context.report.notice('Waiting for another migration'),
  };
  return (await withLock(join(backupFolder(context), 'lock'), waiting, async () => work()))!;
}

/** Rolls back what a killed run left half done in, above or below `folder`. Returns those runs' backups. */
export async function recover(context: Context, folder: string, dryRun = false): Promise<Backup[]> {
  const interrupted = (): Backup[] =>
    listBackups(context, 'pending', folder).filter(
      (it) => isWithin(it.folder, folder) || it.roots.includes(folder),
    );
  const found = interrupted();
  if (found.length === 0) return [];
  if (dryRun) {
    const message =
      'An earlier migration was interrupted. Without --dry-run, its changes are rolled back first.';
    context.report.warn(warning('migration-interrupted', message));
    return found;
  }
  return exclusively(context, async () => {
    const backups = interrupted();
    await uninterrupted(() => backups.forEach(rollBack));
    if (backups.length > 0) context.report.notice('Rolled back a migration that was interrupted.');
    return backups;
  });
}

/** Writes all of the files or none. Returns the path of the backup. */
export function commit(context: Context, contents: Omit<Backup, 'stem'>): Promise<string> {
  return exclusively(context, async () => {
    const stale = contents.files.find(({ path, before }) => !isSame(contentOf(path), before));
    if (stale) {
      const details = { file: stale.path, hint: 'Nothing was written. Run the command again.' };
      throw new TfxError('file-changed', 'This file changed while tfx was working.', details);
    }
    const backup = newBackup(context, contents);
    await saveBackup(backup, 'pending');
    await uninterrupted(() => {
      try {
        replaceFiles(backup.files);
        moveBackup(backup, 'pending', 'applied');
      } catch (error) {
        rollBack(backup);
        throw error;
      }
    });
    return backupPath(backup, 'applied');
  });
}
