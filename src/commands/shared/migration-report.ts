import { relative, sep } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import type { FileChange } from '../../project/journal/backups.js';
import type { MigrationResult, ProviderChange, RootResult } from '../../migrate/migrate.js';
import { displayPath } from '../../base/reporter.js';
import type { Colors } from '../../base/reporter.js';
import { decodeText, printable } from '../../base/text.js';
import type { Engine } from '../../tools/index.js';
import { table } from './table.js';

/** Past this many changed lines, the shortest diff takes too long to find. */
const MAX_EDIT_LENGTH = 3000;

function patchOf({ path, before, after }: FileChange, cwd: string): string {
  const name = relative(cwd, path).replaceAll(sep, '/');
  const [from, to] = [before ? `a/${name}` : '/dev/null', after ? `b/${name}` : '/dev/null'];
  const [old = '', fresh = ''] = [before, after].map((bytes) => bytes && decodeText(bytes).text);
  const patch = createTwoFilesPatch(from, to, old, fresh, undefined, undefined, {
    context: 3,
    maxEditLength: MAX_EDIT_LENGTH,
  });
  return patch?.slice(patch.indexOf('---')) ?? `Files ${from} and ${to} differ in too many lines to show\n`;
}

/** In the unified format. */
export function diffOf(changes: readonly FileChange[], cwd: string): string {
  return changes.map((change) => patchOf(change, cwd)).join('');
}

function colored(diff: string, colors: Colors): string[] {
  const paint = (line: string): string =>
    line.startsWith('+') ? colors.green(line) : line.startsWith('-') ? colors.red(line) : line;
  // A CRLF file's line ends are part of the patch.
  return diff
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => paint(line.replace(/[^]*?(?=\r?$)/, printable)));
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
  const sections = [diff ? colored(diff, colors) : []];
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
