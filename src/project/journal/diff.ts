import { relative, sep } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import type { Colors } from '../../base/reporter.js';
import { decodeText, printable } from '../../base/text.js';
import type { FileChange } from './backups.js';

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

export function diffLines(diff: string, colors: Colors): string[] {
  const paint = (line: string): string =>
    line.startsWith('+') ? colors.green(line) : line.startsWith('-') ? colors.red(line) : line;
  // A CRLF file's line ends are part of the patch.
  return diff
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => paint(line.replace(/[^]*?(?=\r?$)/, printable)));
}
