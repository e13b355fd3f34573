import { dirname, join, resolve } from 'node:path';
import type { Finding } from '../errors.js';
import { asText, evaluate, scopeWithLocals } from '../hcl/evaluate.js';
import type { Scope, Value } from '../hcl/evaluate.js';
import { attributeOf } from '../hcl/syntax.js';
import type { Body } from '../hcl/syntax.js';
import { foldersUpFrom } from '../system/folders.js';
import type { View } from '../system/view.js';
import { satisfies } from '../version/constraint.js';
import type { Requirement } from './requirements.js';
import { orWarn, readSource } from './source-file.js';
import type { SourceFile } from './source-file.js';
import { readConstraint } from './written-constraint.js';

/** In Terragrunt's order of preference. */
export const TERRAGRUNT_FILES = ['terragrunt.hcl.json', 'terragrunt.hcl'];

const SETTING_WORDS = ['_version_constraint', 'terraform_binary'];

export interface TerragruntUnit {
  engineRequirements: Requirement[];
  terragruntRequirements: Requirement[];
  /** It sets `terraform_binary`. */
  choosesBinary: boolean;
  /** Where it does so. `value` is undefined where it cannot be determined. */
  binary?: { value: string | undefined; file: string; line: number };
  warnings: Finding[];
}

function firstFile(view: View, folders: string[], names: string[]): string | undefined {
  const paths = folders.flatMap((folder) => names.map((name) => join(folder, name)));
  return paths.find((path) => view.kind(path) === 'file');
}

/** The functions that paths of included files are usually made of. */
function pathFunctions(view: View, unit: string): Scope['call'] {
  return (name, args) => {
    const [first, fallback] = args.map(asText);
    switch (name) {
      case 'find_in_parent_folders':
        return firstFile(view, foldersUpFrom(unit).slice(1), first ? [first] : TERRAGRUNT_FILES) ?? fallback;
      case 'get_terragrunt_dir':
      case 'get_original_terragrunt_dir':
        return unit;
      case 'get_repo_root':
      case 'get_path_to_repo_root':
        return foldersUpFrom(unit).find((folder) => view.kind(join(folder, '.git')) !== 'absent');
      case 'dirname':
        return first && dirname(first);
      default:
        return undefined;
    }
  };
}

function scopeOf(view: View, unit: string, { body }: SourceFile): Scope {
  const locals = (): Body['attributes'] => body.blocks('locals').flatMap((block) => block.body.attributes);
  return scopeWithLocals(locals, pathFunctions(view, unit));
}

function includedPaths(view: View, unit: string, file: SourceFile): string[] {
  const scope = scopeOf(view, unit, file);
  const valueOf = (body: Body, name: string): Value | undefined => {
    const attribute = attributeOf(body, name);
    return attribute && evaluate(attribute.expression(), scope);
  };
  // The label is optional, which in JSON makes two shapes.
  const blocks = new Set([...file.body.blocks('include'), ...file.body.blocks('include', 1)]);
  return [...blocks].flatMap(({ body }) => {
    const path = asText(valueOf(body, 'path'));
    return path && valueOf(body, 'merge_strategy') !== 'no_merge' ? resolve(unit, path) : [];
  });
}

function binaryIn(file: SourceFile, scope: Scope): TerragruntUnit['binary'] {
  const attribute = attributeOf(file.body, 'terraform_binary')!;
  return { value: asText(evaluate(attribute.expression(), scope)), ...file.placeOf(attribute) };
}

/** Undefined where `folder` has no Terragrunt file. Never throws on a user's file. */
export function readTerragruntUnit(view: View, folder: string): TerragruntUnit | undefined {
  return view.once(`terragrunt ${folder}`, () => {
    const warnings: Finding[] = [];
    const path = orWarn(warnings, () => firstFile(view, [folder], TERRAGRUNT_FILES));
    if (!path) return undefined;
    const own = orWarn(warnings, () => readSource(view, path, [...SETTING_WORDS, 'include']));
    const included = (own && orWarn(warnings, () => includedPaths(view, folder, own))) ?? [];
    // The unit's own value beats an included one, and a later include beats an earlier one.
    const files = [
      own,
      ...included.reverse().map((it) => orWarn(warnings, () => readSource(view, it, SETTING_WORDS))),
    ];
    const fileWith = (name: string): SourceFile | undefined =>
      files.find((it) => it && attributeOf(it.body, name));

    const requirementsFrom = (name: string): Requirement[] => {
      const source = fileWith(name);
      if (!source) return [];
      const attribute = attributeOf(source.body, name)!;
      const found = orWarn(warnings, () => readConstraint(source, attribute, scopeOf(view, folder, source)));
      if (found?.problem) warnings.push(found.problem);
      if (!found?.written) return [];
      const { constraint } = found.written;
      return [{ ...found, downloaded: false, accepts: (version) => satisfies(version, constraint) }];
    };
    const chooser = fileWith('terraform_binary');
    return {
      binary: chooser && orWarn(warnings, () => binaryIn(chooser, scopeOf(view, folder, chooser))),
      engineRequirements: requirementsFrom('terraform_version_constraint'),
      terragruntRequirements: requirementsFrom('terragrunt_version_constraint'),
      choosesBinary: chooser !== undefined,
      warnings,
    };
  });
}
