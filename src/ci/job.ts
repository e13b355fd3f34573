import { accessSync, constants } from 'node:fs';
import { join, resolve } from 'node:path';
import { versionVariable } from '../resolve/request.js';
import { resolveSpec } from '../resolve/resolve.js';
import { variableOf } from '../settings/definitions.js';
import { variableSetting } from '../settings/settings.js';
import { installedVersions } from '../store/layout.js';
import { createContext } from '../system/context.js';
import type { Context } from '../system/context.js';
import { foldersUpFrom } from '../system/folders.js';
import { isEngine, TOOLS } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import type { Spec } from '../version/spec.js';
import type { Service, Variables } from './service.js';

/** A tool that the pipeline names. */
export interface Wanted {
  tool: Tool;
  spec?: Spec;
  /** An engine that an earlier step put behind `terraform` stays there. */
  yields?: boolean;
  /** The project chose this engine, not the pipeline, so other folders keep theirs. */
  implied?: boolean;
}

/** `context` has `variables` in its environment, so it sees what later steps will. */
export interface Job {
  context: Context;
  variables: Variables;
}

function canWriteIn({ view }: Context, folder: string): boolean {
  try {
    accessSync(
      foldersUpFrom(folder).find((each) => view.kind(each) !== 'absent')!,
      constants.W_OK,
    );
    return true;
  } catch {
    return false;
  }
}

function reasonToStay(context: Context, home: string): string | undefined {
  const { view, paths } = context;
  if (view.kind(paths.configFile) !== 'absent') return `${paths.configFile} would not apply there`;
  if (TOOLS.some((tool) => installedVersions(context, tool).length > 0)) {
    return `there are versions in ${paths.versions} already`;
  }
  return canWriteIn(context, home) ? undefined : `${home} cannot be written`;
}

/** TFX_HOME; else the runner's tool cache, unless that would leave the user's own set-up behind. */
function homeFor(context: Context, { toolCacheVariable }: Service): string | undefined {
  const toolCache = toolCacheVariable && context.env[toolCacheVariable];
  if (context.paths.home || !toolCache) return context.paths.home;
  const home = join(resolve(context.cwd, toolCache), 'tfx');
  const reason = reasonToStay(context, home);
  if (reason) context.report.notice(`Not using the runner's tool cache, because ${reason}.`);
  return reason ? undefined : home;
}

function withVariables({ env, cwd, report }: Context, variables: Variables): Context {
  return createContext({ env: { ...env, ...variables }, cwd, report });
}

/** Choices that this step's own variables make, which later steps may not share. */
function inheritedChoices(context: Context): Variables {
  const engine = variableSetting(context, 'engine');
  const choices: Variables = engine ? { [variableOf('engine')]: engine.value } : {};
  for (const tool of TOOLS) {
    const names = [versionVariable(tool), ...tool.peerVersionVariables];
    const text = names.map((name) => context.view.variable(name)?.trim()).find(Boolean);
    if (text) choices[versionVariable(tool)] = text;
  }
  return choices;
}

/** Works out the variables under which the shims run what `wanted` names. Installs nothing. */
export async function describeJob(outer: Context, service: Service, wanted: Wanted[]): Promise<Job> {
  const home = homeFor(outer, service);
  const engine = wanted.find(({ tool }) => isEngine(tool));
  const inherited = inheritedChoices(outer);
  const takesOver = engine && !engine.implied && !(engine.yields && variableOf('engine') in inherited);
  const variables: Variables = {
    ...(home && { TFX_HOME: home }),
    [variableOf('path_binaries')]: 'false',
    ...inherited,
    ...(takesOver && { [variableOf('engine')]: engine.tool.name }),
  };
  const context = withVariables(outer, variables);
  for (const { tool, spec } of wanted) {
    if (!spec) continue;
    const { version, external } = await resolveSpec(context, tool, spec, context.cwd);
    variables[versionVariable(tool)] = external ? spec.text : version;
  }
  return { context: withVariables(outer, variables), variables };
}
