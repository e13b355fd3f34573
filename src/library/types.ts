import { TfxError as CodedError } from '../errors.js';
import type { ErrorDetails } from '../errors.js';
import type { ProviderChange } from '../migrate/lock-plan.js';
import type { FindingData, ResolutionData } from '../resolve/describe.js';
import type { EngineName, ToolName } from '../tools/index.js';

export type { EngineName, FindingData as Finding, ProviderChange, ResolutionData as Resolution, ToolName };

/** What every function takes. */
export interface CommonOptions {
  /** The directory to act in. Default: the working directory. */
  cwd?: string;
  /** In place of `process.env`. Give it `TFX_HOME` to keep tfx's files apart from the user's. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Hears what the command line would say about its progress. Nothing is printed. */
  onNotice?: (message: string) => void;
}

export interface ResolveOptions extends CommonOptions {
  /** Default: the engine that a Terragrunt unit names, or else the one that `tf` would run. */
  tool?: ToolName;
  /** Such as `1.6.2`, `1.6` or `~> 1.6`. It stands in for the directory's pins. */
  spec?: string;
}

export interface Installation extends ResolutionData {
  installed: true;
  /** False when it was on this machine already, or another caller fetched it meanwhile. */
  downloaded: boolean;
}

export interface PolicyVerdict {
  /** True when there are no findings. */
  ok: boolean;
  tool: ToolName;
  version: string;
  /** Each breach, and whatever is wrong with the files that hold the policies. */
  findings: FindingData[];
}

export interface MigrateLockOptions extends CommonOptions {
  /** The engine whose lock file it is to become. */
  engine: EngineName;
  /** Work out the result, and write nothing. */
  dryRun?: boolean;
  /** As the flags of `tfx migrate` with these names. */
  offline?: boolean;
  keepHashes?: boolean;
  /** Such as `linux_amd64`. */
  platforms?: readonly string[];
}

export interface LockMigration {
  /** Whether the file changed or, in a dry run, would. False in a directory without one. */
  changed: boolean;
  file: string;
  /** The new text; null when nothing changes. */
  text: string | null;
  providers: ProviderChange[];
  findings: FindingData[];
}

/** A failure that the caller can act on. A later release may add codes, so here a code is any string. */
export interface TfxError extends Omit<CodedError, 'code'> {
  readonly code: string;
}

export const TfxError = CodedError as new (code: string, message: string, details?: ErrorDetails) => TfxError;
