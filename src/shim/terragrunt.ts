import { isAbsolute, join, resolve } from 'node:path';
import { TfxError } from '../errors.js';
import { scopeOf } from '../project/scope.js';
import { readTerragruntUnit } from '../project/terragrunt.js';
import type { Context } from '../system/context.js';
import { SHIM_NAMES } from '../tools/index.js';
import type { ShimName } from '../tools/index.js';

// The second is what Terragrunt called it before 0.73.
const BINARY_VARIABLES = ['TG_TF_PATH', 'TERRAGRUNT_TFPATH'];

/** Tells the `tf` shim that it stands in for Terragrunt's default, not for the user's choice. */
const HANDED_OVER = '_TFX_HANDED_TO_TERRAGRUNT';

/**
 * Terragrunt prefers a `tofu` on PATH, and with our shims there always is one. Handing it `tf` gives each
 * unit its own engine instead.
 */
export function terragruntVariables({ view, paths }: Context, folder: string): Record<string, string> {
  if (BINARY_VARIABLES.some((name) => view.variable(name))) return {};
  if (readTerragruntUnit(view, folder)?.choosesBinary) return {};
  const shim = join(paths.shims, process.platform === 'win32' ? 'tf.cmd' : 'tf');
  return { ...Object.fromEntries(BINARY_VARIABLES.map((name) => [name, shim])), [HANDED_OVER]: '1' };
}

/**
 * In a run over many units, the variable above overrules each unit's `terraform_binary`. So `tf` honours
 * that itself, but only under Terragrunt, which would have run the same program.
 */
export function unitsOwnProgram(
  context: Context,
  folder: string,
): { shim?: ShimName; program?: string } | undefined {
  if (!context.view.variable(HANDED_OVER)) return undefined;
  const binary = readTerragruntUnit(context.view, scopeOf(context, folder).anchor)?.binary;
  if (!binary) return undefined;
  const { value, file, line } = binary;
  if (value === undefined) {
    throw new TfxError(
      'terraform-binary-unknown',
      'tfx cannot work out this terraform_binary in a run over many units.',
      {
        file,
        line,
        hint: 'Write it as plain text, or run Terragrunt in the unit itself.',
      },
    );
  }
  const isPath = isAbsolute(value) || /[/\\]/.test(value);
  const shim = SHIM_NAMES.find((name) => value === name || value === join(context.paths.shims, name));
  return shim ? { shim } : { program: isPath ? resolve(folder, value) : value };
}
