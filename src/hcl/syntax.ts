/** Offsets into a file's decoded text. */
export interface Span {
  start: number;
  end: number;
}

export type Scalar = string | number | boolean | null;

export interface ObjectEntry {
  key: Expression;
  value: Expression;
}

export type Shape =
  | { kind: 'literal'; value: Scalar }
  | { kind: 'template'; parts: Expression[] }
  | { kind: 'variable'; name: string }
  | { kind: 'index'; collection: Expression; key: Expression }
  | { kind: 'call'; name: string; args: Expression[] }
  | { kind: 'tuple'; items: Expression[] }
  | { kind: 'object'; entries: ObjectEntry[] }
  | { kind: 'operation'; operator: string; operands: Expression[] }
  /** Broken, too deep, or beyond what tfx has a use for: `for` and splats. */
  | { kind: 'unknown' };

export type Expression = Shape & Span;

/** A reference such as `var.region`, or a function's name, somewhere in an expression. */
export interface Mention {
  name: string;
  isCall: boolean;
  start: number;
}

export interface Attribute extends Span {
  name: string;
  /** Parsed on demand. In JSON a string is a template, except for the arguments that are read `verbatim`. */
  expression(verbatim?: boolean): Expression;
  mentions(): Mention[];
}

export interface Block extends Span {
  labels: string[];
  body: Body;
}

export interface Body {
  /** In the order written, repeats included. JSON cannot tell them from blocks, and gives both. */
  readonly attributes: readonly Attribute[];
  /** Only JSON needs `labelCount` to find them; native blocks come with whatever labels they have. */
  blocks(type: string, labelCount?: number): Block[];
  /** In the attributes of this body and of every block inside it. */
  mentions(): Mention[];
}

export interface SyntaxProblem {
  message: string;
  offset: number;
}

/** What could be read of a file, and the first thing that was wrong with it. */
export interface Document {
  body: Body;
  problem?: SyntaxProblem;
}

/** Of blocks, of expressions and of JSON values. */
export const MAX_NESTING = 128;
export const TOO_DEEP = `it nests more than ${MAX_NESTING} levels deep`;

export function attributeOf(body: Body, name: string): Attribute | undefined {
  return body.attributes.find((attribute) => attribute.name === name);
}

/** The value under a plainly written key of an object. */
export function entryOf(object: Expression, name: string): Expression | undefined {
  if (object.kind !== 'object') return undefined;
  return object.entries.findLast(({ key }) => key.kind === 'literal' && key.value === name)?.value;
}
