import type { ShimName } from '../../tools/index.js';

/** What a shim needs to know about its arguments. */
export interface Call {
  /** The directory that the arguments name, as written. */
  directory?: string;
  /** The first word that is no option; empty if there is none. */
  command: string;
  asksVersion: boolean;
  asksHelp: boolean;
  /** Terragrunt's `--config`. */
  config?: string;
}

export const VERSION_FLAGS: readonly string[] = ['-v', '-version', '--version'];
export const CHDIR_PREFIX = '-chdir=';

// The engines run these whatever `required_version` says.
const UNCONSTRAINED_COMMANDS = new Set([
  '',
  'fmt',
  'output',
  'show',
  'workspace',
  'providers',
  'metadata',
  'login',
  'logout',
]);
const TERRAGRUNT_DIRECTORY_FLAG = /^--?(?:terragrunt-)?working-dir(?:=(.*))?$/s;
const TERRAGRUNT_CONFIG_FLAG = /^--?(?:terragrunt-)?config(?:=(.*))?$/s;

/** The bash test for arguments that hold neither flag. */
export const NO_TERRAGRUNT_FLAGS = '$* != *-working-dir* && $* != *-config*';

/** The value of a Terragrunt flag, written as `--flag=value` or `--flag value`. */
function flagValue(args: readonly string[], flag: RegExp): string | undefined {
  const index = args.findIndex((word) => flag.test(word));
  return index < 0 ? undefined : (flag.exec(args[index]!)![1] ?? args[index + 1]);
}

export function parseCall(shim: ShimName, args: readonly string[]): Call {
  const commandIndex = args.findIndex((word) => !word.startsWith('-'));
  const command = args[commandIndex] ?? '';
  const chdir = args
    .slice(0, commandIndex < 0 ? undefined : commandIndex)
    .findLast((word) => word.startsWith(CHDIR_PREFIX));
  return {
    directory:
      shim === 'terragrunt' ? flagValue(args, TERRAGRUNT_DIRECTORY_FLAG) : chdir?.slice(CHDIR_PREFIX.length),
    config: shim === 'terragrunt' ? flagValue(args, TERRAGRUNT_CONFIG_FLAG) : undefined,
    command,
    asksHelp: args.some((word) => /^(-h|--?help)$/.test(word)),
    asksVersion: command === 'version' || args.some((word) => VERSION_FLAGS.includes(word)),
  };
}

export function runsRegardless({ command, asksVersion, asksHelp }: Call): boolean {
  return asksVersion || asksHelp || UNCONSTRAINED_COMMANDS.has(command);
}
