import { Lexer } from './lexer.js';
import { MAX_NESTING } from './syntax.js';
import type { Expression, ObjectEntry, Shape, Span } from './syntax.js';

const PRECEDENCE = new Map(
  ['||', '&&', '== !=', '< <= > >=', '+ -', '* / %'].flatMap((operators, level) =>
    operators.split(' ').map((operator) => [operator, level] as const),
  ),
);
const KEYWORDS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };

class Unreadable extends Error {}

/** What an `escape` token stands for, or undefined where the engines refuse it. */
export function unescape(source: string): string | undefined {
  if (!source.startsWith('\\')) return source.slice(1);
  if (source.length <= 2) return ESCAPES[source.slice(1)];
  const codePoint = parseInt(source.slice(2), 16);
  return codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : undefined;
}

class Parser {
  private depth = 0;
  /** Line ends separate an object's entries, and mean nothing inside other brackets. */
  private multiline = false;
  /** The last `}` was written `~}`. */
  private stripsNext = false;

  constructor(private readonly lexer: Lexer) {}

  expression(): Expression {
    const { depth } = this;
    this.deepen();
    let result = this.binary(0);
    if (this.accept('?')) {
      const whenTrue = this.expression();
      this.expect(':');
      const operands = [result, whenTrue, this.expression()];
      result = this.node(result.start, { kind: 'operation', operator: '?', operands });
    }
    this.depth = depth;
    return result;
  }

  /** The inside of a string. A heredoc keeps its indentation, to which nothing that tfx reads is sensitive. */
  template(start: number, closer: 'close-string' | 'end'): Expression {
    this.stripsNext = false;
    const parts = this.parts();
    this.expect(closer);
    // A lone interpolation keeps its type.
    return this.node(start, parts.length > 1 ? { kind: 'template', parts } : (parts[0] ?? literal('')));
  }

  private node(start: number, shape: Shape): Expression {
    return { ...shape, start, end: this.lexer.previousEnd };
  }

  /** Chains such as `a + b + c` count too, as they make a tree just as deep. */
  private deepen(): void {
    if (++this.depth > MAX_NESTING) throw new Unreadable();
  }

  private peek(): string {
    if (this.multiline) this.lexer.skipNewlines();
    return this.lexer.token;
  }

  private accept(token: string): boolean {
    return this.peek() === token && this.lexer.accept(token);
  }

  /** Returns the token as it was written. */
  private expect(token: string): string {
    if (this.peek() !== token) throw new Unreadable();
    const { source } = this.lexer;
    this.lexer.next();
    return source;
  }

  private within<T>(multiline: boolean, read: () => T): T {
    const outer = this.multiline;
    this.multiline = multiline;
    const result = read();
    this.multiline = outer;
    return result;
  }

  private binary(lowest: number): Expression {
    let left = this.unary();
    for (let level; (level = PRECEDENCE.get(this.peek()) ?? -1) >= lowest;) {
      this.deepen();
      const operator = this.expect(this.peek());
      const operands = [left, this.binary(level + 1)];
      left = this.node(left.start, { kind: 'operation', operator, operands });
    }
    return left;
  }

  private unary(): Expression {
    const operator = this.peek();
    const { start } = this.lexer;
    if (this.accept('!') || this.accept('-')) {
      this.deepen();
      return this.node(start, { kind: 'operation', operator, operands: [this.unary()] });
    }
    let collection = this.primary(start);
    for (let key; (key = this.indexKey());) {
      this.deepen();
      collection = this.node(start, { kind: 'index', collection, key });
    }
    return collection;
  }

  private indexKey(): Expression | undefined {
    if (this.accept('[')) return this.enclosed(']');
    return this.accept('.') ? this.node(this.lexer.start, literal(this.expect('name'))) : undefined;
  }

  private enclosed(closer: string): Expression {
    return this.within(true, () => {
      const inner = this.expression();
      this.expect(closer);
      return inner;
    });
  }

  private primary(start: number): Expression {
    if (this.accept('open-string')) return this.template(start, 'close-string');
    if (this.accept('(')) return this.node(start, this.enclosed(')'));
    if (this.accept('[')) return this.node(start, { kind: 'tuple', items: this.list(']') });
    if (this.accept('{')) return this.node(start, { kind: 'object', entries: this.entries() });
    if (this.peek() === 'number') return this.node(start, literal(Number(this.expect('number'))));
    let name = this.expect('name');
    while (this.accept('::')) name += `::${this.expect('name')}`;
    if (this.accept('(')) return this.node(start, { kind: 'call', name, args: this.list(')') });
    const value = KEYWORDS.get(name);
    return this.node(start, value === undefined ? { kind: 'variable', name } : { kind: 'literal', value });
  }

  private list(closer: string): Expression[] {
    return this.within(true, () => {
      const items: Expression[] = [];
      while (!this.accept(closer)) {
        items.push(this.expression());
        if (this.peek() !== closer) this.expect(',');
      }
      return items;
    });
  }

  private entries(): ObjectEntry[] {
    return this.within(false, () => {
      const entries: ObjectEntry[] = [];
      for (this.lexer.skipNewlines(); !this.accept('}'); this.lexer.skipNewlines()) {
        const isBare = this.lexer.is('name');
        let key = this.expression();
        if (isBare && key.kind === 'variable') key = this.node(key.start, literal(key.name));
        if (!this.accept('=')) this.expect(':');
        entries.push({ key, value: this.expression() });
        this.accept(',');
      }
      return entries;
    });
  }

  private text(): Expression | undefined {
    const { lexer } = this;
    const { start } = lexer;
    let value = '';
    for (; lexer.is('text') || lexer.is('escape'); lexer.next()) {
      const piece = lexer.is('text') ? lexer.source : unescape(lexer.source);
      if (piece === undefined) throw new Unreadable();
      value += piece;
    }
    if (value === '') return undefined;
    if (this.stripsNext) value = value.trimStart();
    return this.node(start, literal(lexer.source.endsWith('{~') ? value.trimEnd() : value));
  }

  private closeSequence(): void {
    this.lexer.skipNewlines();
    this.stripsNext = this.expect('close-interpolation').startsWith('~');
  }

  private sequence(): Expression {
    const inner = this.within(true, () => this.expression());
    this.closeSequence();
    return inner;
  }

  /** Moves past the `}` of the interpolation or directive that was opened at `level`. */
  private skipSequence(level: number): void {
    const { lexer } = this;
    while (lexer.level >= level && !lexer.is('end')) lexer.next();
    this.closeSequence();
  }

  /** One that cannot be read leaves the text around it readable. */
  private interpolation(): Expression {
    const { start, level } = this.lexer;
    const { depth, multiline } = this;
    this.lexer.next();
    try {
      return this.sequence();
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      [this.depth, this.multiline] = [depth, multiline];
      this.skipSequence(level);
      return this.node(start, { kind: 'unknown' });
    }
  }

  /** Stops at the end of the string, or at the keyword of a directive other than `if` and `for`. */
  private parts(): Expression[] {
    const { lexer } = this;
    const parts: Expression[] = [];
    for (;;) {
      const text = this.text();
      if (text) parts.push(text);
      const { level } = lexer;
      if (lexer.is('open-interpolation')) parts.push(this.interpolation());
      else if (!lexer.accept('open-directive')) return parts;
      else {
        lexer.skipNewlines();
        if (lexer.source === 'if') parts.push(this.ifDirective());
        else if (lexer.source === 'for') parts.push(this.forDirective(level));
        else return parts;
      }
    }
  }

  private forDirective(level: number): Expression {
    const { start } = this.lexer;
    this.deepen();
    this.skipSequence(level);
    this.parts();
    if (this.expect('name') !== 'endfor') throw new Unreadable();
    this.closeSequence();
    this.depth--;
    return this.node(start, { kind: 'unknown' });
  }

  private ifDirective(): Expression {
    const { start } = this.lexer;
    const { depth } = this;
    this.deepen();
    this.lexer.next();
    const operands = [this.sequence()];
    let keyword;
    do {
      operands.push(this.node(start, { kind: 'template', parts: this.parts() }));
      keyword = this.expect('name');
      this.closeSequence();
    } while (keyword === 'else' && operands.length < 3);
    if (keyword !== 'endif') throw new Unreadable();
    if (operands.length < 3) operands.push(this.node(start, literal('')));
    this.depth = depth;
    return this.node(start, { kind: 'operation', operator: '?', operands });
  }
}

function literal(value: string | number): Shape {
  return { kind: 'literal', value };
}

function attempt(lexer: Lexer, span: Span, read: (parser: Parser) => Expression): Expression {
  try {
    const expression = read(new Parser(lexer));
    if (!lexer.problem && lexer.previousEnd === span.end) return expression;
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
  }
  return { kind: 'unknown', start: span.start, end: span.end };
}

export function parseExpression(text: string, span: Span): Expression {
  return attempt(new Lexer(text.slice(0, span.end), span.start), span, (parser) => parser.expression());
}

/** Text that is a template without quotes around it, as a JSON string is. */
export function parseTemplate(text: string): Expression {
  const span = { start: 0, end: text.length };
  return attempt(new Lexer(text, 0, 'template'), span, (parser) => parser.template(0, 'end'));
}
