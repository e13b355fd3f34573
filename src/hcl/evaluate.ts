import type { Attribute, Expression, Scalar } from './syntax.js';

export type Value = Scalar | Value[] | Members;

/** An object. Its members may be worked out only when they are asked for. */
export interface Members {
  get(name: string, depth?: number): Value | undefined;
  /** Absent where tfx cannot tell a missing member from one that it cannot work out. */
  has?: (name: string) => boolean;
}

/** What a function gives where it is certain to be an error, which `try` and `can` catch. */
export const FAILS = Symbol('fails');

/** What an expression may refer to. Whatever is undefined cannot be determined. */
export interface Scope {
  local?(name: string, depth?: number): Value | undefined;
  /** Any name but `local`. */
  variable?(name: string): Value | undefined;
  call?(name: string, args: Value[], depth: number): Value | typeof FAILS | undefined;
  /** Hears of each part that is certain to be an error. What tfx cannot work out need not be one. */
  onError?(): void;
  /** Stands in for the condition of each conditional. */
  branch?(): boolean;
}

export const MAX_TEXT_LENGTH = 64 * 1024;
const MAX_OUTCOMES = 32;
/** Counted through local values too, so that a chain of them cannot overflow the stack. */
const MAX_DEPTH = 256;

export function asText(value: Value | undefined): string | undefined {
  return value === undefined || typeof value === 'object' ? undefined : String(value);
}

export function asMembers(value: Value | undefined): Members | undefined {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined;
}

/** Undefined where a part is no text, or the whole would be too long. */
export function joinText(parts: (Value | undefined)[], separator = ''): string | undefined {
  const texts = allKnown(parts, asText);
  const length = texts?.reduce((sum, text) => sum + text.length + separator.length, 0) ?? Infinity;
  return length > MAX_TEXT_LENGTH ? undefined : texts?.join(separator);
}

export function asBoolean(value: Value | undefined): boolean | undefined {
  const text = asText(value);
  return text === 'true' || text === 'false' ? text === 'true' : undefined;
}

function asNumber(value: Value | undefined): number | undefined {
  if (typeof value === 'number') return value;
  return typeof value === 'string' && /^-?\d+(?:\.\d+)?$/.test(value) ? Number(value) : undefined;
}

/** The engines calculate with more digits than JavaScript, so only whole results are certain. */
const whole = (number: number): number | undefined => (Number.isSafeInteger(number) ? number : undefined);

const NUMERIC: Record<string, (a: number, b: number) => Value | undefined> = {
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '+': (a, b) => whole(a + b),
  '-': (a, b) => whole(a - b),
  '*': (a, b) => whole(a * b),
  '/': (a, b) => whole(a / b),
  '%': (a, b) => whole(a % b),
};

function operate(operator: string, values: Value[]): Value | undefined {
  if (operator === '==' || operator === '!=') {
    if (values.some((value) => value !== null && typeof value === 'object')) return undefined;
    return (values[0] === values[1]) === (operator === '==');
  }
  if (operator in NUMERIC) {
    const numbers = allKnown(values.length === 1 ? [0, ...values] : values, asNumber);
    return numbers && NUMERIC[operator]!(numbers[0]!, numbers[1]!);
  }
  const truths = allKnown(values, asBoolean);
  if (!truths) return undefined;
  return operator === '!' ? !truths[0] : operator === '&&' ? truths.every(Boolean) : truths.some(Boolean);
}

function allKnown<From, To>(items: From[], convert: (item: From) => To | undefined): To[] | undefined {
  const results = items.map(convert);
  return results.includes(undefined) ? undefined : (results as To[]);
}

function attempt(expression: Expression, scope: Scope, depth: number): Value | typeof FAILS | undefined {
  let hasFailed = false;
  const value = evaluate(expression, { ...scope, onError: () => (hasFailed = true) }, depth);
  return hasFailed ? FAILS : value;
}

function call(
  name: string,
  args: Expression[],
  scope: Scope,
  depth: number,
): Value | typeof FAILS | undefined {
  if (name !== 'try' && name !== 'can') {
    const values = allKnown(args, (arg) => evaluate(arg, scope, depth));
    return values && scope.call?.(name, values, depth);
  }
  // The engines allow no function where they read a constraint.
  if (!scope.call) return undefined;
  for (const arg of args) {
    const value = attempt(arg, scope, depth);
    if (value !== FAILS) return name === 'try' ? value : asText(value) === undefined ? undefined : true;
  }
  return name === 'can' ? false : FAILS;
}

/** The value of a constant expression, or undefined where it cannot be determined. */
export function evaluate(expression: Expression, scope: Scope = {}, depth = 0): Value | undefined {
  if (depth > MAX_DEPTH) return undefined;
  const valueOf = (inner: Expression): Value | undefined => evaluate(inner, scope, depth + 1);
  switch (expression.kind) {
    case 'literal':
      return expression.value;
    case 'template':
      return joinText(expression.parts.map(valueOf));
    case 'variable':
      return scope.variable?.(expression.name);
    case 'tuple':
      return allKnown(expression.items, valueOf);
    case 'object': {
      // An entry that cannot be determined spoils only the look-ups of itself.
      const entries = new Map<string, Value | undefined>();
      for (const entry of expression.entries) {
        const [key, value] = [asText(valueOf(entry.key)), valueOf(entry.value)];
        if (key === undefined) return undefined;
        entries.set(key, value);
      }
      return entries;
    }
    case 'index': {
      const { collection } = expression;
      const key = asText(valueOf(expression.key));
      if (key === undefined) return undefined;
      if (collection.kind === 'variable' && collection.name === 'local') return scope.local?.(key, depth + 1);
      const parent = valueOf(collection);
      if (asMembers(parent)?.has?.(key) === false) scope.onError?.();
      return Array.isArray(parent) ? parent[asNumber(key) ?? -1] : asMembers(parent)?.get(key, depth + 1);
    }
    case 'call': {
      const value = call(expression.name, expression.args, scope, depth + 1);
      if (value !== FAILS) return value;
      scope.onError?.();
      return undefined;
    }
    case 'operation': {
      const { operator, operands } = expression;
      if (operator === '?') {
        const condition = scope.branch?.() ?? asBoolean(valueOf(operands[0]!));
        return condition === undefined ? undefined : valueOf(operands[condition ? 1 : 2]!);
      }
      // Whether an error beside `&&` or `||` counts depends on the release.
      const values = allKnown(operands, (each) =>
        evaluate(each, { ...scope, onError: undefined }, depth + 1),
      );
      return values && operate(operator, values);
    }
    default:
      return undefined;
  }
}

/** What `work` gives for each way through its conditionals, as far as a limit. */
export function everyOutcome<T>(work: (branch: () => boolean) => T): T[] {
  const routes: boolean[][] = [[]];
  const outcomes: T[] = [];
  for (const route of routes) {
    const taken: boolean[] = [];
    const branch = (): boolean => {
      if (taken.length >= route.length && routes.length < MAX_OUTCOMES) routes.push([...taken, false]);
      taken.push(route[taken.length] ?? true);
      return taken.at(-1)!;
    };
    outcomes.push(work(branch));
  }
  return outcomes;
}

/** Each attribute is worked out once, and `definitions` is asked only then. Of two with one name, the later counts. */
export function membersFrom(definitions: () => readonly Attribute[], scope: Scope): Members {
  let byName: Map<string, Attribute> | undefined;
  const values = new Map<string, Value | undefined>();
  return {
    get(name, depth) {
      if (values.has(name)) return values.get(name);
      byName ??= new Map(definitions().map((attribute) => [attribute.name, attribute]));
      const definition = byName.get(name);
      // Set first, so that a value that refers to itself is unknown.
      values.set(name, undefined);
      values.set(name, definition && evaluate(definition.expression(), scope, depth));
      return values.get(name);
    },
  };
}

export function scopeWithLocals(definitions: () => readonly Attribute[], rest: Scope = {}): Scope {
  const scope: Scope = { ...rest, local: (name, depth) => locals.get(name, depth) };
  const locals = membersFrom(definitions, scope);
  return scope;
}
