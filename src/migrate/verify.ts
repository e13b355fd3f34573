import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { warning } from '../errors.js';
import type { Finding } from '../errors.js';
import { dialectOf } from '../project/module/dialects.js';
import { configurationFiles } from '../project/module/files.js';
import { moduleTree } from '../project/module/tree.js';
import { withScratch } from '../base/scratch.js';
import type { Context } from '../base/context.js';
import { displayPath } from '../base/reporter.js';
import { makeDirectory } from '../base/write-file.js';
import type { Engine } from '../tools/index.js';
import { namedConfigFile } from '../providers/cli-config.js';
import { addressOf, parseLock } from '../project/lockfile/parse.js';
import type { RootPlan } from './root-plan.js';
import { buildStandIn } from './scratch-copy.js';
import { blocker } from './compat/feature-uses.js';

/** These would add arguments, such as `-upgrade`, or choose a workspace. */
const STEERING_VARIABLE = /^TF_(CLI_ARGS|WORKSPACE$)/;

/** A read-only `init` refuses a lock entry that nothing needs, as when only the real state does. */
function stateNeeding(addresses: string[]): string {
  const resources = addresses.map((address, index) => ({
    ...{ mode: 'managed', type: 'placeholder', name: `r${index}`, provider: `provider["${address}"]` },
    instances: [{ schema_version: 0, attributes: {} }],
  }));
  return JSON.stringify({ version: 4, serial: 1, lineage: 'tfx', resources });
}

function unmentionedProviders(
  { lock, sources }: RootPlan,
  target: Engine,
  edited: Buffer | undefined,
): string[] {
  const mentioned = new Set(sources.map(({ host = target.registryHost, name }) => addressOf({ host, name })));
  const entries = lock && edited ? parseLock(lock.lock.path, edited).entries : (lock?.lock.entries ?? []);
  return entries.map(addressOf).filter((address) => !mentioned.has(address));
}

/** Undefined on success, else what the program said. */
function complaintOf(
  program: string,
  args: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  return new Promise((resolve) => {
    const child = execFile(
      program,
      args,
      { cwd, env, maxBuffer: 64 * 1024 * 1024 },
      (error, stdout, stderr) => resolve(error ? stderr.trim() || stdout.trim() || error.message : undefined),
    );
    child.stdin?.end();
  });
}

/** Has the engine judge the root as it will be. It sees neither the backend, nor the state, nor `.terraform`. */
export async function verifyRoot(
  context: Context,
  plan: RootPlan,
  target: Engine,
  program: string,
  edited: ReadonlyMap<string, Buffer>,
): Promise<Finding[]> {
  const { recorder, paths } = context;
  const { directory, lock } = plan;
  const dialect = dialectOf(target, plan.version);
  if (configurationFiles(recorder, directory, dialect).length === 0) {
    return [
      warning('not-verified', 'This directory holds no module of its own, so it was not verified.', {
        file: directory,
      }),
    ];
  }
  context.report.notice(
    `Verifying ${displayPath(directory, context.cwd)} with ${target.title} ${plan.version}`,
  );
  const modules = moduleTree(recorder, directory, dialect)
    .modules.filter((it) => !it.downloaded)
    .map((it) => it.directory);
  const parent = join(paths.cache, 'verify');
  makeDirectory(parent);

  return withScratch(parent, async (scratch) => {
    const cwd = buildStandIn(recorder, join(scratch, 'project'), directory, modules, edited);
    const unmentioned = unmentionedProviders(
      plan,
      target,
      lock && edited.get(recorder.realpath(lock.lock.path)!),
    );
    if (unmentioned.length > 0) writeFileSync(join(cwd, 'terraform.tfstate'), stateNeeding(unmentioned));
    const env = {
      ...Object.fromEntries(Object.entries(context.env).filter(([name]) => !STEERING_VARIABLE.test(name))),
      ...{
        TF_DATA_DIR: join(scratch, 'data'),
        TF_CLI_CONFIG_FILE: namedConfigFile(context),
        TF_IN_AUTOMATION: '1',
      },
    };
    for (const args of [
      ['init', '-backend=false', '-input=false', ...(lock ? ['-lockfile=readonly'] : [])],
      ['validate'],
    ]) {
      const complaint = await complaintOf(program, [...args, '-no-color'], cwd, env);
      if (complaint === undefined) continue;
      const message = `\`${target.name} ${args.join(' ')}\` fails on the migrated files:\n${complaint.replace(/^(?=.)/gm, '    ')}`;
      return [blocker('verify-failed', message, { file: directory })];
    }
    return [];
  });
}
