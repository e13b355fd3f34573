import { join } from 'node:path';
import { distinctFindings, TfxError, warning } from '../errors.js';
import type { Finding } from '../errors.js';
import { dialectOf } from '../project/module/dialects.js';
import { LOCK_FILE } from '../project/lockfile/engine.js';
import { configurationFiles } from '../project/module/files.js';
import { findRoots } from '../project/roots.js';
import { readTerragruntUnit } from '../tools/terragrunt/unit.js';
import { candidateFor } from '../resolve/candidates.js';
import type { FileEdit } from '../project/pins/edits.js';
import { versionVariable } from '../resolve/request.js';
import { isOffline } from '../config/settings.js';
import { writeShims } from '../shim/setup/write.js';
import { installRelease } from '../store/install.js';
import { refreshed } from '../base/context.js';
import type { Context } from '../base/context.js';
import { findTool, tofu } from '../tools/index.js';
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
import { verifyRoot } from './verify.js';
import { Cache } from '../base/cache.js';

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

export interface MigrationOptions extends LockMigrationOptions, RootOptions {
  recursive?: boolean;
  verify?: boolean;
}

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

export interface MigrationResult {
  /** False when something blocked it. Then nothing was written. */
  ok: boolean;
  /** Whether files were changed or, in a dry run, would be. */
  changed: boolean;
  engine: EngineName;
  roots: RootResult[];
  edits: FileEdit[];
  backup?: string;
}

const isError = ({ severity }: Finding): boolean => severity === 'error';
const areClear = (plans: RootPlan[]): boolean => !plans.some(({ findings }) => findings.some(isError));

/** A migration is about the project's files, so the variables that overrule them are set aside. */
async function workingContext(context: Context, options: LockMigrationOptions): Promise<Context> {
  const { engine } = options;
  await recover(context, options.directory, options.dryRun);
  const overruling = ['TFX_ENGINE', versionVariable(engine), ...engine.peerVersionVariables].filter(
    (name) => context.env[name],
  );
  for (const name of overruling.filter((it) => findTool(context.env[it]!) !== engine)) {
    context.report.warn(warning('variable-overrules', `${name} is set, and overrules what a project pins.`));
  }
  const cleared = Object.fromEntries(overruling.map((name) => [name, undefined]));
  return refreshed({
    ...context,
    env: { ...context.env, ...cleared },
    offline: options.offline,
  });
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

/** By real path, so that links stay links and a file that roots share is written once. */
function mergeEdits({ recorder }: Context, edits: FileEdit[]): FileEdit[] {
  const byPath = new Map<string, FileEdit>();
  for (const edit of edits) {
    const path = recorder.realpath(edit.path) ?? edit.path;
    if (byPath.get(path)?.after.equals(edit.after) === false) {
      const hint = 'Name an exact version, or give each root its own copy.';
      throw new TfxError('shared-file', 'Roots that share this file need different things of it.', {
        file: path,
        hint,
      });
    }
    byPath.set(path, { ...edit, path });
  }
  return [...byPath.values()];
}

/** Undefined where the program is not here and may not be fetched. */
async function obtainBinary(
  context: Context,
  version: string,
  options: MigrationOptions,
): Promise<string | undefined> {
  const { installed, path } = await candidateFor(context, options.engine, version);
  if (installed) return path;
  if (options.dryRun || options.lockOnly) return undefined;
  try {
    return (await installRelease(context, options.engine, version)).path;
  } catch (error) {
    if (!(error instanceof TfxError) || !isOffline(context) || error.code !== 'offline') throw error;
    context.report.warn(
      warning(
        'not-installed',
        `${options.engine.title} ${version} is not installed. Run \`tfx install\` when online.`,
      ),
    );
    return undefined;
  }
}

const binaries = new Cache<Promise<string | undefined>>();

async function installAndVerify(
  context: Context,
  plans: RootPlan[],
  edits: FileEdit[],
  options: MigrationOptions,
): Promise<void> {
  const { engine } = options;
  const edited = new Map(edits.map(({ path, after }) => [path, after]));
  for (const plan of plans.filter(({ changes }) => changes || options.verify)) {
    const { version } = plan;
    const program =
      version &&
      (await binaries.get(context.recorder, version, () => obtainBinary(context, version, options)));
    if (!options.verify) continue;
    if (!program) {
      throw new TfxError(
        'not-installed',
        `--verify needs ${engine.title}${version ? ` ${version}` : ''}, and this run installs nothing.`,
        {
          hint: `Run \`tfx install ${engine.name} ${version ?? 'latest'}\` first, and name that version here.`,
        },
      );
    }
    plan.findings.push(...(await verifyRoot(context, plan, engine, program, edited)));
  }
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
    await installAndVerify(context, plans, edits, options);
    if (!options.dryRun && !options.lockOnly && areClear(plans)) await writeShims(outer);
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
    [{ directory, findings: [], fixes: [], pinEdits: [], sources, lock, changes }],
    options,
  );
  const failure = result.roots[0]!.findings.find(isError);
  if (failure) throw new TfxError(failure.code, failure.message, failure);
  return result;
}
