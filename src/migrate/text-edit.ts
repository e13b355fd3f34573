import type { Span } from '../hcl/syntax.js';
import { decodeText, encodeText } from '../system/text.js';

export interface Replacement extends Span {
  text: string;
}

export interface EditableText {
  text: string;
  /** Saves a changed text the way the file was saved. */
  encode: (text: string) => Buffer;
}

const UTF8_BOM_BYTES = 3;

/** The engines allow any bytes in a comment. A file that is not valid UTF-8 is taken byte by byte, to keep them. */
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

/** The spans must not overlap. */
export function replaceSpans(text: string, replacements: readonly Replacement[]): string {
  let result = '';
  let done = 0;
  for (const { start, end, text: replacement } of replacements.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(done, start) + replacement;
    done = end;
  }
  return result + text.slice(done);
}

/** The spans are offsets into what `decodeText` gives, and start and end with an ASCII character. */
export function replaceInFile(bytes: Buffer, replacements: readonly Replacement[]): Buffer {
  const scanned = decodeText(bytes).text;
  const { text, encode } = editableText(bytes);
  // However the other bytes are read, the ASCII characters come in the same order.
  const translate = (offset: number): number => {
    let position = -1;
    for (let index = 0; index <= offset; index++) {
      if (scanned.charCodeAt(index) >= 128) continue;
      do position++;
      while (text.charCodeAt(position) >= 128);
    }
    return position;
  };
  const moved = (it: Replacement): Replacement => ({
    ...it,
    start: translate(it.start),
    end: translate(it.end - 1) + 1,
  });
  return encode(replaceSpans(text, text === scanned ? replacements : replacements.map(moved)));
}
