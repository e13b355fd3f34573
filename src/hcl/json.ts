import { visit } from 'jsonc-parser';
import { parseTemplate } from './expression.js';
import { collectMentions, Lexer } from './lexer.js';
import { MAX_NESTING, TOO_DEEP } from './syntax.js';
import type { Attribute, Block, Body, Document, Expression, Mention, Scalar } from './syntax.js';
import type { SyntaxProblem } from './syntax.js';

const IS_TEMPLATE = /[$%]\{/;

class TooDeep extends Error {}

/** `JSON.parse` would lose the positions, and all but the last of a repeated key. */
function readTree(text: string): { root?: Expression; problem?: SyntaxProblem } {
  const top: Expression = { kind: 'tuple', items: [], start: 0, end: 0 };
  const open: Expression[] = [top];
  let key: Expression | undefined;
  let problem: SyntaxProblem | undefined;
  const add = (value: Expression): void => {
    const parent = open.at(-1)!;
    if (parent.kind === 'tuple') parent.items.push(value);
    else if (parent.kind === 'object' && key) parent.entries.push({ key, value });
  };
  const begin = (value: Expression): void => {
    add(value);
    if (open.push(value) <= MAX_NESTING) return;
    problem = { message: TOO_DEEP, offset: value.start };
    throw new TooDeep();
  };
  const close = (offset: number): void => void (open.pop()!.end = Math.min(offset + 1, text.length));
  try {
    visit(text, {
      onObjectBegin: (start) => begin({ kind: 'object', entries: [], start, end: start }),
      onArrayBegin: (start) => begin({ kind: 'tuple', items: [], start, end: start }),
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectProperty: (value, start, size) => (key = { kind: 'literal', value, start, end: start + size }),
      onLiteralValue: (value: Scalar, start, size) =>
        add({ kind: 'literal', value, start, end: start + size }),
      onError: (_, offset) => (problem ??= { message: 'it is not valid JSON', offset }),
    });
  } catch (error) {
    if (!(error instanceof TooDeep)) throw error;
  }
  return { root: top.items[0], problem };
}

function templateIn(value: Expression): string | undefined {
  const isText = value.kind === 'literal' && typeof value.value === 'string';
  return isText && IS_TEMPLATE.test(value.value as string) ? (value.value as string) : undefined;
}

function withTemplates(value: Expression): Expression {
  if (value.kind === 'tuple') return { ...value, items: value.items.map(withTemplates) };
  if (value.kind === 'object') {
    return { ...value, entries: value.entries.map((it) => ({ ...it, value: withTemplates(it.value) })) };
  }
  const template = templateIn(value);
  return template ? { ...parseTemplate(template), start: value.start, end: value.end } : value;
}

function mentionsIn(value: Expression, found: Mention[]): Mention[] {
  if (value.kind === 'tuple') for (const item of value.items) mentionsIn(item, found);
  if (value.kind === 'object') for (const member of membersOf(value)) mentionsIn(member.value, found);
  const template = templateIn(value);
  for (const mention of template ? collectMentions(new Lexer(template, 0, 'template')) : []) {
    found.push({ ...mention, start: value.start });
  }
  return found;
}

interface Member {
  name: string;
  start: number;
  value: Expression;
}

/** An array of objects may stand wherever an object does. */
function objectsIn(value: Expression): Expression[] {
  return (value.kind === 'tuple' ? value.items : [value]).filter(({ kind }) => kind === 'object');
}

function membersOf(value: Expression): Member[] {
  return objectsIn(value)
    .flatMap((object) => (object.kind === 'object' ? object.entries : []))
    .map(({ key, value }) => ({
      name: key.kind === 'literal' ? String(key.value) : '',
      start: key.start,
      value,
    }))
    .filter(({ name }) => name !== '//');
}

function blocksIn({ start, value }: Member, labels: string[], labelCount: number): Block[] {
  if (labels.length === labelCount) {
    return objectsIn(value).map((object) => ({ labels, body: bodyOf(object), start, end: object.end }));
  }
  return membersOf(value).flatMap((member) => blocksIn(member, [...labels, member.name], labelCount));
}

function bodyOf(object: Expression): Body {
  const members = membersOf(object);
  return {
    attributes: members.map(({ name, start, value }): Attribute => ({
      name,
      start,
      end: value.end,
      expression: (verbatim) => (verbatim ? value : withTemplates(value)),
      mentions: () => mentionsIn(value, []),
    })),
    blocks: (type, labelCount = 0) =>
      members.flatMap((member) => (member.name === type ? blocksIn(member, [], labelCount) : [])),
    mentions: () => mentionsIn(object, []),
  };
}

/** HCL's JSON syntax. It reads on after an error. */
export function parseJson(text: string): Document {
  const { root, problem } = readTree(text);
  return { body: bodyOf(root ?? { kind: 'unknown', start: 0, end: 0 }), problem };
}
