import type { Span } from './syntax.js';
import { decodeText, editableText } from '../base/text.js';

export interface Replacement extends Span {
  text: string;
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
