// The module files that a unit's `generate` blocks will write, as far as they can be worked out.
import { relative, resolve } from 'node:path';
import type { Place } from '../../errors.js';
import type { Recorder } from '../../base/recorder.js';
import { lineFinder } from '../../base/text.js';
import { asBoolean, asText, evaluate } from '../../hcl/evaluate.js';
import type { Scope } from '../../hcl/evaluate.js';
import { attributeOf, entryOf } from '../../hcl/syntax.js';
import type { Expression, Span } from '../../hcl/syntax.js';
import { MAX_FILE_BYTES, parseSource } from '../source-file.js';
import type { SourceFile } from '../source-file.js';
import { readConstraint } from '../written-constraint.js';
import { Evaluation } from './evaluation.js';
import type { Configuration, UnitPlace } from './evaluation.js';

export interface GeneratedFile {
  name: string;
  /** It takes the place of a file of the same name. */
  overwrites: boolean;
  /** Its places are those in the Terragrunt file. */
  file: SourceFile;
}

interface GenerateBlock {
  file: SourceFile;
  scope: Scope;
  argument: (name: string) => Expression | undefined;
}

/** A stretch of generated text, and the expression that gives it. */
interface Piece {
  text: string;
  from: Span;
}

const MODULE_FILE = /^[^./\\][^/\\]*\.(tf|tofu)(\.json)?$/;
/** Stands for what cannot be worked out. Inside a string, it leaves that one value unknown. */
const UNKNOWN = '${unknown}';

/** By name. `generate` may also be an attribute that holds an object of them, or takes those of another file. */
function blocksOf(
  file: SourceFile,
  scope: Scope,
  unknown: Place[],
  mayBorrow = true,
): [string, GenerateBlock][] {
  const blocks = file.body
    .blocks('generate', 1)
    .map(({ labels, body }): [string, GenerateBlock] => [
      labels[0] ?? '',
      { file, scope, argument: (name) => attributeOf(body, name)?.expression() },
    ]);
  const attribute = attributeOf(file.body, 'generate')?.expression();
  if (!attribute || blocks.length > 0) return blocks;
  const lender =
    mayBorrow &&
    attribute.kind !== 'object' &&
    (evaluate(attribute, scope) as Partial<Configuration> | undefined);
  if (lender && lender.file && lender.scope) return blocksOf(lender.file, lender.scope, unknown, false);
  const entries = attribute.kind === 'object' ? attribute.entries : [{ key: attribute, value: attribute }];
  return entries.flatMap(({ key, value }): [string, GenerateBlock][] => {
    if (value.kind !== 'object') unknown.push(file.placeOf(value));
    return [[asText(evaluate(key)) ?? '', { file, scope, argument: (name) => entryOf(value, name) }]];
  });
}

/** What an expression may come to, whichever way its outermost conditions go. */
function branchesOf(expression: Expression): Expression[] {
  const isConditional = expression.kind === 'operation' && expression.operator === '?';
  return isConditional ? expression.operands.slice(1).flatMap(branchesOf) : [expression];
}

function piecesOf(expression: Expression, scope: Scope): Piece[] {
  if (expression.kind === 'template') return expression.parts.flatMap((part) => piecesOf(part, scope));
  if (expression.kind === 'operation' && expression.operator === '?') {
    const [condition, whenTrue, whenFalse] = expression.operands as [Expression, Expression, Expression];
    const holds = asBoolean(evaluate(condition, scope));
    if (holds !== undefined) return piecesOf(holds ? whenTrue : whenFalse, scope);
  }
  return [{ text: asText(evaluate(expression, scope)) ?? UNKNOWN, from: expression }];
}

/** Parses generated text. A place in it is given as the line of `origin` that writes it. */
function parsePieces(path: string, pieces: Piece[], origin: SourceFile): SourceFile {
  const text = pieces.map((piece) => piece.text).join('');
  const lineAt = lineFinder(text);
  const placeOf = ({ start }: { start: number }): Required<Place> => {
    let end = 0;
    const { from } = pieces.find((piece) => (end += piece.text.length) > start) ?? pieces.at(-1)!;
    // Counted back from the piece's end, since a heredoc starts a line before its text.
    const line = origin.placeOf({ start: from.end }).line - (lineAt(end) - lineAt(start));
    return { file: origin.path, line: Math.max(line, origin.placeOf(from).line) };
  };
  return { ...parseSource(path, text), isOutside: origin.isOutside, placeOf };
}

function unknownRequirements(file: SourceFile): Place[] {
  return file.body.blocks('terraform').flatMap(({ body }) => {
    const version = attributeOf(body, 'required_version');
    const providers = body
      .blocks('required_providers')
      .filter(({ start, end }) => file.text.slice(start, end).includes(UNKNOWN));
    return [...(version && readConstraint(file, version).problem ? [version] : []), ...providers].map(
      file.placeOf,
    );
  });
}

function generate(block: GenerateBlock, directory: string, unknown: Place[]): GeneratedFile[] {
  const { file: origin, scope, argument } = block;
  const textOf = (name: string, fallback?: string): string | undefined => {
    const expression = argument(name);
    return expression ? asText(evaluate(expression, scope)) : fallback;
  };
  const mayRequire = ({ start, end }: Span): boolean => origin.text.slice(start, end).includes('required_');
  const [contents, path, disabled] = [argument('contents'), textOf('path'), textOf('disable', 'false')];
  const name = path && relative(directory, resolve(directory, path));
  if (!contents || disabled === 'true' || (name && !MODULE_FILE.test(name))) return [];

  const pieces = piecesOf(contents, scope);
  const isTooLarge = pieces.reduce((sum, { text }) => sum + text.length, 0) > MAX_FILE_BYTES;
  if (!name || !disabled || isTooLarge) {
    if (mayRequire(contents)) unknown.push(origin.placeOf(contents));
    return [];
  }
  const outcomes = branchesOf(contents).map((branch) => asText(evaluate(branch, scope)));
  const requiresNothing = outcomes.every((text) => text?.includes('required_') === false);
  const hidden = pieces.filter(
    ({ text, from }) => text === UNKNOWN && !requiresNothing && (pieces.length === 1 || mayRequire(from)),
  );
  const file = parsePieces(resolve(directory, name), pieces, origin);
  for (const place of [...hidden.map(({ from }) => origin.placeOf(from)), ...unknownRequirements(file)])
    unknown.push(place);
  // A copy that Terragrunt left in the unit says more than a block that is wholly unknown.
  return file.text === UNKNOWN ? [] : [{ name, overwrites: textOf('if_exists') !== 'skip', file }];
}

/** `files` are in order of precedence. `unknown` has the places that may hide a requirement. */
export function readGenerateBlocks(
  recorder: Recorder,
  unit: UnitPlace,
  files: SourceFile[],
): { generatedFiles: GeneratedFile[]; snippets: string[]; unknown: Place[] } {
  const unknown: Place[] = [];
  // These blocks often put a token in a provider's settings, which must not cost the unit its memo.
  const evaluation = new Evaluation(recorder, unit, { avoidsSecrets: true });
  const blocks = new Map(
    files.toReversed().flatMap((file) => blocksOf(file, evaluation.scopeOf(file), unknown)),
  );
  const generatedFiles = [...blocks.values()].flatMap((block) => generate(block, unit.directory, unknown));
  return { generatedFiles, snippets: [...evaluation.quotedFiles], unknown };
}
