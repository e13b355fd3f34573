// The parser gives values without their positions. These functions find positions in text that it has accepted.
import type { Code } from '../../codes.js';
import { parse, TomlError } from 'smol-toml';
import { TfxError } from '../../errors.js';
import { syntaxHint, withoutLoneCr } from '../../base/text.js';

export type Table = Record<string, unknown>;

/** A table's header, or a key with its value, or a line with neither. With its comment and line end. */
export interface Statement {
  start: number;
  end: number;
  /** The keys from the top of the file down to it. */
  path: string[];
}

const STRING = /"""(?:\\[^]|[^\\])*?"{3,5}|'{3}[^]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'/;
const TOKEN = new RegExp(`${STRING.source}|#[^\\n]*|[[\\]{}\\n]`, 'g');

/** Throws an error with `code` that names the line. */
export function readToml(text: string, file: string, code: Code): Table {
  try {
    return parse(withoutLoneCr(text), { maxDepth: 32 });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const details = { file, line: error.line, hint: syntaxHint(text, error.line) };
    throw new TfxError(code, `${error.message.split('\n', 1)[0]}.`, details);
  }
}

export function isTable(value: unknown): value is Table {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * Where the string that `select` picks stands, inside its quotes. Each string with that value is replaced by its
 * own position, and the parser says which of them `select` meant.
 */
export function locateString(
  text: string,
  value: string,
  select: (table: Table) => unknown,
): { start: number; end: number } | undefined {
  const marked = withoutLoneCr(text).replace(TOKEN, (token: string, offset: number) => {
    const isLikely = /^["']/.test(token) && (token.includes(value) || token.includes('\\'));
    if (!isLikely || parse(`value = ${token}`).value !== value) return token;
    const quotes = /^("""|''')/.test(token) ? 3 : 1;
    return `"${offset + quotes} ${offset + token.length - quotes}"`;
  });
  const [, start, end] = /^(\d+) (\d+)$/.exec(String(select(parse(marked)))) ?? [];
  return end ? { start: Number(start), end: Number(end) } : undefined;
}

/** The keys that lead into a table for as long as there is only one. */
function onlyKeys(table: unknown): string[] {
  const keys: string[] = [];
  for (let value = table; isTable(value) && Object.keys(value).length === 1; value = value[keys.at(-1)!])
    keys.push(Object.keys(value)[0]!);
  return keys;
}

export function statementsOf(original: string): Statement[] {
  const text = withoutLoneCr(original);
  const statements: Statement[] = [];
  let [start, depth] = [0, 0];
  let header: string[] = [];
  for (const { 0: token, index } of `${text}\n`.matchAll(TOKEN)) {
    if (token === '[' || token === '{') depth++;
    else if (token === ']' || token === '}') depth--;
    if (token !== '\n' || depth > 0) continue;
    const source = text.slice(start, index + 1);
    const keys = source.trim() ? onlyKeys(parse(source)).slice(0, 8) : [];
    const isHeader = source.trimStart().startsWith('[');
    if (isHeader) header = keys;
    statements.push({ start, end: start + source.length, path: isHeader ? keys : [...header, ...keys] });
    start = index + 1;
  }
  return statements;
}
