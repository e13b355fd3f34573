import { engineRequirements } from '../project/module/root.js';
import type { Requirement, Requirements } from '../tools/written-constraint.js';
import { dialectsOf } from '../project/module/dialects.js';
import { scopeOf } from '../project/scope.js';
import type { Context } from '../base/context.js';
import { isEngine } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { satisfies } from '../version/constraint.js';
import { intervalStarts } from '../version/intervals.js';
import type { RangeSpec } from '../version/spec.js';
import { isAtLeast, versionCore } from '../version/version.js';

/** What a directory's module and its tools' own files ask of a tool. */
export function constraintsOn(context: Context, tool: Tool, directory: string): Requirements {
  if (isEngine(tool)) return engineRequirements(context, tool, directory);
  const { anchor } = scopeOf(context, directory);
  return tool.ownRequirements?.(context.recorder, anchor) ?? { requirements: [], warnings: [] };
}

/** The requirement as it was meant, for the releases that ignore it too. */
export function asIntended(requirement: Requirement): Requirement {
  const { isIntended, written } = requirement;
  if (!isIntended || !written) return requirement;
  return {
    ...requirement,
    accepts: (version) => requirement.accepts(version) && satisfies(version, written.constraint),
  };
}

export function acceptedBy(requirements: readonly Requirement[], versions: readonly string[]): string[] {
  return versions.filter((version) => requirements.every((requirement) => requirement.accepts(version)));
}

export function refusalsOf(requirements: readonly Requirement[], version: string): Requirement[] {
  return requirements.filter((requirement) => !requirement.accepts(version));
}

/**
 * The accepted versions that tfx may choose unasked. Terraform before 0.12 heeds only the last file's
 * constraint, but it is no answer to a module whose files contradict each other.
 */
export function choosable(requirements: readonly Requirement[], versions: readonly string[]): string[] {
  const meetsAll = (version: string): boolean =>
    requirements.every(({ written }) => !written || satisfies(version, written.constraint));
  return acceptedBy(requirements, versions).filter(
    (version) => isAtLeast(version, '0.12.0') || meetsAll(version),
  );
}

/** Whether any stable release could meet all of these, judged without an index. */
export function couldFit(
  tool: Tool,
  { constraint = [] }: RangeSpec,
  requirements: readonly Requirement[],
): boolean {
  const oldest = versionCore(tool.releases.oldest);
  const starts = [
    oldest,
    ...(isEngine(tool) ? dialectsOf(tool).map(({ since }) => since) : []),
    ...intervalStarts([constraint, ...requirements.map(({ written }) => written?.constraint ?? [])]),
  ];
  const wanted = starts.filter((start) => isAtLeast(start, oldest) && satisfies(start, constraint));
  return choosable(requirements, wanted).length > 0;
}
