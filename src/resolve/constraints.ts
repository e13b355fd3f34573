import { readRequirements } from '../project/module/requirements.js';
import type { Requirement, Requirements } from '../tools/written-constraint.js';
import { dialectsOf } from '../project/module/dialects.js';
import { scopeOf } from '../project/scope.js';
import { readTerragruntUnit } from '../tools/terragrunt/unit.js';
import type { Context } from '../base/context.js';
import { isEngine } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { satisfies } from '../version/constraint.js';
import { intervalStarts } from '../version/intervals.js';
import type { RangeSpec } from '../version/spec.js';
import { isAtLeast, versionCore } from '../version/version.js';

/** What a directory's module and its tools' own files ask of a tool. */
export function constraintsOn(context: Context, tool: Tool, directory: string): Requirements {
  const { anchor } = scopeOf(context, directory);
  if (!isEngine(tool))
    return tool.ownRequirements?.(context.recorder, anchor) ?? { requirements: [], warnings: [] };
  const unit = readTerragruntUnit(context.recorder, anchor);
  // Terragrunt runs the engine in a copy of the source, with the unit's own files laid over it.
  const directories =
    directory === anchor && unit?.sourceDirectory ? [directory, unit.sourceDirectory] : [directory];
  const modules = [...new Set(directories)].map((each) => readRequirements(context.recorder, each, tool));
  return {
    requirements: [
      ...modules.flatMap(({ requirements }) => requirements),
      ...(unit?.engineRequirements ?? []),
    ],
    warnings: [...modules.flatMap(({ warnings }) => warnings), ...(unit?.warnings ?? [])],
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
