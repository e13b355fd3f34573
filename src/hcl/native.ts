import { parseExpression, unescape } from './expression.js';
import { collectMentions, Lexer } from './lexer.js';
import { scanPlainBlock } from './plain-block.js';
import { MAX_NESTING, TOO_DEEP } from './syntax.js';
import type { Attribute, Block, Body, Document, Expression, Mention, Span } from './syntax.js';

export interface NativeBlock extends Block {
  type: string;
  body: NativeBody;
}

const CLOSER_OF = new Map([
  ['(', ')'],
  ['[', ']'],
  ['{', '}'],
  ['open-string', 'close-string'],
  ['open-interpolation', 'close-interpolation'],
  ['open-directive', 'close-interpolation'],
]);
const CLOSERS = new Set(CLOSER_OF.values());

/** Blocks whose insides are read only when someone asks for them. */
const BULK_TYPES = new Set(['resource', 'data', 'variable', 'output', 'locals']);

class NativeAttribute implements Attribute {
  readonly end: number;

  constructor(
    private readonly text: string,
    readonly name: string,
    readonly start: number,
    private readonly value: Span,
  ) {
    this.end = value.end;
  }

  expression(): Expression {
    return parseExpression(this.text, this.value);
  }

  mentions(): Mention[] {
    return collectMentions(new Lexer(this.text.slice(0, this.end), this.value.start));
  }

  /** Terraform 0.11 also reads `name = { ... }` as a block. */
  asBlock(): NativeBlock | undefined {
    if (this.text[this.value.start] !== '{') return undefined;
    const body = readBody(new Lexer(this.text.slice(0, this.end), this.value.start + 1), 1);
    return { type: this.name, labels: [], body, start: this.start, end: this.end };
  }
}

export class NativeBody implements Body {
  readonly attributes: NativeAttribute[] = [];
  readonly children: NativeBlock[] = [];

  blocks(type: string, labelCount = 0): NativeBlock[] {
    const blocks = this.children.filter((block) => block.type === type);
    if (labelCount > 0) return blocks;
    const assigned = this.attributes.filter(({ name }) => name === type);
    return blocks.concat(assigned.flatMap((attribute) => attribute.asBlock() ?? []));
  }

  mentions(found: Mention[] = []): Mention[] {
    for (const attribute of this.attributes) for (const mention of attribute.mentions()) found.push(mention);
    for (const { body } of this.children) body.mentions(found);
    return found;
  }
}

class DeferredBlock implements NativeBlock {
  constructor(
    readonly type: string,
    readonly labels: string[],
    readonly start: number,
    readonly end: number,
    private readonly read: () => NativeBody,
  ) {}

  get body(): NativeBody {
    return this.read();
  }
}

function giveUp(lexer: Lexer): void {
  lexer.problem = { message: TOO_DEEP, offset: lexer.start };
  while (!lexer.is('end')) lexer.next();
}

/** Moves past one token, or past a whole string or bracket. */
function skipTerm(lexer: Lexer): void {
  const { start } = lexer;
  const awaited: string[] = [];
  do {
    const closer = CLOSER_OF.get(lexer.token);
    if (closer) {
      if (awaited.push(closer) > MAX_NESTING) return giveUp(lexer);
    } else if (lexer.is('end')) return lexer.complain('a bracket is never closed', start);
    else if (CLOSERS.has(lexer.token)) {
      const index = awaited.lastIndexOf(lexer.token);
      if (index < 0 || index < awaited.length - 1) lexer.complain('the brackets do not match');
      if (index >= 0) awaited.length = index;
      // It closes the block around this term.
      else if (lexer.is('}') && awaited.length > 0) return;
    }
    lexer.next();
  } while (awaited.length > 0);
}

function skipValue(lexer: Lexer): Span {
  // Terraform 0.11 lets the value start on the next line.
  lexer.skipNewlines();
  const { start } = lexer;
  for (let complete = false; ; skipTerm(lexer)) {
    const { token } = lexer;
    if (token === 'newline' || token === 'end' || token === '}' || token === ',') break;
    const isWord = token === 'name' || token === 'open-string';
    // It also lets the next attribute start on the same line.
    if (complete && isWord) break;
    complete = isWord || token === 'number' || CLOSER_OF.has(token);
  }
  if (lexer.start === start) lexer.complain('a value is missing');
  return { start, end: Math.max(start, lexer.previousEnd) };
}

/** A name, or a string without interpolations. */
function readWord(lexer: Lexer): string | undefined {
  let word = lexer.source;
  if (lexer.accept('name')) return word;
  if (!lexer.accept('open-string')) return undefined;
  for (word = ''; !lexer.accept('close-string') && !lexer.is('end'); skipTerm(lexer)) {
    word += lexer.is('escape') ? (unescape(lexer.source) ?? '') : lexer.source;
  }
  return word;
}

/** A missing `}` swallows the rest of the file. Blocks that start in the first column are taken back out. */
function liftSwallowed(text: string, unclosed: NativeBody, outer: NativeBody): void {
  for (const block of unclosed.children.splice(0)) {
    (text[block.start - 1] === '\n' ? outer : unclosed).children.push(block);
  }
}

/** With the lexer at a block's `{`: steps over the block if that is easy, and gives a function to read it later. */
function deferBody(lexer: Lexer): (() => NativeBody) | undefined {
  const { text, end: inside } = lexer;
  // Scanning the same stretch again for each block in it would take quadratic time.
  if (inside < lexer.scannedTo) return undefined;
  const { offset, isClosed } = scanPlainBlock(text, inside);
  lexer.scannedTo = offset;
  if (!isClosed) return undefined;
  lexer.skipTo(offset);
  let body: NativeBody | undefined;
  return () => (body ??= readBody(new Lexer(text.slice(0, offset), inside), 1));
}

function readItem(lexer: Lexer, outer: NativeBody, depth: number): void {
  const { start, text } = lexer;
  const name = readWord(lexer);
  if (name === undefined) {
    lexer.complain('an argument or a block was expected');
    return skipTerm(lexer);
  }
  if (lexer.accept('=')) {
    outer.attributes.push(new NativeAttribute(text, name, start, skipValue(lexer)));
    return;
  }
  const labels: string[] = [];
  for (let label; (label = readWord(lexer)) !== undefined;) labels.push(label);
  lexer.skipNewlines();
  const deferred = depth === 0 && BULK_TYPES.has(name) && lexer.is('{') && deferBody(lexer);
  if (deferred) {
    outer.children.push(new DeferredBlock(name, labels, start, lexer.end, deferred));
    return lexer.next();
  }
  if (!lexer.accept('{')) return lexer.complain('"=" or "{" was expected', start);
  if (depth >= MAX_NESTING) return giveUp(lexer);
  const body = readBody(lexer, depth + 1);
  const isClosed = lexer.accept('}');
  outer.children.push({ type: name, labels, body, start, end: lexer.previousEnd });
  if (isClosed) return;
  lexer.complain('a block is never closed', start);
  liftSwallowed(text, body, outer);
}

function readBody(lexer: Lexer, depth: number): NativeBody {
  const body = new NativeBody();
  while (!lexer.is('end') && !(depth > 0 && lexer.is('}'))) {
    if (!lexer.accept('newline') && !lexer.accept(',')) readItem(lexer, body, depth);
  }
  return body;
}

/** Finds blocks and attributes, in today's syntax and in that of Terraform 0.11, and reads on after an error. */
export function parseNative(text: string): Document & { body: NativeBody } {
  const lexer = new Lexer(text);
  return { body: readBody(lexer, 0), problem: lexer.problem };
}
