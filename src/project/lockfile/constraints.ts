// A provider's version constraints. The engines read them with another library than `required_version`:
// here `~> 1` stops short of 2.0.0, and a prerelease is ordered like any other version.
import { compareVersions, parseVersion } from '../../version/version.js';

/** In the order in which the engines list terms of the same version. `~>` comes by how much it fixes. */
const OPERATORS = ['>', '>=', '=', '~> x.y.z', '~> x.y', '<=', '<', '!='] as const;

export interface ProviderTerm {
  operator: (typeof OPERATORS)[number];
  /** With all three numbers. */
  version: string;
}

const TERM = /^(!=|>=|<=|~>|=|>|<)? *v?(\d{1,15}(?:\.\d{1,15}){0,2})(-[\dA-Za-z.-]+)?$/;

function parseTerm(text: string): ProviderTerm | undefined {
  const [, written = '=', core, prerelease = ''] = TERM.exec(text.trim()) ?? [];
  if (!core) return undefined;
  const numbers = core.split('.').map(Number);
  const operator = written !== '~>' ? written : numbers.length === 3 ? '~> x.y.z' : '~> x.y';
  const version = parseVersion([...numbers, 0, 0].slice(0, 3).join('.') + prerelease);
  return version ? { operator: operator as ProviderTerm['operator'], version } : undefined;
}

/** Undefined where any term cannot be read. */
export function parseProviderConstraints(texts: readonly string[]): ProviderTerm[] | undefined {
  const terms = texts.flatMap((text) => text.split(',')).map(parseTerm);
  return terms.every((term) => term !== undefined) ? terms : undefined;
}

/** A version that tfx cannot order is left for the engine to judge. */
export function admits(terms: readonly ProviderTerm[], version: string): boolean {
  if (!parseVersion(version)) return true;
  return terms.every((term) => {
    const order = compareVersions(version, term.version);
    const shares = (count: number): boolean =>
      order >= 0 && version.split('.', count).join() === term.version.split('.', count).join();
    return {
      '>': order > 0,
      '>=': order >= 0,
      '=': order === 0,
      '~> x.y.z': shares(2),
      '~> x.y': shares(1),
      '<=': order <= 0,
      '<': order < 0,
      '!=': order !== 0,
    }[term.operator];
  });
}

function termText({ operator, version }: ProviderTerm): string {
  if (operator === '=') return version;
  return `${operator.split(' ')[0]} ${operator === '~> x.y' ? version.replace(/^(\d+\.\d+)\.0/, '$1') : version}`;
}

/** As a lock file records them. */
export function constraintsText(terms: readonly ProviderTerm[]): string {
  const rank = ({ operator }: ProviderTerm): number => OPERATORS.indexOf(operator);
  const ordered = terms.toSorted((a, b) => compareVersions(a.version, b.version) || rank(a) - rank(b));
  return [...new Set(ordered.map(termText))].join(', ');
}
