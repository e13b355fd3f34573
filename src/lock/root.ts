// What one root's lock file should hold.
import type { Context } from '../base/context.js';
import { editablePath } from '../base/project-files.js';
import { findingFrom, TfxError, warning } from '../errors.js';
import type { Finding } from '../errors.js';
import { resolveShim } from '../install/resolve.js';
import { constraintsText, parseProviderConstraints } from '../project/lockfile/constraints.js';
import { lockedEngine, lockWriter } from '../project/lockfile/engine.js';
import type { Locked } from '../project/lockfile/format.js';
import {
  providerNeeds,
  readLockFile,
  refusedVersions,
  unlockedProviders,
} from '../project/lockfile/locked-root.js';
import { addressOf } from '../project/lockfile/parse.js';
import type { LockEntry, LockFile } from '../project/lockfile/parse.js';
import { methodsFor, readCliConfig } from '../providers/cli-config.js';
import { findOffer, hashOffer, registryOf } from '../providers/hashes.js';
import type { HashedPackage, Offer } from '../providers/hashes.js';
import { platformsFor, settingsUpToPlatforms } from '../providers/platforms.js';
import type { Platforms } from '../providers/platforms.js';
import { chooseEngine } from '../resolve/engine.js';
import type { Engine, EngineName } from '../tools/index.js';
import { isAtLeast } from '../version/version.js';
import { confirmBuild, requireSignedZips } from './contradictions.js';

/** The first release that also records what its own registry lists for other platforms. */
const RECORDS_ALL_LISTED: Partial<Record<EngineName, string>> = { tofu: '1.12.0' };
/** The first release that also records the `zh:` which a network mirror lists. */
const RECORDS_MIRRORED_ZIPS: Partial<Record<EngineName, string>> = { tofu: '1.10.0' };

export interface ProviderPlan {
  entry: LockEntry;
  /** The entry as it should be. */
  locked: Locked;
  offer?: Offer;
}

export interface RootPlan {
  directory: string;
  findings: Finding[];
  /** Absent where there is no lock file, or it cannot be read. `path` has its links resolved. */
  file?: { lock: LockFile; path: string; engine: Engine; version?: string; platforms: Platforms };
  /** The entries that get hashes. */
  providers: ProviderPlan[];
}

/** The lock file decides, so that locking never moves a root to the other engine. */
function engineOf(context: Context, directory: string, lock: LockFile): Engine {
  const locked = lockedEngine(context.recorder, directory);
  if (locked) return locked;
  const { engine, requested } = chooseEngine(context, directory, true);
  return requested ? engine : (lockWriter(lock.text) ?? engine);
}

/** Only where it makes a difference, and only as far as it is known without an index. */
async function versionOf(context: Context, directory: string, engine: Engine): Promise<string | undefined> {
  if (!RECORDS_ALL_LISTED[engine.name]) return undefined;
  try {
    return (await resolveShim({ ...context, offline: true }, engine.name, directory)).version;
  } catch (error) {
    if (error instanceof TfxError) return undefined;
    throw error;
  }
}

async function fillPlan(context: Context, plan: RootPlan, chosen: Platforms): Promise<void> {
  const { directory, findings } = plan;
  const lock = readLockFile(context.recorder, directory);
  if (!lock) return;
  const path = editablePath(context, lock.path);
  const engine = engineOf(context, directory, lock);
  const version = await versionOf(context, directory, engine);
  plan.file = { lock, path, engine, version, platforms: platformsFor(context, directory, chosen) };
  const needs = providerNeeds(context.recorder, directory, engine, version);
  // A setting that cannot be read, or is misspelt, may be the one that names the platforms.
  const problems = (chosen.required ? [] : settingsUpToPlatforms(context, directory)).flatMap(
    (it) => it.problems,
  );
  const unreadable = problems.filter(
    ({ code, message }) => code === 'invalid-settings' || message.startsWith('"platforms"'),
  );
  findings.push(
    ...[...unreadable, ...refusedVersions(lock, needs, engine)].map((it): Finding => ({
      ...it,
      severity: 'error',
    })),
    ...problems.filter(({ code }) => code === 'unknown-setting'),
    ...unlockedProviders(lock, needs, engine),
  );
  // Other roots may need other things of a lock file that is a link.
  const isComplete = needs.isComplete && path === lock.path;
  for (const entry of lock.entries) {
    const uses = needs.uses.get(addressOf(entry));
    if (isComplete && !uses) {
      const message = `The configuration does not use ${addressOf(entry)}, so its entry stays as it is.`;
      findings.push(warning('lock-unused', message, { file: lock.path, line: entry.line }));
      continue;
    }
    const terms = isComplete && parseProviderConstraints(uses!.flatMap(({ constraints }) => constraints));
    const constraints = terms ? constraintsText(terms) || undefined : entry.constraints;
    plan.providers.push({ entry, locked: { ...entry, constraints } });
  }
}

/** Asks no server. */
export async function planRoot(context: Context, directory: string, chosen: Platforms): Promise<RootPlan> {
  const plan: RootPlan = { directory, findings: [], providers: [] };
  try {
    await fillPlan(context, plan, chosen);
  } catch (error) {
    plan.findings.push(findingFrom(error, 'error'));
  }
  return plan;
}

/** Downloads no package. */
export async function findPackages(
  context: Context,
  { directory, file }: RootPlan,
  provider: ProviderPlan,
): Promise<Finding[]> {
  const { entry } = provider;
  const config = readCliConfig(context, file!.engine);
  const search = { config, methods: methodsFor(config, entry), platforms: file!.platforms, directory };
  provider.offer = await findOffer(context, search, entry);
  requireSignedZips(entry, provider.offer);
  return [];
}

function recordedHashes(
  { env }: Context,
  { file }: RootPlan,
  offer: Offer,
  packages: HashedPackage[],
): string[] {
  const { engine, version } = file!;
  const has = ({ [engine.name]: since }: Partial<Record<EngineName, string>>): boolean =>
    since !== undefined && version !== undefined && isAtLeast(version, since);
  const takesAllListed =
    has(RECORDS_ALL_LISTED) &&
    offer.provider.host === engine.registryHost &&
    env.OPENTOFU_ENFORCE_GPG_VALIDATION !== 'true';
  const listed = packages.flatMap(({ release, platform }) => {
    if (release.signed) return takesAllListed ? [...release.listed.values()].map(({ h1 }) => h1) : [];
    return has(RECORDS_MIRRORED_ZIPS) ? release.listed.get(platform)?.zh : [];
  });
  const hashes = [...packages.map(({ h1 }) => h1), ...(registryOf(offer)?.signed?.all ?? []), ...listed];
  return hashes.filter((hash) => hash !== undefined);
}

export async function addHashes(
  context: Context,
  plan: RootPlan,
  provider: ProviderPlan,
): Promise<Finding[]> {
  const { entry, locked, offer } = provider;
  const packages = await hashOffer(offer!);
  const findings = await confirmBuild(entry, offer!, packages);
  locked.hashes = [...new Set([...entry.hashes, ...recordedHashes(context, plan, offer!, packages)])];
  return findings;
}
