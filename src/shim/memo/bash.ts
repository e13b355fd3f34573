// Writing bash for a memo. Parsing is about half of a warm call's cost, so everything here is kept short.
import { directoriesUpFrom } from '../../base/directories.js';
import { shellQuote } from '../../base/shell-quote.js';

// Bash parses a long condition recursively.
const TESTS_PER_COMMAND = 200;

/** One bash word in plain ASCII, so that it reads the same in every locale. Text is taken as UTF-8. */
export function bashQuote(value: string | Buffer): string {
  const bytes = (typeof value === 'string' ? Buffer.from(value) : value).toString('latin1');
  if (/^[ -~\n\t]*$/.test(bytes)) return shellQuote(bytes);
  const escape = (char: string): string => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return `$'${bytes.replace(/[^ -~]|['\\]/g, escape)}'`;
}

/** Gives each path as a word, relative where that is shorter. It holds only while `cwd` has no link in it. */
export function pathWords(cwd: string): (path: string) => string {
  const prefixes = directoriesUpFrom(cwd).map((directory) => `${directory}/`);
  return (path) => {
    const steps = prefixes.findIndex((prefix) => path.startsWith(prefix));
    const near = steps < 0 ? path : ('../'.repeat(steps) || './') + path.slice(prefixes[steps]!.length);
    return bashQuote(near.length < path.length ? near : path);
  };
}

/** One command that succeeds if each of these tests of `[[` does. Those that start with `!` share it. */
export function allOf(tests: string[]): string {
  const commands = (group: string[], start: string, operator: string): string[] =>
    Array.from({ length: Math.ceil(group.length / TESTS_PER_COMMAND) }, (_, index) => {
      const part = group.slice(index * TESTS_PER_COMMAND, (index + 1) * TESTS_PER_COMMAND);
      return `${start} ${part.join(operator)} ]]`;
    });
  const positive = tests.filter((test) => !test.startsWith('! '));
  const negated = tests.filter((test) => test.startsWith('! ')).map((test) => test.slice(2));
  return [...commands(positive, '[[', ' && '), ...commands(negated, '! [[', ' || ')].join(' && ');
}

/** The name of the file that has this time, in milliseconds. */
export const timeFileName = (time: number): string => time.toString(36);
