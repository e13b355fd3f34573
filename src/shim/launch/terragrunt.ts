// What the `terragrunt` shim hands to Terragrunt, and what the `tf` shim makes of it.
import { isAbsolute, join, posix, resolve } from 'node:path';
import { TfxError } from '../../errors.js';
import { refreshed } from '../../base/context.js';
import type { Context } from '../../base/context.js';
import { shimFileName } from '../../base/own-files.js';
import { PROJECT_FILE } from '../../config/files.js';
import { pinFilesOf } from '../../project/pins/files.js';
import { scopeOf, treatAsDownloadedFor } from '../../project/scope.js';
import { ENGINES, tofu } from '../../tools/index.js';
import type { ShimName, Tool } from '../../tools/index.js';
import {
  BINARY_VARIABLES,
  CONFIG_FLAG_VARIABLE,
  HANDED_OVER_VARIABLE,
  isOwnPluginCache,
  NO_CACHE_VARIABLE,
  PLUGIN_CACHE_VARIABLE,
} from '../../tools/terragrunt/environment.js';
import { COPY_MARK, UNIT_FILES, VALUES_FILE } from '../../tools/terragrunt/layout.js';
import { readTerragruntUnit } from '../../tools/terragrunt/unit.js';
import { isAtLeast } from '../../version/version.js';
import { writtenTfShim } from '../setup/wanted.js';
import type { Call } from './call.js';

/** Terragrunt asks the engine's version once for all units in which the files listed here are alike. */
const VERSION_FILES_VARIABLE = 'TG_VERSION_MANAGER_FILE_NAME';

function versionFiles({ recorder }: Context): string {
  const pins = ENGINES.flatMap((engine) => pinFilesOf(recorder, engine)).flatMap(({ name, lockName }) =>
    name.includes('*') ? [] : [name, ...(lockName ? [posix.join(name, '..', lockName)] : [])],
  );
  const names = [...new Set(pins), PROJECT_FILE];
  const above = ['', '../', '../../', '../../../'].flatMap((up) => names.map((name) => up + name));
  return [...UNIT_FILES, VALUES_FILE, ...above].join();
}

const ENGINE_SHIMS: ShimName[] = [...ENGINES.map(({ name }) => name), 'tf'];

async function tfShim(context: Context): Promise<string> {
  const written = writtenTfShim(context);
  if (written) return written;
  // TFX_HOME may name a home that has no shims yet.
  await (await import('../setup/write.js')).writeShims(context);
  return writtenTfShim(refreshed(context)) ?? join(context.paths.shims, shimFileName('tf'));
}

/** Whether Terragrunt can be left to run the unit's `terraform_binary`. It cannot run a shim that the user does without. */
function namesItsOwnBinary({ recorder, paths }: Context, directory: string): boolean {
  const binary = readTerragruntUnit(recorder, directory)?.binary;
  const shim = ENGINE_SHIMS.find((name) => name === binary?.value);
  return shim ? recorder.isExecutable(join(paths.shims, shimFileName(shim))) : binary !== undefined;
}

/**
 * Terragrunt prefers a `tofu` on PATH, and with our shims there usually is one. Handing it `tf` gives each
 * unit its own engine instead.
 */
export async function terragruntVariables(
  context: Context,
  directory: string,
): Promise<Record<string, string>> {
  const { recorder } = context;
  const shim = await tfShim(context);
  // A hook may start Terragrunt again, with the variables that were set here.
  const isNested = recorder.variable(HANDED_OVER_VARIABLE) !== undefined;
  if (!isNested && recorder.firstVariable(BINARY_VARIABLES)) return {};
  const run = {
    [HANDED_OVER_VARIABLE]: directory,
    [CONFIG_FLAG_VARIABLE]: recorder.variable(CONFIG_FLAG_VARIABLE) ?? '',
  };
  if (isNested) return run;
  const cache = { [NO_CACHE_VARIABLE]: recorder.variable(PLUGIN_CACHE_VARIABLE) ? '' : '1' };
  if (namesItsOwnBinary(context, directory)) return cache;
  return {
    ...Object.fromEntries(BINARY_VARIABLES.map((name) => [name, shim])),
    [VERSION_FILES_VARIABLE]: recorder.variable(VERSION_FILES_VARIABLE) ?? versionFiles(context),
    ...run,
    ...cache,
  };
}

/**
 * Where the first engine that Terragrunt asks is OpenTofu 1.10 or later, it gives all units one plugin cache.
 * No other engine can share one safely, so it is taken away from them. `engine` is absent for a unit's own program.
 */
export function withoutSharedCache(
  { recorder }: Context,
  engine?: { tool: Tool; version: string },
): Record<string, undefined> {
  if (engine?.tool === tofu && isAtLeast(engine.version, '1.10.0')) return {};
  const cache = recorder.variable(NO_CACHE_VARIABLE) && recorder.variable(PLUGIN_CACHE_VARIABLE);
  // A unit's `env_vars`, or a hook, may have set another.
  return cache && isOwnPluginCache(recorder, cache) ? { [PLUGIN_CACHE_VARIABLE]: undefined } : {};
}

/** What a call of `tf` stands for: a shim in a directory, or a program that the unit names. */
export interface LaunchTarget {
  shim: ShimName;
  directory: string;
  program?: string;
}

/** The shim that a program is, by whatever path. Were `tf` to start itself as a unit's own program, it would never end. */
function shimAt({ recorder, paths }: Context, program: string): ShimName | undefined {
  const real = (path: string): string => recorder.realpath(path) ?? path;
  return ENGINE_SHIMS.find((shim) =>
    [shim, shimFileName(shim)].some((name) =>
      isAbsolute(program) ? real(program) === real(join(paths.shims, name)) : program === name,
    ),
  );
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
        hint: 'Write it as plain text, or run Terragrunt in the unit itself. A guess could switch its engine.',
      },
    );
  }
  const program = /[/\\]/.test(value) ? resolve(directory, value) : value;
  const shim = shimAt(context, program);
  return shim ? { shim } : { shim: 'tf', program };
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
