import type { Span } from '../../hcl/syntax.js';
import { coversVersion } from '../../version/spec.js';
import type { Spec } from '../../version/spec.js';
import { parseVersion } from '../../version/version.js';
import { miseToml, namesTool, tomlValue, toolKey } from './formats.js';
import type { PinFormat } from './formats.js';
import { isTable, readToml, statementsOf } from './toml.js';
import type { Table } from './toml.js';
import type { Tool } from '../../tools/index.js';

/** Reads the entry of `mise.lock` that answers `request`. As in mise, one that does not is stale, and ignored. */
export function miseLock(request: Spec): PinFormat {
  return {
    ...miseToml,
    read(text, tool, file) {
      const table = readToml(text, file, 'invalid-pin');
      const name = toolKey(table.tools, tool);
      if (name === undefined) return [];
      const versionsIn = ({ tools }: Table): unknown[] =>
        [(tools as Table)[name]].flat().map((entry) => (isTable(entry) ? entry.version : entry));
      const versions = versionsIn(table).map((each) => (typeof each === 'string' ? each : ''));
      const index = versions
        .map(parseVersion)
        .findIndex((version) => version && coversVersion(request, version));
      return index < 0 ? [] : [tomlValue(text, versions[index]!, (marked) => versionsIn(marked)[index])];
    },
  };
}

/**
 * The addresses and checksums of the entry whose version stands at `offset`. Under another version they would
 * make mise install the old one; without them it looks the new ones up.
 */
export function downloadSpans(text: string, tool: Tool, offset: number): Span[] {
  const statements = statementsOf(text);
  const entries = statements.filter(({ start, end }) => text.slice(start, end).trimStart().startsWith('[['));
  const from = entries.findLast(({ start }) => start <= offset)?.start ?? 0;
  const to = entries.find(({ start }) => start > offset)?.start ?? text.length;
  return statements.filter(
    ({ start, path: [top, name, key = ''] }) =>
      start >= from &&
      start < to &&
      top === 'tools' &&
      namesTool(name, tool) &&
      /^(platforms|checksums|assets)\b/.test(key),
  );
}
