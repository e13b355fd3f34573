import { isUtf8 } from 'node:buffer';
import { distance } from 'fastest-levenshtein';
import { TfxError } from '../errors.js';

export type TextEncoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** Text, with what is needed to save it the same way again. */
export interface DecodedText {
  /** Without the byte order mark. Line ends are as they were. */
  text: string;
  encoding: TextEncoding;
  bom: boolean;
}

const BYTE_ORDER_MARKS: Record<string, TextEncoding> = {
  efbbbf: 'utf-8',
  fffe: 'utf-16le',
  feff: 'utf-16be',
};

/** A byte order mark decides the encoding. Without one, it is UTF-8. */
export function decodeText(bytes: Buffer): DecodedText {
  const start = bytes.toString('hex', 0, 3);
  const marked = BYTE_ORDER_MARKS[start] ?? BYTE_ORDER_MARKS[start.slice(0, 4)];
  const encoding = marked ?? 'utf-8';
  return { text: new TextDecoder(encoding).decode(bytes), encoding, bom: marked !== undefined };
}

export function encodeText({ text, encoding, bom }: DecodedText): Buffer {
  const bytes = Buffer.from(bom ? `\uFEFF${text}` : text, encoding === 'utf-16be' ? 'utf-16le' : encoding);
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

/** The text of a file that a person saved. Throws when it is not text. */
export function textOf(bytes: Buffer, file: string): string {
  const { text } = decodeText(bytes);
  if (!text.includes('\0')) return text;
  throw new TfxError('not-text', 'The file holds NUL characters, as UTF-16 without a byte order mark does.', {
    file,
    line: lineFinder(text)(text.indexOf('\0')),
    hint: 'Save it as UTF-8.',
  });
}

export interface EditableText {
  text: string;
  /** Saves a changed text the way the file was saved. */
  encode: (text: string) => Buffer;
}

/** Text that turns back into the same bytes, so that an edit changes nothing else. */
export function editableText(bytes: Buffer): EditableText {
  const decoded = decodeText(bytes);
  if (decoded.encoding !== 'utf-8' || isUtf8(bytes)) {
    return { text: decoded.text, encode: (text) => encodeText({ ...decoded, text }) };
  }
  // Decoding would lose a comment in some other code page. Latin-1 has one character for each byte.
  const mark = encodeText({ ...decoded, text: '' });
  return {
    text: bytes.toString('latin1', mark.length),
    encode: (text) => Buffer.concat([mark, Buffer.from(text, 'latin1')]),
  };
}

export function lineEndOf(text: string): string {
  return /\r\n|\n|\r/.exec(text)?.[0] ?? '\n';
}

/** For parsers that take no lone CR for a line end. The length stays, so offsets into `text` still hold. */
export function withoutLoneCr(text: string): string {
  return text.replace(/\r(?!\n)/g, '\n');
}

/** Returns a function from an offset in `text` to its line, counted from 1. */
export function lineFinder(text: string): (offset: number) => number {
  let starts: number[] | undefined;
  return (offset) => {
    starts ??= [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
    let [low, high] = [0, starts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (starts[middle]! <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}

/** What to do about a syntax error. Text pasted from a web page looks right, so its faults are named. */
export function syntaxHint(text: string, line: number): string {
  const pasted = /[\u00A0\u200B\u2018\u2019\u201C\u201D]|^```/.test(text.split(/\r\n?|\n/)[line - 1] ?? '');
  return pasted
    ? 'Retype the line: it holds a special space, a curly quote or a Markdown fence.'
    : 'Correct the file.';
}

/** Shows text from a project's files without letting it drive the terminal or a CI runner. Keeps newlines and tabs. */
export function printable(text: string): string {
  // Most text is plain, and Unicode classes take a millisecond to compile.
  if (!/[^ -~]|##|::/.test(text)) return text;
  return (
    text
      .replace(/[^\P{Cc}\n\t]/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`)
      .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
      // Runners obey ##vso[...] and ##[...] anywhere in a line, and ::command:: at its start.
      .replace(/##(?=\w*\[)/g, '# #')
      .replace(/^([^\S\n]*):(?=:)/gm, '$1: ')
  );
}

/** A user's value in a message: quoted, on one line, and short. */
export function quoted(value: string): string {
  return JSON.stringify(value.length > 80 ? `${value.slice(0, 77)}...` : value);
}

/** ` Did you mean "x"?` for the nearest of `known`, or nothing when none is near. */
export function didYouMean(typed: string, known: readonly string[]): string {
  const word = typed.slice(0, 100).toLowerCase();
  const score = (name: string): number =>
    // "minimum" for "min" is as likely a slip as a swapped letter.
    word.length > 2 && (word.startsWith(name) || name.startsWith(word)) ? 2 : distance(word, name);
  const [nearest] = known.toSorted((a, b) => score(a) - score(b));
  const isNear = nearest !== undefined && score(nearest) <= Math.max(2, word.length / 3);
  return isNear ? ` Did you mean "${nearest}"?` : '';
}
