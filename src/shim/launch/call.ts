import { isEngine, toolOfShim } from '../../tools/index.js';
import type { CallOption, ShimName, Tool } from '../../tools/index.js';

/** What a shim needs to know about its arguments. */
export interface Call {
  /** The directory that the arguments name, as written. */
  directory?: string;
  /** The first word that is no option; empty if there is none. */
  command: string;
  asksVersion: boolean;
  asksHelp: boolean;
  /** The file of settings that the arguments name, as with Terragrunt's `--config`. */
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

/** The tool behind a shim, unless that is an engine. */
export function companionOf(shim: ShimName): Tool | undefined {
  const tool = toolOfShim(shim);
  return tool && !isEngine(tool) ? tool : undefined;
}

function flagValue(args: readonly string[], option: CallOption | undefined): string | undefined {
  if (!option) return undefined;
  const flag = new RegExp(`^--?(?:${option.flags.join('|')})(?:=(.*))?$`, 's');
  const index = args.findIndex((word) => flag.test(word));
  return index < 0 ? undefined : (flag.exec(args[index]!)![1] ?? args[index + 1]);
}

export function parseCall(shim: ShimName, args: readonly string[]): Call {
  const commandIndex = args.findIndex((word) => !word.startsWith('-'));
  const command = args[commandIndex] ?? '';
  const chdir = args
    .slice(0, commandIndex < 0 ? undefined : commandIndex)
    .findLast((word) => word.startsWith(CHDIR_PREFIX));
  const companion = companionOf(shim);
  return {
    directory: companion ? flagValue(args, companion.directoryOption) : chdir?.slice(CHDIR_PREFIX.length),
    config: flagValue(args, companion?.configOption),
    command,
    asksHelp: args.some((word) => /^(-h|--?help)$/.test(word)),
    asksVersion: command === 'version' || args.some((word) => VERSION_FLAGS.includes(word)),
  };
}

export function runsRegardless({ command, asksVersion, asksHelp }: Call): boolean {
  return asksVersion || asksHelp || UNCONSTRAINED_COMMANDS.has(command);
}
