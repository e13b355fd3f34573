import type { Mention, SyntaxProblem } from './syntax.js';

/** Any other token is its own symbol, such as `{` or `==`. */
export type Token =
  | 'name'
  | 'number'
  | 'newline'
  | 'end'
  | 'open-string'
  | 'text'
  | 'escape'
  | 'close-string'
  | 'open-interpolation'
  | 'open-directive'
  | 'close-interpolation'
  | (string & {});

type Frame =
  | { mode: 'code'; braces: number }
  | { mode: 'quoted' }
  /** Without a marker it runs to the end of the text. */
  | { mode: 'heredoc'; marker?: string };

// Each repeats only single characters, so none can backtrack far.
const BLANKS = /[ \t\f\uFEFF]*/y;
const REST_OF_LINE = /[^\r\n]*/y;
const LINE_END = /\r\n?|\n/y;
const NAME = /[A-Za-z_\u00AA-\uFFFC][\w\u00AA-\uFFFC-]*/y;
const NUMBER = /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const HEREDOC = /<<-?([\w\u00AA-\uFFFC][\w\u00AA-\uFFFC.-]*)[ \t]*(?:\r\n?|\n)/y;
// Terraform 0.6 escaped the quotes inside an interpolation.
const SYMBOL = /[=!<>]=|=>|&&|\|\||::|\.\.\.|\\"|[^]/y;
const QUOTED_TEXT = /[^"\\$%\r\n]+|[$%]/y;
const HEREDOC_TEXT = /[^$%\r\n]+|\r\n|[^]/y;
const QUOTED_ESCAPE = /\$\$\{|%%\{|\\(?:u[\dA-Fa-f]{4}|U[\dA-Fa-f]{8}|[^\r\n])?/y;
const HEREDOC_ESCAPE = /\$\$\{|%%\{/y;
const OPEN_SEQUENCE = /[$%]\{~?/y;
const CLOSE_SEQUENCE = /~?\}/y;
const AFTER_MARKER = /[ \t]*(?=[\r\n]|$)/y;

/** Steps through HCL one token at a time, skipping comments. It never fails and never recurses. */
export class Lexer {
  token: Token = 'newline';
  start: number;
  end: number;
  /** Where the token before this one ended. */
  previousEnd: number;
  problem: SyntaxProblem | undefined;
  /** How far a look ahead has got. */
  scannedTo = 0;
  private readonly frames: Frame[];

  constructor(
    readonly text: string,
    offset = 0,
    as: 'code' | 'template' = 'code',
  ) {
    this.start = this.end = this.previousEnd = offset;
    this.frames = [as === 'code' ? { mode: 'code', braces: 0 } : { mode: 'heredoc' }];
    this.next();
  }

  get source(): string {
    return this.text.slice(this.start, this.end);
  }

  /** How many strings and interpolations are open. */
  get level(): number {
    return this.frames.length;
  }

  is(token: Token): boolean {
    return this.token === token;
  }

  next(): void {
    this.start = this.previousEnd = this.end;
    const frame = this.frames[this.frames.length - 1]!;
    if (frame.mode === 'code') this.token = this.readCode(frame);
    else this.token = frame.mode === 'quoted' ? this.readQuoted() : this.readHeredoc(frame.marker);
  }

  /** Moves past the current token if it is this one. */
  accept(token: Token): boolean {
    if (this.token !== token) return false;
    this.next();
    return true;
  }

  /** Goes on from `offset`. What is skipped must not leave a string or a comment open. */
  skipTo(offset: number): void {
    this.end = offset;
    this.next();
  }

  skipNewlines(): void {
    while (this.token === 'newline') this.next();
  }

  complain(message: string, offset = this.start): void {
    this.problem ??= { message, offset };
  }

  private take(pattern: RegExp): boolean {
    pattern.lastIndex = this.end;
    if (!pattern.test(this.text)) return false;
    this.end = pattern.lastIndex;
    return true;
  }

  private skipComments(): void {
    for (const { text } = this; this.take(BLANKS);) {
      if (text[this.end] === '#' || text.startsWith('//', this.end)) this.take(REST_OF_LINE);
      else if (text.startsWith('/*', this.end)) {
        const close = text.indexOf('*/', this.end + 2);
        if (close < 0) this.complain('a comment is never closed', this.end);
        this.end = close < 0 ? text.length : close + 2;
      } else return;
    }
  }

  private readCode(frame: { braces: number }): Token {
    this.skipComments();
    this.start = this.end;
    const char = this.text[this.end];
    if (char === undefined) return 'end';
    if (this.take(NAME)) return 'name';
    if (this.take(LINE_END)) return 'newline';
    if (char === '"') return this.open({ mode: 'quoted' }, this.end + 1);
    if (char === '<') {
      HEREDOC.lastIndex = this.end;
      const marker = HEREDOC.exec(this.text)?.[1];
      if (marker) return this.open({ mode: 'heredoc', marker }, HEREDOC.lastIndex);
    }
    if (frame.braces === 0 && this.frames.length > 1 && this.take(CLOSE_SEQUENCE)) {
      this.frames.pop();
      return 'close-interpolation';
    }
    if (char >= '0' && char <= '9' && this.take(NUMBER)) return 'number';
    if (char === '{') frame.braces++;
    else if (char === '}') frame.braces--;
    this.take(SYMBOL);
    return this.source;
  }

  private open(frame: Frame, end: number): Token {
    this.frames.push(frame);
    this.end = end;
    return 'open-string';
  }

  private readSequence(): Token | undefined {
    if (!this.take(OPEN_SEQUENCE)) return undefined;
    this.frames.push({ mode: 'code', braces: 0 });
    return this.text[this.start] === '$' ? 'open-interpolation' : 'open-directive';
  }

  private readQuoted(): Token {
    if (this.text[this.end] === '"') this.end++;
    else {
      const special = this.take(QUOTED_ESCAPE) ? 'escape' : this.readSequence();
      if (special) return special;
      if (this.take(QUOTED_TEXT)) return 'text';
      // Ending it with its line keeps the rest of the file readable.
      this.complain('a string is never closed');
    }
    this.frames.pop();
    return 'close-string';
  }

  private takeMarker(marker: string): boolean {
    const before = this.text[this.end - 1];
    if (before !== '\n' && before !== '\r') return false;
    this.take(BLANKS);
    if (this.text.startsWith(marker, this.end)) {
      this.end += marker.length;
      if (this.take(AFTER_MARKER)) return true;
    }
    this.end = this.start;
    return false;
  }

  private readHeredoc(marker: string | undefined): Token {
    if (marker === undefined || !this.takeMarker(marker)) {
      const special = this.take(HEREDOC_ESCAPE) ? 'escape' : this.readSequence();
      if (special) return special;
      if (this.take(HEREDOC_TEXT)) return 'text';
      if (marker === undefined) return 'end';
      this.complain('a heredoc is never closed');
    }
    this.frames.pop();
    return 'close-string';
  }
}

/** Works on tokens, so it also sees into what the expression parser leaves unknown. */
export function collectMentions(lexer: Lexer): Mention[] {
  const mentions: Mention[] = [];
  while (!lexer.is('end')) {
    const { start, token } = lexer;
    let name = lexer.source;
    lexer.next();
    // The `b` of `a[0].b` starts nothing.
    if (token === '.') lexer.accept('name');
    if (token !== 'name') continue;
    while (lexer.is('.') || lexer.is('::')) {
      const separator = lexer.token;
      lexer.next();
      if (!lexer.is('name')) break;
      name += separator + lexer.source;
      lexer.next();
    }
    mentions.push({ name, isCall: lexer.is('('), start });
  }
  return mentions;
}
