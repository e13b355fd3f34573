import { isAbsolute, join, resolve } from 'node:path';
import { TfxError } from '../../errors.js';
import { pinFiles } from '../../project/pins/pins.js';
import { scopeOf, treatAsDownloadedFor } from '../../project/scope.js';
import { COPY_MARK } from '../../tools/terragrunt/layout.js';
import {
  BINARY_VARIABLES,
  CONFIG_FLAG_VARIABLE,
  HANDED_OVER_VARIABLE,
} from '../../tools/terragrunt/environment.js';
import { readTerragruntUnit } from '../../tools/terragrunt/unit.js';
import { PROJECT_FILE } from '../../config/files.js';
import type { Context } from '../../base/context.js';
import { ENGINES, SHIM_NAMES } from '../../tools/index.js';
import type { ShimName } from '../../tools/index.js';
import type { Call } from './call.js';

/** Terragrunt asks the engine's version once for all units in which the files listed here are alike. */
const VERSION_FILES_VARIABLE = 'TG_VERSION_MANAGER_FILE_NAME';
const PIN_FILES = [...new Set(ENGINES.flatMap(pinFiles).map(([name]) => name)), PROJECT_FILE];
const VERSION_FILES = [
  'terragrunt.hcl',
  ...['', '../', '../../', '../../../'].flatMap((up) => PIN_FILES.map((name) => up + name)),
];

/**
 * Terragrunt prefers a `tofu` on PATH, and with our shims there always is one. Handing it `tf` gives each
 * unit its own engine instead.
 */
export async function terragruntVariables(
  context: Context,
  directory: string,
): Promise<Record<string, string>> {
  const { recorder, paths } = context;
  const shim = join(paths.shims, process.platform === 'win32' ? 'tf.cmd' : 'tf');
  // TFX_HOME may name a home that has no shims yet.
  if (!recorder.isExecutable(shim)) await (await import('../setup/write.js')).writeShims(context);
  // A hook may start Terragrunt again, with the variables that were set here.
  const isNested = recorder.variable(HANDED_OVER_VARIABLE) !== undefined;
  if (!isNested && BINARY_VARIABLES.some((name) => recorder.variable(name))) return {};
  const run = {
    [HANDED_OVER_VARIABLE]: directory,
    [CONFIG_FLAG_VARIABLE]: recorder.variable(CONFIG_FLAG_VARIABLE) ?? '',
  };
  if (isNested) return run;
  if (readTerragruntUnit(recorder, directory)?.binary) return {};
  return {
    ...Object.fromEntries(BINARY_VARIABLES.map((name) => [name, shim])),
    [VERSION_FILES_VARIABLE]: recorder.variable(VERSION_FILES_VARIABLE) ?? VERSION_FILES.join(),
    ...run,
  };
}

/** What a call of `tf` stands for: a shim in a directory, or a program that the unit names. */
export interface LaunchTarget {
  shim: ShimName;
  directory: string;
  program?: string;
}

/**
 * The variables above overrule each unit's `terraform_binary`. So `tf` honours that itself, but only under
 * Terragrunt, which would have run the same program.
 */
function unitsChoice(context: Context, directory: string): Pick<LaunchTarget, 'shim' | 'program'> {
  const binary = readTerragruntUnit(context.recorder, scopeOf(context, directory).anchor)?.binary;
  if (!binary) return { shim: 'tf' };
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
  const shim = SHIM_NAMES.find((name) => value === name || value === join(context.paths.shims, name));
  if (shim) return { shim };
  return {
    shim: 'tf',
    program: isAbsolute(value) || /[/\\]/.test(value) ? resolve(directory, value) : value,
  };
}

export async function targetOfTf(context: Context, called: string, call: Call): Promise<LaunchTarget> {
  const { recorder } = context;
  const startedIn = recorder.variable(HANDED_OVER_VARIABLE);
  if (!startedIn) return { shim: 'tf', directory: called };

  let directory = called;
  const { anchor } = scopeOf(context, called);
  if (anchor === called && recorder.kind(join(called, COPY_MARK)) === 'file') {
    const { unitOfCopy } = await import('./terragrunt-units.js');
    treatAsDownloadedFor(context, called, await unitOfCopy(context, called, startedIn));
  } else if (!readTerragruntUnit(recorder, anchor)) {
    // A run over many units starts by asking the version at the top, where no engine may be wanted at all.
    recorder.markUnrepeatable();
    const { unitsBelow } = await import('./terragrunt-units.js');
    if (call.asksVersion) [directory = called] = await unitsBelow(context, called);
  }
  return { ...unitsChoice(context, directory), directory };
}
