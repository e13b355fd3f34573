import { displayPath } from '../../base/reporter.js';
import { printable } from '../../base/text.js';
import { migrate } from '../../migrate/migrate.js';
import type { MigrationResult, ProviderChange, RootResult } from '../../migrate/migrate.js';
import { editsState } from '../../migrate/next-steps.js';
import type { Engine } from '../../tools/index.js';
import type { Spec } from '../../version/spec.js';
import { groupRows } from './grouped-findings.js';
import { refuseSystem, reportMove } from './run-move.js';
import type { MoveFlags, Printer } from './run-move.js';
import { table } from './table.js';

export interface MigrationFlags extends MoveFlags {
  platform?: string[];
  offline?: boolean;
  keepHashes?: boolean;
  lockOnly?: boolean;
}

interface Request extends MigrationFlags {
  engine: Engine;
  spec?: Spec;
}

function providerRow({ from, version, action, hashes }: ProviderChange): string[] {
  const note = { moved: 'moved', copied: 'copied', merged: 'merged with its twin', kept: 'left on its host' }[
    action
  ];
  return [`  ${from.slice(from.indexOf('/') + 1)}`, version, `${note}, hashes ${hashes}`];
}

function rootTable(roots: RootResult[], engine: Engine, cwd: string): string[] {
  const row = ({ root, version = '-', providers, status }: RootResult): string[] => [
    printable(displayPath(root, cwd)),
    version,
    String(providers.filter(({ action }) => action !== 'kept').length),
    status,
  ];
  return table([
    ['ROOT', engine.title.toUpperCase(), 'PROVIDERS MOVED', 'STATUS'],
    ...groupRows(roots.map(row)),
  ]);
}

function stepLines(script: string[], dryRun: boolean): string[] {
  if (script.length === 0) return [];
  const notes = script.some(editsState)
    ? [
        ...(dryRun ? ['Afterwards:'] : []),
        'The state still names the old registry. Where the backend is initialised, run these in order,',
        'and before `init`, repeat the `state` part in each workspace:',
      ]
    : [dryRun ? 'Afterwards, run:' : 'Next, run:'];
  return [...notes, ...script.map((line) => `  ${printable(line)}`)];
}

function describeMigration(
  { ok, changed, roots, edits, script }: MigrationResult,
  request: Request,
  cwd: string,
): string[][] {
  const { engine, recursive, dryRun = false, lockOnly } = request;
  if (recursive) return [stepLines(script, dryRun), rootTable(roots, engine, cwd)];
  if (!ok) return [];
  const { version, providers } = roots[0]!;
  const target = lockOnly ? engine.title : `${engine.title} ${version}`;
  if (!changed) return [[`Nothing to change for ${target}.`]];
  const files = printable(edits.map(({ path }) => displayPath(path, cwd)).join(', '));
  const headline = `${dryRun ? 'Would migrate' : 'Migrated'} to ${target}: ${files}`;
  return [[headline, ...table(providers.map(providerRow))], stepLines(script, dryRun)];
}

/** Migrates the working directory and reports on it. Returns the exit status. */
export async function runMigration(printer: Printer, request: Request): Promise<number> {
  const { cwd } = printer.context;
  refuseSystem(request.spec, 'migrate');
  const result = await migrate(printer.context, { ...request, directory: cwd, platforms: request.platform });
  const sections = (): string[][] => describeMigration(result, request, cwd);
  return reportMove(printer, request, {
    command: 'migrate',
    result,
    data: { engine: result.engine },
    sections,
  });
}
