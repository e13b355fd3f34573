// The environment variables that Terragrunt reads, and those that its shim leaves for the `tf` shim.
import { basename, dirname } from 'node:path';
import type { Context } from '../../base/context.js';

/** Names the engine. The second is what older Terragrunts call it. */
export const BINARY_VARIABLES = ['TG_TF_PATH', 'TERRAGRUNT_TFPATH'];
export const DOWNLOAD_VARIABLES = ['TG_DOWNLOAD_DIR', 'TERRAGRUNT_DOWNLOAD'];
export const PLUGIN_CACHE_VARIABLE = 'TF_PLUGIN_CACHE_DIR';

/** Holds the directory that Terragrunt was started for. It tells `tf` that no user chose it. */
export const HANDED_OVER_VARIABLE = '_TFX_TERRAGRUNT_FOLDER';
/** Carries Terragrunt's `--config` from its shim to the `tf` shim. */
export const CONFIG_FLAG_VARIABLE = '_TFX_TERRAGRUNT_CONFIG';
export const CONFIG_VARIABLES = [CONFIG_FLAG_VARIABLE, 'TG_CONFIG', 'TERRAGRUNT_CONFIG'];

export interface EngineOverride {
  variable: string;
  binary: string;
}

/** The variable, if there is one, with which the user makes Terragrunt run one binary in every unit. */
export function engineOverride({ recorder, paths }: Context): EngineOverride | undefined {
  if (recorder.variable(HANDED_OVER_VARIABLE)) return undefined;
  const isTfShim = (binary: string): boolean =>
    binary === 'tf' || (dirname(binary) === paths.shims && /^tf(\.|$)/.test(basename(binary)));
  return BINARY_VARIABLES.flatMap((variable) => {
    const binary = recorder.variable(variable);
    return binary && !isTfShim(binary) ? { variable, binary } : [];
  })[0];
}
