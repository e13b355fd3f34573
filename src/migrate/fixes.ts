// The two edits of `--fix`. After either, roots that share the module and stay on the old engine still work.
import type { Span } from '../hcl/syntax.js';
import { MAX_FILE_BYTES } from '../tools/source-file.js';
import type { FileEdit } from '../project/pins/edits.js';
import type { Recorder } from '../base/recorder.js';
import { satisfies } from '../version/constraint.js';
import type { Constraint, Term } from '../version/constraint.js';
import { versionCore } from '../version/version.js';
import { replaceInFile } from '../hcl/text-edit.js';
import type { Replacement } from '../hcl/text-edit.js';

export type Fix = { file: string; value: Span } & (
  { /** The provider's `namespace/type`. */ source: string } | { constraint: Constraint; admit: string }
);

const termText = ({ operator, numbers }: Term): string => `${operator} ${numbers.join('.')}`;

/** Keeps the terms that `version` meets, and as much of a lower bound as it can. */
export function widen(constraint: Constraint, version: string): Constraint {
  const numbers = versionCore(version).split('.').map(BigInt);
  const terms = constraint.flatMap((written): Term[] => {
    const term = { ...written, prerelease: false };
    if (satisfies(version, [term])) return [term];
    if (['<', '<=', '!='].includes(term.operator)) return [];
    const floor: Term = { ...term, operator: '>=' };
    return [satisfies(version, [floor]) ? floor : { ...floor, numbers }];
  });
  return terms.length > 0 ? terms : [{ operator: '<', numbers: [numbers[0]! + 1n, 0n], prerelease: false }];
}

/** Roots that share a module may each ask something of the same value. */
function replacementFor(fixes: Fix[]): Replacement {
  const first = fixes[0]!;
  if ('source' in first) return { ...first.value, text: JSON.stringify(first.source) };
  const widened = fixes.reduce(
    (terms, fix) => ('admit' in fix ? widen(terms, fix.admit) : terms),
    first.constraint,
  );
  return { ...first.value, text: JSON.stringify([...new Set(widened.map(termText))].join(', ')) };
}

export function editsFor(recorder: Recorder, fixes: readonly Fix[]): FileEdit[] {
  const byFile = new Map<string, Map<number, Fix[]>>();
  for (const fix of fixes) {
    const path = recorder.realpath(fix.file)!;
    const byValue = byFile.get(path) ?? new Map<number, Fix[]>();
    byFile.set(path, byValue.set(fix.value.start, [...(byValue.get(fix.value.start) ?? []), fix]));
  }
  return [...byFile].map(([path, byValue]) => {
    const groups = [...byValue.values()];
    // The very bytes that were scanned, which the recorder keeps under the name that they were read by.
    const before = recorder.read(groups[0]![0]!.file, MAX_FILE_BYTES)!;
    return { path, before, after: replaceInFile(before, groups.map(replacementFor)) };
  });
}
