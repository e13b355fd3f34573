import { join } from 'node:path';
import { distinctFindings, TfxError } from '../errors.js';
import type { Finding } from '../errors.js';
import { dialectOf } from '../project/module/dialects.js';
import { LOCK_FILE } from '../project/lockfile/engine.js';
import { configurationFiles } from '../project/module/files.js';
import { findRoots } from '../project/roots.js';
import { readTerragruntUnit } from '../tools/terragrunt/unit.js';
import type { FileEdit } from '../project/pins/edits.js';
import { writeShims } from '../shim/setup/write.js';
import type { Context } from '../base/context.js';
import { tofu } from '../tools/index.js';
import type { Engine, EngineName } from '../tools/index.js';
import { editsFor } from './fixes.js';
import { choosePlatforms } from '../providers/hashes.js';
import { lockEdits, planLock, providerChanges, settleHashes } from './lock-plan.js';
import type { ProviderChange } from './lock-plan.js';
import { nextSteps } from './next-steps.js';
import { providersOf } from './root-code.js';
import { planRoot } from './root-plan.js';
import type { RootOptions, RootPlan } from './root-plan.js';
import { commit, recover } from '../project/journal/transaction.js';
import { areClear, isError, mergeEdits, tryOut, withoutOverrides } from './move.js';
import type { MoveResult } from './move.js';

export type { ProviderChange };

export interface LockMigrationOptions {
  engine: Engine;
  /** A real path. */
  directory: string;
  dryRun?: boolean;
  offline?: boolean;
  keepHashes?: boolean;
  /** Such as `linux_amd64`. */
  platforms?: readonly string[];
}

export type MigrationOptions = LockMigrationOptions & RootOptions;

export interface RootResult {
  root: string;
  /** `ready`: it would have been migrated, but for a dry run or another root's blocker. */
  status: 'migrated' | 'ready' | 'unchanged' | 'blocked';
  version?: string;
  providers: ProviderChange[];
  findings: Finding[];
  /** What is left for the user to run, in order. */
  commands: string[];
}

export interface MigrationResult extends MoveResult<RootResult> {
  engine: EngineName;
}

async function workingContext(context: Context, options: LockMigrationOptions): Promise<Context> {
  await recover(context, options.directory, options.dryRun);
  return withoutOverrides({ ...context, offline: options.offline }, [options.engine]);
}

function requireRoot({ recorder }: Context, directory: string): string {
  const hasLock = recorder.kind(join(directory, LOCK_FILE)) === 'file';
  if (
    hasLock ||
    configurationFiles(recorder, directory, dialectOf(tofu)).length > 0 ||
    readTerragruntUnit(recorder, directory)
  )
    return directory;
  throw new TfxError('nothing-to-migrate', `${directory} holds no module and no lock file.`, {
    hint: '`tfx migrate -r` migrates the roots below it, and plain `tfx use` only pins an engine.',
  });
}

/** `beforeWriting` may add errors to the plans' findings. */
async function carryOut(
  context: Context,
  plans: RootPlan[],
  options: LockMigrationOptions,
  beforeWriting?: (edits: FileEdit[]) => Promise<void>,
): Promise<MigrationResult> {
  const { engine, directory } = options;
  const platforms = choosePlatforms(context, options.platforms);
  let edits: FileEdit[] = [];
  if (areClear(plans)) {
    const said = await settleHashes(
      context,
      engine,
      plans.flatMap(({ lock }) => lock ?? []),
      { ...options, platforms },
    );
    for (const { findings, lock } of plans) findings.push(...(lock ? said.get(lock)! : []));
  }
  if (areClear(plans)) {
    const fixed = editsFor(
      context.recorder,
      plans.flatMap(({ fixes }) => fixes),
    );
    edits = mergeEdits(context, [
      ...fixed,
      ...plans.flatMap((plan) => [...lockEdits(plan.lock, engine), ...plan.pinEdits]),
    ]);
    await beforeWriting?.(edits);
  }
  const ok = areClear(plans);
  const changed = ok && edits.length > 0;
  const roots = plans.filter(({ changes }) => changes).map((plan) => plan.directory);
  const backup =
    changed && !options.dryRun ? await commit(context, { directory, roots, files: edits }) : undefined;

  const resultOf = (plan: RootPlan): RootResult => ({
    root: plan.directory,
    status: !areClear([plan]) ? 'blocked' : !plan.changes ? 'unchanged' : backup ? 'migrated' : 'ready',
    version: plan.version,
    providers: ok ? providerChanges(plan.lock, engine) : [],
    findings: distinctFindings(plan.findings),
    commands: ok && plan.changes ? nextSteps(context, plan, engine, platforms) : [],
  });
  return { ok, changed, engine: engine.name, roots: plans.map(resultOf), edits: ok ? edits : [], backup };
}

/** Moves a root, or every root below a directory, to an engine. Blockers are in the result; other failures throw. */
export async function migrate(outer: Context, options: MigrationOptions): Promise<MigrationResult> {
  const context = await workingContext(outer, options);
  const directories = options.recursive
    ? await findRoots(context, options.directory)
    : [requireRoot(context, options.directory)];
  const plans: RootPlan[] = [];
  for (const directory of directories) plans.push(await planRoot(context, directory, options));
  return carryOut(context, plans, options, async (edits) => {
    const mayInstall = !options.dryRun && !options.lockOnly;
    await tryOut(context, plans, edits, { ...options, mayInstall });
    if (mayInstall && areClear(plans)) await writeShims(outer);
  });
}

/** Rewrites one lock file, and neither looks for blockers nor touches a pin. Every failure throws. */
export async function migrateLockFile(
  outer: Context,
  options: LockMigrationOptions,
): Promise<MigrationResult> {
  const { engine, directory } = options;
  const context = await workingContext(outer, options);
  const sources = providersOf(context.recorder, directory, dialectOf(engine));
  const lock = planLock(context, directory, engine, sources);
  const changes = lockEdits(lock, engine).length > 0;
  const result = await carryOut(
    context,
    [{ directory, tool: engine, findings: [], fixes: [], pinEdits: [], sources, lock, changes }],
    options,
  );
  const failure = result.roots[0]!.findings.find(isError);
  if (failure) throw new TfxError(failure.code, failure.message, failure);
  return result;
}
