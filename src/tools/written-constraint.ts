import { warning } from '../errors.js';
import type { Finding, Place } from '../errors.js';
import { asText, evaluate } from '../hcl/evaluate.js';
import type { Scope } from '../hcl/evaluate.js';
import type { Attribute, Span } from '../hcl/syntax.js';
import { quoted } from '../base/text.js';
import { parseConstraint } from '../version/constraint.js';
import type { Constraint } from '../version/constraint.js';
import { quotedFrom } from './source-file.js';
import type { SourceFile } from './source-file.js';

/** A constraint, and where its value stands in the file's text. */
export interface ConstraintValue {
  constraint: Constraint;
  value: Span;
}

/** One condition that a module sets on the version of a tool. */
export interface Requirement {
  /** Reads well in a message, such as `required_version = ">= 1.6"`. */
  text: string;
  file: string;
  line: number;
  /** It comes from a module that `init` fetched, which `init -upgrade` may replace. */
  downloaded: boolean;
  /** Terragrunt writes the file that holds it, so it is not to be edited. */
  generated?: boolean;
  /** A version that meets it comes first, though `accepts` passes others too. */
  isIntended?: boolean;
  /** Absent where the requirement is not a constraint. */
  written?: ConstraintValue;
  /** True also for a version to which it does not apply. */
  accepts(version: string): boolean;
}

export interface Requirements {
  requirements: Requirement[];
  warnings: Finding[];
}

/** An argument that holds a version constraint. */
export interface WrittenConstraint extends Required<Place> {
  /** Such as `required_version = ">= 1.6"`. */
  text: string;
  /** Absent for `null`, and where there is a `problem`. */
  written?: ConstraintValue;
  problem?: Finding;
}

/** Without a scope it is read as the engines read theirs: no references, and no templates in JSON. */
export function readConstraint(file: SourceFile, attribute: Attribute, scope?: Scope): WrittenConstraint {
  const place = file.placeOf(attribute);
  const { name } = attribute;
  const expression = attribute.expression(!scope);
  const value = evaluate(expression, scope);
  if (value === null) return { ...place, text: `${name} = null` };
  const written = asText(value);
  if (written === undefined) {
    const message = `The value of ${name} cannot be determined, so it plays no part in choosing a version.`;
    return { ...place, text: name, problem: warning('constraint-unknown', message, place) };
  }
  return constraintFromText(name, written, place, expression, file);
}

/** `value` is where the text stands in its file, with its quotes. */
export function constraintFromText(
  name: string,
  written: string,
  place: Required<Place>,
  value: Span,
  file: Pick<SourceFile, 'isOutside'> = {},
): WrittenConstraint {
  const constraint = parseConstraint(written);
  if (constraint) {
    const text = `${name} = ${quoted(written.trim().replace(/\s+/g, ' '))}`;
    return { ...place, text, written: { constraint, value } };
  }
  const text = `${name} = ${quotedFrom(file, written)}`;
  const message = `${text} is not a version constraint, so it plays no part in choosing a version. Write it like ">= 1.6, < 2.0" or "~> 1.6".`;
  return { ...place, text, problem: warning('constraint-malformed', message, place) };
}
