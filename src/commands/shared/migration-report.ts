import type { MigrationResult, ProviderChange, RootResult } from '../../migrate/migrate.js';
import { displayPath } from '../../base/reporter.js';
import type { Colors } from '../../base/reporter.js';
import { printable } from '../../base/text.js';
import type { Engine } from '../../tools/index.js';
import { diffLines } from '../../project/journal/diff.js';
import { table } from './table.js';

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
  return table([['ROOT', engine.title.toUpperCase(), 'PROVIDERS MOVED', 'STATUS'], ...roots.map(row)]);
}

function stepLines(roots: RootResult[], dryRun: boolean): string[] {
  const commands = roots.flatMap((root) => root.commands);
  if (commands.length === 0) return [];
  const editsState = commands.some((command) => command.includes(' state replace-provider '));
  const notes = editsState
    ? [
        'The state still names the old registry. Where the backend is initialised, run these in order,',
        'and before `init`, repeat the `state` part in each workspace:',
      ]
    : [dryRun ? 'Afterwards, run:' : 'Next, run:'];
  return [
    ...(editsState && dryRun ? ['Afterwards:'] : []),
    ...notes,
    ...commands.flatMap((command) => command.split('\n')).map((line) => `  ${printable(line)}`),
  ];
}

export function describeMigration(
  { ok, changed, roots, edits }: MigrationResult,
  {
    engine,
    recursive,
    dryRun = false,
    lockOnly,
  }: { engine: Engine; recursive?: boolean; dryRun?: boolean; lockOnly?: boolean },
  { cwd, colors, diff }: { cwd: string; colors: Colors; diff?: string },
): string[] {
  const sections = [diff ? diffLines(diff, colors) : []];
  if (recursive) sections.push(stepLines(roots, dryRun), rootTable(roots, engine, cwd));
  else if (ok) {
    const { version, providers } = roots[0]!;
    const target = lockOnly ? engine.title : `${engine.title} ${version}`;
    if (!changed) return [`Nothing to change for ${target}.`];
    const files = printable(edits.map(({ path }) => displayPath(path, cwd)).join(', '));
    const headline = `${dryRun ? 'Would migrate' : 'Migrated'} to ${target}: ${files}`;
    sections.push([headline, ...table(providers.map(providerRow))], stepLines(roots, dryRun));
  }
  return sections
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}
