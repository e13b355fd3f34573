import { distance } from 'fastest-levenshtein';

/** ` Did you mean "x"?` for the nearest of `known`, or nothing when none is near. */
export function didYouMean(typed: string, known: readonly string[]): string {
  const word = typed.slice(0, 100).toLowerCase();
  const score = (name: string): number =>
    // "minimum" for "min" is as likely a slip as a swapped letter.
    word.length > 2 && (word.startsWith(name) || name.startsWith(word)) ? 2 : distance(word, name);
  const [nearest] = known.toSorted((a, b) => score(a) - score(b));
  const isNear = nearest !== undefined && score(nearest) <= Math.max(2, word.length / 3);
  return isNear ? ` Did you mean "${nearest}"?` : '';
}
