// What `migrate` and `upgrade` share. Each plans every root first; then the edits are tried out, and written as one.
import { Cache } from '../base/cache.js';
import { refreshed } from '../base/context.js';
import type { Context } from '../base/context.js';
import { isOffline } from '../config/settings.js';
import { TfxError, warning } from '../errors.js';
import type { Finding } from '../errors.js';
import type { FileEdit } from '../project/pins/edits.js';
import { candidateFor } from '../resolve/candidates.js';
import { versionVariable } from '../resolve/request.js';
import { installRelease } from '../store/install.js';
import { findTool, isEngine } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { verifyRoot } from './verify.js';

export interface MoveOptions {
  /** Where the command runs. A real path. */
  directory: string;
  recursive?: boolean;
  dryRun?: boolean;
  fix?: boolean;
  force?: boolean;
  verify?: boolean;
}

/** One root's move to a version of a tool. An error among its findings blocks the whole run. */
export interface RootMove {
  directory: string;
  tool: Tool;
  /** Unknown where only a lock file moves, or where planning failed. */
  version?: string;
  findings: Finding[];
  changes: boolean;
}

export interface MoveResult<Root> {
  /** False when something blocked it. Then nothing was written. */
  ok: boolean;
  /** Whether files were changed or, in a dry run, would be. */
  changed: boolean;
  roots: Root[];
  edits: FileEdit[];
  backup?: string;
}

export const isError = ({ severity }: Finding): boolean => severity === 'error';
export const areClear = (moves: readonly RootMove[]): boolean =>
  !moves.some(({ findings }) => findings.some(isError));

/** These commands are about the project's files, so the variables that overrule them are set aside. */
export function withoutOverrides(context: Context, tools: readonly Tool[]): Context {
  const names = tools.flatMap((tool) => [versionVariable(tool), ...tool.peerVersionVariables]);
  const overruling = ['TFX_ENGINE', ...names].filter((name) => context.env[name]);
  for (const name of overruling) {
    const namesTheTarget = tools.length === 1 && findTool(context.env[name]!) === tools[0];
    if (namesTheTarget) continue;
    context.report.warn(warning('variable-overrules', `${name} is set, and overrules what a project pins.`));
  }
  const cleared = Object.fromEntries(overruling.map((name) => [name, undefined]));
  return refreshed({ ...context, env: { ...context.env, ...cleared } });
}

/** By real path, so that links stay links and a file that roots share is written once. */
export function mergeEdits({ recorder }: Context, edits: readonly FileEdit[]): FileEdit[] {
  const byPath = new Map<string, FileEdit>();
  for (const edit of edits) {
    const path = recorder.realpath(edit.path) ?? edit.path;
    if (byPath.get(path)?.after.equals(edit.after) === false) {
      throw new TfxError('shared-file', 'Roots that share this file need different things of it.', {
        file: path,
        hint: 'Name an exact version, or give each root its own copy.',
      });
    }
    byPath.set(path, { ...edit, path });
  }
  return [...byPath.values()];
}

const binaries = new Cache<Promise<string | undefined>>();

/** Undefined where the version is not on this machine, and may not be fetched. */
function binaryOf(
  context: Context,
  tool: Tool,
  version: string,
  mayInstall: boolean,
): Promise<string | undefined> {
  return binaries.get(context.recorder, `${tool.name} ${version}`, async () => {
    const { installed, path } = await candidateFor(context, tool, version);
    if (installed) return path;
    if (!mayInstall) return undefined;
    try {
      return (await installRelease(context, tool, version)).path;
    } catch (error) {
      if (!(error instanceof TfxError) || !isOffline(context) || error.code !== 'offline') throw error;
      const message = `${tool.title} ${version} is not installed. Run \`tfx install\` when online.`;
      context.report.warn(warning('not-installed', message));
      return undefined;
    }
  });
}

/** Installs each target, and has it judge the edits where that is asked for. Adds to the moves' findings. */
export async function tryOut(
  context: Context,
  moves: readonly RootMove[],
  edits: FileEdit[],
  { verify, mayInstall }: MoveOptions & { mayInstall: boolean },
): Promise<void> {
  for (const { directory, tool, version, findings } of moves.filter(({ changes }) => changes || verify)) {
    const binary = version && (await binaryOf(context, tool, version, mayInstall));
    if (!verify || !isEngine(tool)) continue;
    if (!binary) {
      const message = `--verify needs ${tool.title}${version ? ` ${version}` : ''}, and this run installs nothing.`;
      throw new TfxError('not-installed', message, {
        hint: `Run \`tfx install ${tool.name} ${version ?? 'latest'}\` first, and name that version here.`,
      });
    }
    findings.push(...(await verifyRoot(context, { directory, engine: tool, version, binary, edits })));
  }
}
