// The language's functions that versions and paths are usually made with.
import { posix } from 'node:path';
import { asMembers, asText, joinText, MAX_TEXT_LENGTH } from './evaluate.js';
import type { FAILS, Members, Value } from './evaluate.js';

type Result = Value | typeof FAILS | undefined;
export type HclFunction = (args: Value[], depth: number) => Result;

const MAX_LAYERS = 256;

/** For a function that takes at least `count` arguments, all of them text. */
export function onText(count: number, apply: (...texts: string[]) => Result): HclFunction {
  return (args) => {
    const texts = args.flatMap((arg) => asText(arg) ?? []);
    return texts.length === args.length && args.length >= count ? apply(...texts) : undefined;
  };
}

function chomp(text: string): string {
  let end = text.length;
  while (text[end - 1] === '\n' || text[end - 1] === '\r') end--;
  return text.slice(0, end);
}

/** Only with the verbs `%s` and `%v`. */
function format(pattern: string, ...values: string[]): string | undefined {
  const pieces = pattern.split(/%[sv]/);
  if (pieces.length !== values.length + 1 || pieces.some((piece) => piece.includes('%'))) return undefined;
  return joinText(pieces.flatMap((piece, index) => [piece, values[index] ?? '']));
}

/** As Go's `path.Clean`. */
function cleanPath(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, '');
}

function trim(text: string, cutset: string): string {
  const characters = [...text];
  const stays = (character: string): boolean => !cutset.includes(character);
  return characters.slice(characters.findIndex(stays), characters.findLastIndex(stays) + 1).join('');
}

/** A member comes from the last layer that has it. */
class Merged implements Members {
  constructor(readonly layers: Members[]) {}

  get(name: string, depth?: number): Value | undefined {
    return this.layers.findLast((layer) => layer.has!(name))?.get(name, depth);
  }

  has(name: string): boolean {
    return this.layers.some((layer) => layer.has!(name));
  }
}

function merge(args: Value[]): Members | undefined {
  const layers = args.flatMap((arg) => (arg instanceof Merged ? arg.layers : asMembers(arg)));
  const isKnown = layers.length <= MAX_LAYERS && layers.every((layer) => layer?.has);
  return isKnown ? new Merged(layers as Members[]) : undefined;
}

function lookup([collection, key, fallback]: Value[], depth: number): Value | undefined {
  const [object, name] = [asMembers(collection), asText(key)];
  if (name === undefined) return undefined;
  return object?.has?.(name) === false ? fallback : object?.get(name, depth);
}

function jsondecode(text: string): Value | undefined {
  try {
    return JSON.parse(text, (_, value: Value) =>
      asMembers(value) ? new Map(Object.entries(value!)) : value,
    ) as Value;
  } catch {
    return undefined;
  }
}

function jsonencode([whole]: Value[]): string | undefined {
  let room = MAX_TEXT_LENGTH;
  try {
    return JSON.stringify(whole, (key, value: Value | undefined) => {
      room -= key.length + (asText(value)?.length ?? 0) + 1;
      if (value instanceof Map && room > 0)
        return Object.fromEntries([...value].sort(([a], [b]) => (a < b ? -1 : 1))) as object;
      if (value === undefined || asMembers(value) || room <= 0) throw new RangeError();
      return value;
    }).replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  } catch {
    return undefined;
  }
}

/** Only with ASCII, and counted from the start. */
function substr([text, offset, length]: Value[]): string | undefined {
  const isPlain = typeof text === 'string' && /^[ -~]*$/.test(text);
  if (!isPlain || typeof offset !== 'number' || typeof length !== 'number' || offset < 0) return undefined;
  return text.slice(offset, length < 0 ? undefined : offset + length);
}

export const PURE_FUNCTIONS: Record<string, HclFunction> = {
  coalesce: (args) => args.find((arg) => arg !== null && arg !== ''),
  lookup,
  merge,
  jsondecode: onText(1, jsondecode),
  jsonencode,
  slice: ([list, from, to]) =>
    Array.isArray(list) && typeof from === 'number' && typeof to === 'number'
      ? list.slice(from, to)
      : undefined,
  contains: ([list, item]) =>
    Array.isArray(list) && asText(item) !== undefined ? list.includes(item!) : undefined,
  substr,
  startswith: onText(2, (text, prefix) => text.startsWith(prefix)),
  endswith: onText(2, (text, suffix) => text.endsWith(suffix)),
  length: ([list]) => (Array.isArray(list) ? list.length : undefined),
  reverse: ([list]) => (Array.isArray(list) ? list.toReversed() : undefined),
  element: ([list, index]) =>
    Array.isArray(list) && typeof index === 'number' ? list[index % list.length] : undefined,
  join: ([separator, list]) =>
    typeof separator === 'string' && Array.isArray(list) ? joinText(list, separator) : undefined,
  split: onText(2, (separator, text) => text.split(separator)),
  // Between slashes stands a regular expression, in Go's syntax.
  replace: onText(3, (text, old, replacement) =>
    old === '' || /^\/.*\/$/s.test(old) ? undefined : joinText(text.split(old), replacement),
  ),
  format: onText(1, format),
  tostring: onText(1, (text) => text),
  lower: onText(1, (text) => text.toLowerCase()),
  upper: onText(1, (text) => text.toUpperCase()),
  chomp: onText(1, chomp),
  trim: onText(2, trim),
  trimspace: onText(1, (text) => text.trim()),
  trimprefix: onText(2, (text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimsuffix: onText(2, (text, suffix) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  dirname: onText(1, (path) => cleanPath(path.slice(0, path.lastIndexOf('/') + 1))),
  basename: onText(1, (path) => posix.basename(path) || (path ? '/' : '.')),
  abspath: onText(1, (path) => (posix.isAbsolute(path) ? cleanPath(path) : undefined)),
};
