// The language's functions that versions and paths are usually made with.
import { posix } from 'node:path';
import { asMembers, asText, joinText } from './evaluate.js';
import type { Value } from './evaluate.js';

export type HclFunction = (args: Value[], depth: number) => Value | undefined;

/** For a function that takes at least `count` arguments, all of them text. */
export function onText(count: number, apply: (...texts: string[]) => Value | undefined): HclFunction {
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

export const PURE_FUNCTIONS: Record<string, HclFunction> = {
  try: ([first]) => first,
  coalesce: (args) => args.find((arg) => arg !== null && arg !== ''),
  lookup: ([object, key], depth) => asMembers(object)?.get(asText(key) ?? '', depth),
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
  trimspace: onText(1, (text) => text.trim()),
  trimprefix: onText(2, (text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimsuffix: onText(2, (text, suffix) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  dirname: onText(1, (path) => cleanPath(path.slice(0, path.lastIndexOf('/') + 1))),
  basename: onText(1, (path) => posix.basename(path) || (path ? '/' : '.')),
  abspath: onText(1, (path) => (posix.isAbsolute(path) ? cleanPath(path) : undefined)),
};
