import { isAbsolute, join, resolve } from 'node:path';
import { warning } from '../../errors.js';
import type { Finding } from '../../errors.js';
import { asText, evaluate } from '../../hcl/evaluate.js';
import type { Scope } from '../../hcl/evaluate.js';
import { attributeOf } from '../../hcl/syntax.js';
import type { Body } from '../../hcl/syntax.js';
import { foldersUpFrom } from '../../base/directories.js';
import type { View } from '../../base/recorder.js';
import { satisfies } from '../../version/constraint.js';
import type { Requirement } from '../../project/module/requirements.js';
import { orWarn, readSource } from '../source-file.js';
import type { SourceFile } from '../source-file.js';
import { firstFile, TERRAGRUNT_FILES, terragruntScope } from './functions.js';
import { readConstraint } from '../written-constraint.js';

/** Carries Terragrunt's `--config` from its shim to the `tf` shim. */
export const CONFIG_FLAG_VARIABLE = '_TFX_TERRAGRUNT_CONFIG';

const SETTING_WORDS = ['_version_constraint', 'terraform_binary'];

export interface TerragruntUnit {
  engineRequirements: Requirement[];
  terragruntRequirements: Requirement[];
  /** Where it sets `terraform_binary`. `value` is undefined where it cannot be determined. */
  binary?: { value: string | undefined; file: string; line: number };
  /** The real path of its `source`, where that is a folder on this machine. */
  sourceFolder?: string;
  warnings: Finding[];
}

function textOf(body: Body, name: string, scope: Scope): string | undefined {
  const attribute = attributeOf(body, name);
  return attribute && asText(evaluate(attribute.expression(), scope));
}

/** Whether an include that cannot be followed may be hiding something that matters. */
function mayHideSettings(view: View, unit: string): boolean {
  const files = foldersUpFrom(unit)
    .slice(1)
    .flatMap((folder) => view.list(folder, ['.hcl']).map((name) => join(folder, name)));
  return files.some((path) => view.readIfMentions(path, SETTING_WORDS));
}

function includedPaths(view: View, unit: string, file: SourceFile, warnings: Finding[]): string[] {
  const scope = terragruntScope(view, unit, file, true);
  // The label is optional, which in JSON makes two shapes.
  const blocks = new Set([...file.body.blocks('include'), ...file.body.blocks('include', 1)]);
  return [...blocks].flatMap(({ body }) => {
    const attribute = attributeOf(body, 'path');
    if (!attribute || textOf(body, 'merge_strategy', scope) === 'no_merge') return [];
    const path = textOf(body, 'path', scope);
    if (!path && orWarn([], () => mayHideSettings(view, unit))) {
      const message =
        'tfx cannot work out this path, so it misses any terraform_binary or version constraint there.';
      warnings.push(warning('include-unknown', message, file.placeOf(attribute)));
    }
    return path ? resolve(unit, path) : [];
  });
}

function binaryIn(view: View, unit: string, file: SourceFile): TerragruntUnit['binary'] {
  const value = textOf(file.body, 'terraform_binary', terragruntScope(view, unit, file, true));
  return { value, ...file.placeOf(attributeOf(file.body, 'terraform_binary')!) };
}

function sourceFolderOf(view: View, unit: string, files: SourceFile[]): string | undefined {
  const blocks = files.flatMap((file) => file.body.blocks('terraform').map(({ body }) => ({ file, body })));
  const block = blocks.find(({ body }) => attributeOf(body, 'source'));
  const source = block && textOf(block.body, 'source', terragruntScope(view, unit, block.file));
  if (!source || !(source.startsWith('.') || isAbsolute(source))) return undefined;
  return view.realpath(resolve(unit, source));
}

function unitFile(view: View, folder: string): string | undefined {
  const named =
    view.variable(CONFIG_FLAG_VARIABLE) ?? view.variable('TG_CONFIG') ?? view.variable('TERRAGRUNT_CONFIG');
  const path = named && resolve(folder, named);
  return path && view.kind(path) === 'file' ? path : firstFile(view, [folder], TERRAGRUNT_FILES);
}

/** Undefined where `folder` has no Terragrunt file. Never throws on a user's file. */
export function readTerragruntUnit(view: View, folder: string): TerragruntUnit | undefined {
  return view.once(`terragrunt ${folder}`, () => {
    const warnings: Finding[] = [];
    const read = (path: string): SourceFile[] =>
      [orWarn(warnings, () => readSource(view, path, [...SETTING_WORDS, 'include', 'source'])) ?? []].flat();
    const path = orWarn(warnings, () => unitFile(view, folder));
    if (!path) return undefined;
    const own = read(path);
    const included = own.flatMap(
      (file) => orWarn(warnings, () => includedPaths(view, folder, file, warnings)) ?? [],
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
        readConstraint(source, attribute, terragruntScope(view, folder, source)),
      );
      if (found?.problem) warnings.push(found.problem);
      if (!found?.written) return [];
      const { constraint } = found.written;
      return [{ ...found, downloaded: false, accepts: (version) => satisfies(version, constraint) }];
    };
    const chooser = fileWith('terraform_binary');
    return {
      binary: chooser && orWarn(warnings, () => binaryIn(view, folder, chooser)),
      sourceFolder: orWarn(warnings, () => sourceFolderOf(view, folder, files)),
      engineRequirements: requirementsFrom('terraform_version_constraint'),
      terragruntRequirements: requirementsFrom('terragrunt_version_constraint'),
      warnings,
    };
  });
}
