import { join } from 'node:path';
import type { View } from '../../base/recorder.js';
import { ENGINES, otherEngine, terraform, tofu } from '../../tools/index.js';
import type { Engine } from '../../tools/index.js';
import { dialectOf } from '../module/dialects.js';
import { providerUses } from '../module/provider-uses.js';
import { orWarn, readSource } from '../../tools/source-file.js';
import type { SourceFile } from '../../tools/source-file.js';
import { readTerragruntUnit } from '../../tools/terragrunt/unit.js';

export const LOCK_FILE = '.terraform.lock.hcl';

/** The first line that the engines write, around the name of the program. */
export const LOCK_HEADER = /^(# This file is maintained automatically by ")(terraform|tofu|opentf)( init")/m;

function readLock(view: View, folder: string): SourceFile | undefined {
  return orWarn([], () => readSource(view, join(folder, LOCK_FILE)));
}

/** The `host/namespace/type` of each entry that can be made out. */
export function lockedAddresses(view: View, folder: string): string[] {
  const blocks = readLock(view, folder)?.body.blocks('provider', 1) ?? [];
  return blocks.map(({ labels }) => (labels[0] ?? '').toLowerCase());
}

function enginesOf(addresses: string[]): Engine[] {
  return ENGINES.filter(({ registryHost }) => addresses.some((it) => it.startsWith(`${registryHost}/`)));
}

/** Either engine locks a source that names its host under that host, so such entries say nothing. */
function withoutNamedHosts(view: View, folder: string, engine: Engine, addresses: string[]): string[] {
  const source = readTerragruntUnit(view, folder)?.sourceFolder;
  const uses = [folder, source ?? []].flat().flatMap((each) => providerUses(view, each, dialectOf(engine)));
  const named = new Set(uses.map(({ host, name }) => `${host}/${name}`));
  return addresses.filter((address) => !named.has(address));
}

/** Whose lock file this is. Undefined without one, or where it would serve either engine. Never throws. */
export function lockedEngine(view: View, folder: string): Engine | undefined {
  const addresses = lockedAddresses(view, folder);
  const engines = enginesOf(addresses);
  if (engines.length === 0) return undefined;
  const program = LOCK_HEADER.exec(readLock(view, folder)!.text)?.[2];
  const writer = program === undefined ? undefined : program === terraform.name ? terraform : tofu;
  if (engines.length === 1 && (writer ?? engines[0]) === engines[0]) return engines[0];

  const telling = enginesOf(withoutNamedHosts(view, folder, writer ?? tofu, addresses));
  return telling.length === 1 ? telling[0] : writer;
}

/** Whether `init` would drop a pin, because it is filed under the other engine's host alone. */
export function hasStrandedPins(view: View, folder: string, engine: Engine): boolean {
  const addresses = lockedAddresses(view, folder);
  const otherHost = `${otherEngine(engine).registryHost}/`;
  const withoutTwin = addresses.filter(
    (address) =>
      address.startsWith(otherHost) &&
      !addresses.includes(`${engine.registryHost}/${address.slice(otherHost.length)}`),
  );
  return withoutTwin.length > 0 && withoutNamedHosts(view, folder, engine, withoutTwin).length > 0;
}
