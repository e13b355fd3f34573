import { isAbsolute, join, resolve } from 'node:path';
import { warning } from '../../errors.js';
import type { Finding } from '../../errors.js';
import { asText, evaluate } from '../../hcl/evaluate.js';
import type { Scope } from '../../hcl/evaluate.js';
import { attributeOf } from '../../hcl/syntax.js';
import type { Body } from '../../hcl/syntax.js';
import { directoriesUpFrom } from '../../base/directories.js';
import type { Recorder } from '../../base/recorder.js';
import { satisfies } from '../../version/constraint.js';
import type { Requirement, Requirements } from '../written-constraint.js';
import { orWarn, readSource } from '../source-file.js';
import type { SourceFile } from '../source-file.js';
import { terragruntScope } from './functions.js';
import { firstFile, UNIT_FILES } from './layout.js';
import { readConstraint } from '../written-constraint.js';
import { Cache } from '../../base/cache.js';

/** Carries Terragrunt's `--config` from its shim to the `tf` shim. */
export const CONFIG_FLAG_VARIABLE = '_TFX_TERRAGRUNT_CONFIG';
export const CONFIG_VARIABLES = [CONFIG_FLAG_VARIABLE, 'TG_CONFIG', 'TERRAGRUNT_CONFIG'];

const SETTING_WORDS = ['_version_constraint', 'terraform_binary'];

export interface TerragruntUnit {
  engineRequirements: Requirement[];
  terragruntRequirements: Requirement[];
  /** Where it sets `terraform_binary`. `value` is undefined where it cannot be determined. */
  binary?: { value: string | undefined; file: string; line: number };
  /** The real path of its `source`, where that is a directory on this machine. */
  sourceDirectory?: string;
  warnings: Finding[];
}

function textOf(body: Body, name: string, scope: Scope): string | undefined {
  const attribute = attributeOf(body, name);
  return attribute && asText(evaluate(attribute.expression(), scope));
}

/** Whether an include that cannot be followed may be hiding something that matters. */
function mayHideSettings(recorder: Recorder, unit: string): boolean {
  const files = directoriesUpFrom(unit)
    .slice(1)
    .flatMap((directory) => recorder.list(directory, ['.hcl']).map((name) => join(directory, name)));
  return files.some((path) => recorder.readIfMentions(path, SETTING_WORDS));
}

function includedPaths(recorder: Recorder, unit: string, file: SourceFile, warnings: Finding[]): string[] {
  const scope = terragruntScope(recorder, unit, file, true);
  // The label is optional, which in JSON makes two shapes.
  const blocks = new Set([...file.body.blocks('include'), ...file.body.blocks('include', 1)]);
  return [...blocks].flatMap(({ body }) => {
    const attribute = attributeOf(body, 'path');
    if (!attribute || textOf(body, 'merge_strategy', scope) === 'no_merge') return [];
    const path = textOf(body, 'path', scope);
    if (!path && orWarn([], () => mayHideSettings(recorder, unit))) {
      const message =
        'tfx cannot work out this path, so it misses any terraform_binary or version constraint there.';
      warnings.push(warning('include-unknown', message, file.placeOf(attribute)));
    }
    return path ? resolve(unit, path) : [];
  });
}

function binaryIn(recorder: Recorder, unit: string, file: SourceFile): TerragruntUnit['binary'] {
  const value = textOf(file.body, 'terraform_binary', terragruntScope(recorder, unit, file, true));
  return { value, ...file.placeOf(attributeOf(file.body, 'terraform_binary')!) };
}

function sourceDirectoryOf(recorder: Recorder, unit: string, files: SourceFile[]): string | undefined {
  const blocks = files.flatMap((file) => file.body.blocks('terraform').map(({ body }) => ({ file, body })));
  const block = blocks.find(({ body }) => attributeOf(body, 'source'));
  const source = block && textOf(block.body, 'source', terragruntScope(recorder, unit, block.file));
  if (!source || !(source.startsWith('.') || isAbsolute(source))) return undefined;
  return recorder.realpath(resolve(unit, source));
}

function unitFile(recorder: Recorder, directory: string): string | undefined {
  const named = recorder.firstVariable(CONFIG_VARIABLES);
  const path = named && resolve(directory, named);
  return path && recorder.kind(path) === 'file' ? path : firstFile(recorder, [directory], UNIT_FILES);
}

const units = new Cache<TerragruntUnit | undefined>();

/** Undefined where `directory` has no Terragrunt file. Never throws on a user's file. */
export function readTerragruntUnit(recorder: Recorder, directory: string): TerragruntUnit | undefined {
  return units.get(recorder, directory, () => {
    const warnings: Finding[] = [];
    const read = (path: string): SourceFile[] =>
      [
        orWarn(warnings, () => readSource(recorder, path, [...SETTING_WORDS, 'include', 'source'])) ?? [],
      ].flat();
    const path = orWarn(warnings, () => unitFile(recorder, directory));
    if (!path) return undefined;
    const own = read(path);
    const included = own.flatMap(
      (file) => orWarn(warnings, () => includedPaths(recorder, directory, file, warnings)) ?? [],
    );
    // The unit's own value beats an included one, and a later include beats an earlier one.
    const files = [...own, ...included.reverse().flatMap(read)];
    const fileWith = (name: string): SourceFile | undefined =>
      files.find(({ body }) => attributeOf(body, name));

    const requirementsFrom = (name: string): Requirement[] => {
      const source = fileWith(name);
      if (!source) return [];
      const attribute = attributeOf(source.body, name)!;
      const found = orWarn(warnings, () =>
        readConstraint(source, attribute, terragruntScope(recorder, directory, source)),
      );
      if (found?.problem) warnings.push(found.problem);
      if (!found?.written) return [];
      const { constraint } = found.written;
      return [{ ...found, downloaded: false, accepts: (version) => satisfies(version, constraint) }];
    };
    const chooser = fileWith('terraform_binary');
    return {
      binary: chooser && orWarn(warnings, () => binaryIn(recorder, directory, chooser)),
      sourceDirectory: orWarn(warnings, () => sourceDirectoryOf(recorder, directory, files)),
      engineRequirements: requirementsFrom('terraform_version_constraint'),
      terragruntRequirements: requirementsFrom('terragrunt_version_constraint'),
      warnings,
    };
  });
}

export function terragruntRequirements(recorder: Recorder, directory: string): Requirements {
  const unit = readTerragruntUnit(recorder, directory);
  return { requirements: unit?.terragruntRequirements ?? [], warnings: unit?.warnings ?? [] };
}

export function usesTerragrunt(recorder: Recorder, directory: string): boolean {
  return readTerragruntUnit(recorder, directory) !== undefined;
}
