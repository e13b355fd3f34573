import { TfxError } from '../../errors.js';
import type { Context } from '../../base/context.js';
import { displayPath } from '../../base/reporter.js';
import { shellQuote } from '../../base/shell-quote.js';
import { backupPath, listBackups, saveBackup } from './backups.js';
import type { Backup, FileChange } from './backups.js';
import { deferringSignals } from './signals.js';
import { contentOf, exclusively, isSame, isWithin, moveBackup, recover, rollBack } from './transaction.js';

export interface UndoOptions {
  directory: string;
  /** Where the directory has no migration of its own, undo the last one of each directory below it. */
  recursive?: boolean;
  /** Overwrite later edits. */
  force?: boolean;
  dryRun?: boolean;
}

export interface UndoResult {
  roots: string[];
  /** From what each file held to what it holds now. */
  changes: FileChange[];
}

function backupsToUndo(context: Context, { directory, recursive }: UndoOptions): Backup[] {
  const all = listBackups(context, 'applied', directory);
  const own = all.find((backup) => backup.directory === directory);
  if (own) return [own];
  const isLast = (backup: Backup): boolean => all.find((it) => it.directory === backup.directory) === backup;
  const below = all.filter((backup) => isWithin(backup.directory, directory) && isLast(backup));
  if (recursive && below.length > 0) return below;
  const above = all.find(({ roots }) => roots.includes(directory));
  const hint = above
    ? `It was migrated together with other roots: \`tfx -C ${shellQuote(above.directory)} migrate --undo\` undoes them all.`
    : below.length > 0
      ? 'Add -r to undo the migrations of the directories below it.'
      : 'Backups stay on the machine that made them. Elsewhere, restore the files from version control.';
  throw new TfxError('nothing-to-undo', 'There is no migration to undo in this directory.', { hint });
}

/** Sets each file's `after` to what it holds when its turn comes. Returns the files where that is a later edit. */
function catchUp(backups: Backup[]): string[] {
  const restored = new Map<string, Buffer | undefined>();
  return backups.flatMap(({ files }) =>
    files.flatMap((file) => {
      const current = restored.has(file.path) ? restored.get(file.path) : contentOf(file.path);
      restored.set(file.path, file.before);
      const isEdited = !isSame(current, file.after) && !isSame(current, file.before);
      file.after = current;
      return isEdited ? file.path : [];
    }),
  );
}

function resultOf(backups: Backup[]): UndoResult {
  const files = backups
    .flatMap((backup) => backup.files)
    .filter(({ before, after }) => !isSame(before, after));
  const changes = files.map(({ path, before, after }) => ({ path, before: after, after: before }));
  return { roots: backups.flatMap(({ roots }) => roots), changes };
}

async function undoApplied(context: Context, options: UndoOptions): Promise<UndoResult> {
  const backups = backupsToUndo(context, options);
  const edited = catchUp(backups);
  if (edited.length > 0 && !options.force) {
    const names = edited.map((path) => `\n    ${displayPath(path, context.cwd)}`).join('');
    throw new TfxError(
      'edited-since',
      `These files were edited after the migration, so nothing was restored:${names}`,
      {
        hint: '--force overwrites the edits; with --dry-run it shows them.',
      },
    );
  }
  if (options.dryRun) return resultOf(backups);
  for (const backup of backups) {
    await saveBackup(backup, 'applied');
    if (!backup.files.some(({ path }) => edited.includes(path))) continue;
    await saveBackup(backup, 'undone');
    context.report.notice(`The overwritten edits are kept in ${backupPath(backup, 'undone')}.`);
  }
  await deferringSignals(() => {
    // Once it is pending, the next run finishes the job if this one cannot.
    for (const backup of backups) moveBackup(backup, 'applied', 'pending');
    backups.forEach(rollBack);
  });
  return resultOf(backups);
}

/** Restores the files of the last migration that was run in a directory. */
export async function undoMigration(context: Context, options: UndoOptions): Promise<UndoResult> {
  const interrupted = await recover(context, options.directory, options.dryRun);
  if (interrupted.length > 0) return resultOf(interrupted);
  return options.dryRun
    ? undoApplied(context, options)
    : exclusively(context, () => undoApplied(context, options));
}
