// Most of a module is blocks that have no bearing on its version. One regular expression steps over those,
// which spares a cold shim most of the lexing. `npm run bench` shows what that saves.

const MAX_DEPTH = 16;
const STRING = String.raw`"(?:[^"\\$%\r\n]|\\[^\r\n]|[$%](?![{$%])|\$\{[^"{}#/<\\\r\n]*\}){0,2000}"`;
// It stops at a brace, and at whatever needs the lexer: a heredoc, a block comment, or a string inside a string.
const PLAIN_RUN = new RegExp(
  String.raw`(?:[^"#/<{}\\]+|${STRING}|(?:#|//)[^\r\n]*|/(?!\*)|<(?!<)){0,2000}`,
  'y',
);

/** Scans from just inside a block. `offset` is that of its closing brace, or of where the scan gave up. */
export function scanPlainBlock(text: string, start: number): { offset: number; isClosed: boolean } {
  let offset = start;
  for (let depth = 1; depth < MAX_DEPTH; offset++) {
    PLAIN_RUN.lastIndex = offset;
    PLAIN_RUN.test(text);
    offset = PLAIN_RUN.lastIndex;
    if (text[offset] === '{') depth++;
    else if (text[offset] !== '}') break;
    else if (--depth === 0) return { offset, isClosed: true };
  }
  return { offset, isClosed: false };
}
