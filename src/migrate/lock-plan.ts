import { join } from 'node:path';
import { findingFrom, TfxError, warning } from '../errors.js';
import type { Finding } from '../errors.js';
import { LOCK_FILE, lockedEngine } from '../project/lockfile/engine.js';
import type { FileEdit } from '../project/pins/edits.js';
import { isOffline } from '../config/settings.js';
import type { Context } from '../base/context.js';
import type { Engine } from '../tools/index.js';
import { readRegistryConfig } from '../providers/cli-config.js';
import { isRebuilt } from '../tools/engine-traits.js';
import { HashSource } from '../providers/hashes.js';
import type { Platforms } from '../providers/hashes.js';
import { addressOf, MAX_LOCK_BYTES, parseLock } from '../project/lockfile/parse.js';
import type { LockFile } from '../project/lockfile/parse.js';
import { needsHashes, planMoves } from './lock-moves.js';
import type { Move, Source } from './lock-moves.js';
import { rewriteLock } from './lock-rewrite.js';
import { Registry } from '../providers/registry.js';

export interface LockPlan {
  lock: LockFile;
  moves: Move[];
  /** The file is the target's already, so not even its header needs a change. */
  isSettled: boolean;
}

/** What happened to one entry of a lock file. */
export interface ProviderChange {
  from: string;
  to: string;
  version: string;
  action: Move['action'];
  hashes: 'kept' | 'replaced' | 'dropped';
}

/** Undefined where the directory has no lock file. */
export function planLock(
  { recorder }: Context,
  directory: string,
  target: Engine,
  sources: readonly Source[],
): LockPlan | undefined {
  const path = join(directory, LOCK_FILE);
  const bytes = recorder.read(path, MAX_LOCK_BYTES);
  if (!bytes) return undefined;
  const lock = parseLock(path, bytes);
  const isMigrated = lockedEngine(recorder, directory) === target;
  const moves = planMoves(lock, target, sources, isMigrated);
  return { lock, moves, isSettled: isMigrated && moves.every(({ action }) => action === 'kept') };
}

export function lockEdits(plan: LockPlan | undefined, target: Engine): FileEdit[] {
  if (!plan || plan.isSettled) return [];
  const { path, bytes: before } = plan.lock;
  const after = rewriteLock(plan.lock, target, plan.moves);
  return after.equals(before) ? [] : [{ path, before, after }];
}

export function providerChanges(plan: LockPlan | undefined, target: Engine): ProviderChange[] {
  return (plan?.moves ?? []).map(({ entry, action, hashes }) => ({
    from: addressOf(entry),
    to: addressOf(action === 'kept' ? entry : { ...entry, host: target.registryHost }),
    version: entry.version,
    action,
    hashes: !hashes ? 'kept' : hashes.length > 0 ? 'replaced' : 'dropped',
  }));
}

/** Settles the `hashes` of each move. Returns what it has to say about each plan; an error means that it failed. */
export async function settleHashes(
  context: Context,
  target: Engine,
  plans: readonly LockPlan[],
  { keepHashes, platforms }: { keepHashes?: boolean; platforms: Platforms },
): Promise<Map<LockPlan, Finding[]>> {
  const findings = new Map(plans.map((plan) => [plan, [] as Finding[]]));
  const jobs = plans.flatMap((plan) =>
    plan.moves.filter(needsHashes).map((move) => ({
      move,
      place: { file: plan.lock.path, line: move.entry.line },
      said: findings.get(plan)!,
    })),
  );
  if (keepHashes || jobs.length === 0) return findings;
  if (isOffline(context)) {
    for (const { move } of jobs) if (isRebuilt(move.entry.name)) move.hashes = [];
    return findings;
  }

  const config = readRegistryConfig(context, target);
  if (config.mirror) {
    const message = `A provider mirror is keyed by host, so fill it for ${target.registryHost} too. If you refile the old packages there, use --keep-hashes.`;
    context.report.warn(warning('provider-mirror', message, config.mirror));
  }
  const source = new HashSource(context, new Registry(context, target, config), platforms);
  const forEachJob = async (work: (job: (typeof jobs)[number]) => Promise<void>): Promise<boolean> => {
    const outcomes = await Promise.allSettled(jobs.map(work));
    outcomes.forEach((outcome, index) => {
      if (outcome.status === 'fulfilled') return;
      const error: unknown = outcome.reason;
      if (!(error instanceof TfxError)) throw error;
      const { place, said } = jobs[index]!;
      // A server that is down is no fault of any one line, and is reported once.
      said.push({ ...findingFrom(error, 'error'), ...(error.code.endsWith('-missing') && place) });
    });
    return outcomes.every(({ status }) => status === 'fulfilled');
  };
  // Every version is confirmed first, so that a missing one costs no download.
  if (!(await forEachJob(({ move }) => source.confirm(move.entry)))) return findings;
  await forEachJob(async ({ move, place, said }) => {
    const { name, version } = move.entry;
    const { hashes, differs } = await source.hashesFor(move.entry);
    move.hashes = hashes;
    if (!differs || isRebuilt(name)) return;
    const message = `The packages of ${name} ${version} on ${target.registryHost} differ from those that the lock file trusted. Both registries usually serve a third party's own build, so ask its publisher why.`;
    said.push(warning('provider-differs', message, place));
  });
  return findings;
}
