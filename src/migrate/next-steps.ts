// The commands that finish a migration. tfx never runs them: they reach the state, or need a registry.
import { join } from 'node:path';
import { LOCK_FILE } from '../project/lockfile/engine.js';
import { readTerragruntUnit } from '../tools/terragrunt/unit.js';
import type { Context } from '../base/context.js';
import { displayPath } from '../base/reporter.js';
import { shellQuote } from '../base/shell-quote.js';
import { otherEngine, terragrunt } from '../tools/index.js';
import type { Engine } from '../tools/index.js';
import { traitsOf } from '../tools/engine-traits.js';
import { publicUrl } from '../net/urls.js';
import { addressOf } from '../project/lockfile/parse.js';
import { methodsFor, readCliConfig } from '../providers/cli-config.js';
import type { InstallationMethod } from '../providers/cli-config.js';
import { platformsFor } from '../providers/platforms.js';
import type { Platforms } from '../providers/platforms.js';
import type { RootPlan } from './root-plan.js';

/** Without a lock file, the sources are all that there is to go by. */
function providersLeaving({ lock, sources }: RootPlan): string[] {
  const moves = lock?.moves.filter(({ action }) => action === 'moved' || action === 'merged');
  return moves?.map(({ entry }) => entry.name) ?? sources.filter(({ host }) => !host).map(({ name }) => name);
}

/**
 * `state` refuses to run before the locked providers are installed, and `init` before the state is changed.
 * The lock file must come back even when a command fails, or the next `init` would take the newest providers.
 */
function withLockAside(lockWord: string, commands: string[]): string {
  const lines = [
    'set -e',
    `lock=${lockWord}`,
    'mv "$lock" "$lock.aside"',
    `trap 'mv "$lock.aside" "$lock"' EXIT`,
    "trap 'exit 1' HUP INT TERM",
    ...commands,
  ];
  return ['(', ...lines.map((line) => `  ${line}`), ')'].join('\n');
}

function mirrorFlag({ kind, location }: InstallationMethod): string[] {
  if (kind === 'filesystem_mirror') return [`-fs-mirror=${shellQuote(location)}`];
  return kind === 'network_mirror' && URL.canParse(location)
    ? [`-net-mirror=${shellQuote(publicUrl(location))}`]
    : [];
}

/** `providers lock` ignores the mirrors of the CLI configuration, and takes only one source at a time. */
function lockArguments(
  context: Context,
  { lock, directory }: RootPlan,
  target: Engine,
  chosen: Platforms,
): string[] {
  const moves = lock?.moves ?? [];
  if (!moves.some(({ hashes }) => hashes?.length === 0)) return [];
  const config = readCliConfig(context, target);
  const providers = moves.map(({ entry, hashes }) => {
    const provider = { host: target.registryHost, name: entry.name };
    const [flag] = methodsFor(config, provider).slice(0, 1).flatMap(mirrorFlag);
    return { address: addressOf(provider), flag, isDropped: hashes?.length === 0 };
  });
  const dropped = providers.filter(({ isDropped }) => isDropped);
  const platforms = platformsFor(context, directory, chosen).names.map((name) => `-platform=${name}`);
  const isOneSource = providers.every(({ flag }) => flag === dropped[0]!.flag);
  return [...new Set(dropped.map(({ flag }) => flag))].map((flag) => {
    const addresses = isOneSource
      ? []
      : dropped.filter((it) => it.flag === flag).map(({ address }) => address);
    return ['providers', 'lock', ...(flag ? [flag] : []), ...platforms, ...addresses].join(' ');
  });
}

const pathWord = (path: string, cwd: string): string =>
  shellQuote(displayPath(path, cwd).replace(/^-/, './-'));

function commandIn({ recorder, cwd }: Context, root: string, target: Engine, args: string): string {
  const isUnit = readTerragruntUnit(recorder, root) !== undefined;
  if (root === cwd) return `${isUnit ? terragrunt.name : target.name} ${args}`;
  // Terragrunt's own flag for the directory has a different name from one release to the next.
  const directory = pathWord(root, cwd);
  return isUnit
    ? `(cd ${directory} && ${terragrunt.name} ${args})`
    : `${target.name} -chdir=${directory} ${args}`;
}

/** Moves providers to the target's host in a root's state, where the target does not do that by itself. */
export function stateSteps(context: Context, root: string, target: Engine, providers: string[]): string[] {
  const names = traitsOf(target).translatesState ? [] : [...new Set(providers)].sort();
  const replacements = names.map((name) => {
    const addresses = [otherEngine(target), target].map(({ registryHost }) =>
      shellQuote(`${registryHost}/${name}`),
    );
    return commandIn(context, root, target, `state replace-provider -auto-approve ${addresses.join(' ')}`);
  });
  const lock = join(root, LOCK_FILE);
  return names.length > 0 && context.recorder.kind(lock) === 'file'
    ? [withLockAside(pathWord(lock, context.cwd), replacements)]
    : replacements;
}

/** For a POSIX shell in `cwd`, in the order in which they must run. */
export function nextSteps(context: Context, plan: RootPlan, target: Engine, platforms: Platforms): string[] {
  const run = (args: string): string => commandIn(context, plan.directory, target, args);
  return [
    ...stateSteps(context, plan.directory, target, providersLeaving(plan)),
    ...['init', ...lockArguments(context, plan, target, platforms)].map(run),
  ];
}
