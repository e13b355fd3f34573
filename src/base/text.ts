export type TextEncoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** A file's text, with what is needed to save it the same way again. */
export interface DecodedText {
  /** Without the byte order mark. Line ends are as they were. */
  text: string;
  encoding: TextEncoding;
  bom: boolean;
}

function detectEncoding([first, second]: Buffer): TextEncoding {
  // Without a mark, UTF-16 shows in the zero half of its first ASCII character.
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be';
  return 'utf-8';
}

export function decodeText(bytes: Buffer): DecodedText {
  const encoding = detectEncoding(bytes);
  let text: string;
  if (encoding === 'utf-8') text = bytes.toString('utf8');
  else {
    const pairs = Buffer.from(bytes.subarray(0, bytes.length & ~1));
    text = (encoding === 'utf-16be' ? pairs.swap16() : pairs).toString('utf16le');
  }
  const bom = text.startsWith('\uFEFF');
  return { text: bom ? text.slice(1) : text, encoding, bom };
}

export function encodeText({ text, encoding, bom }: DecodedText): Buffer {
  const bytes = Buffer.from(bom ? `\uFEFF${text}` : text, encoding === 'utf-16be' ? 'utf-16le' : encoding);
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}

export interface EditableText {
  text: string;
  /** Saves a changed text the way the file was saved. */
  encode: (text: string) => Buffer;
}

const UTF8_BOM_BYTES = 3;

/** A comment may be in any code page. A file that is not valid UTF-8 is taken byte by byte, to keep them. */
export function editableText(bytes: Buffer): EditableText {
  const decoded = decodeText(bytes);
  if (decoded.encoding !== 'utf-8' || encodeText(decoded).equals(bytes)) {
    return { text: decoded.text, encode: (text) => encodeText({ ...decoded, text }) };
  }
  const mark = bytes.subarray(0, decoded.bom ? UTF8_BOM_BYTES : 0);
  return {
    text: bytes.toString('latin1', mark.length),
    encode: (text) => Buffer.concat([mark, Buffer.from(text, 'latin1')]),
  };
}

export function lineEndOf(text: string): string {
  return /\r\n|\n|\r/.exec(text)?.[0] ?? '\n';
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
