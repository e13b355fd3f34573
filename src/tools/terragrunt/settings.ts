// The attributes of a Terragrunt file that decide what runs.
import { warning } from '../../errors.js';
import type { Finding, Place } from '../../errors.js';
import type { Recorder } from '../../base/recorder.js';
import { asText } from '../../hcl/evaluate.js';
import { attributeOf } from '../../hcl/syntax.js';
import type { Attribute } from '../../hcl/syntax.js';
import { satisfies } from '../../version/constraint.js';
import type { SourceFile } from '../source-file.js';
import { readConstraint } from '../written-constraint.js';
import type { Requirement } from '../written-constraint.js';
import { Evaluation } from './evaluation.js';
import type { UnitPlace } from './evaluation.js';

/** A file without any of these sets none of them. */
export const SETTING_WORDS = ['_version_constraint', 'terraform_binary'];

export interface BinarySetting extends Required<Place> {
  /** Undefined where it cannot be determined. It may be secret, so it must reach no message. */
  value: string | undefined;
}

export interface Settings {
  engineRequirements: Requirement[];
  terragruntRequirements: Requirement[];
  /** Where `terraform_binary` is set. */
  binary?: BinarySetting;
  warnings: Finding[];
}

interface Setting {
  file: SourceFile;
  attribute: Attribute;
  evaluation: Evaluation;
  text: string | undefined;
}

function requirementFrom({ file, attribute, evaluation }: Setting, warnings: Finding[]): Requirement[] {
  const { problem, ...found } = readConstraint(file, attribute, evaluation.scopeOf(file));
  if (evaluation.mayBeSecret) found.text = `${attribute.name} (its value is not shown)`;
  if (problem?.code === 'constraint-malformed' && evaluation.mayBeSecret) {
    const message = `The value of ${attribute.name} is not a version constraint, so it plays no part in choosing a version.`;
    warnings.push(warning('constraint-malformed', message, found));
  } else if (problem) warnings.push(problem);
  const constraint = found.written?.constraint;
  return constraint
    ? [{ ...found, downloaded: false, accepts: (version) => satisfies(version, constraint) }]
    : [];
}

/** `files` are in order of precedence. As in Terragrunt, an empty value gives way to the next. */
export function readSettings(recorder: Recorder, unit: UnitPlace, files: SourceFile[]): Settings {
  const find = (name: string): Setting | undefined => {
    for (const file of files) {
      const attribute = attributeOf(file.body, name);
      const evaluation = new Evaluation(recorder, unit);
      const value = evaluation.valueOf(file, attribute);
      if (attribute && value !== '' && value !== null)
        return { file, attribute, evaluation, text: asText(value) };
    }
    return undefined;
  };
  const warnings: Finding[] = [];
  const requirementsFrom = (name: string): Requirement[] => {
    const setting = find(name);
    return setting ? requirementFrom(setting, warnings) : [];
  };
  const binary = find('terraform_binary');
  return {
    engineRequirements: requirementsFrom('terraform_version_constraint'),
    terragruntRequirements: requirementsFrom('terragrunt_version_constraint'),
    binary: binary && { value: binary.text, ...binary.file.placeOf(binary.attribute) },
    warnings,
  };
}
