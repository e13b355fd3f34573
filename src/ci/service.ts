import { appendFile, stat } from 'node:fs/promises';
import { isAbsolute, relative, sep } from 'node:path';
import { fileError, TfxError } from '../errors.js';
import type { Finding } from '../errors.js';
import type { Context } from '../base/context.js';
import type { Environment } from '../base/recorder.js';

export type Variables = Record<string, string>;

/** What later steps of the job must be told. No value holds a line break. */
export interface Handover {
  /** Goes to the front of PATH. */
  shims: string;
  variables: Variables;
  outputs: Variables;
  /** Markdown. */
  summary: string;
}

/**
 * One CI service. The lines that it returns go to stdout. A shell must pass over them, because a script that
 * says `eval "$(tfx ci)"` can be run on any service.
 */
export interface Service {
  name: string;
  isRunning(env: Environment): boolean;
  /** Names a directory that the runner keeps for tools. */
  toolCacheVariable?: string;
  /** Without it, findings go to stderr. */
  annotate?(context: Context, findings: Finding[]): string[];
  handOver(context: Context, handover: Handover): Promise<string[]>;
}

/** Adds to the file that the runner names in `variable`. */
export async function appendToRunnerFile({ env }: Context, variable: string, lines: string[]): Promise<void> {
  const path = env[variable];
  if (!path) {
    throw new TfxError('not-in-ci', `${variable} is not set, so later steps cannot be reached.`, {
      hint: 'Inside a container or a nested shell, run `eval "$(tfx ci --service shell)"`.',
    });
  }
  try {
    // An earlier writer may have left its last line open.
    const { size } = await stat(path).catch(() => ({ size: 0 }));
    await appendFile(path, `${size > 0 ? '\n' : ''}${lines.join('\n')}\n`);
  } catch (error) {
    throw fileError('write', path, error);
  }
}

/** A file as the repository names it, which is how annotations find it. */
export function repositoryPath(
  { cwd, recorder }: Context,
  checkout: string | undefined,
  file: string,
): string {
  const path = relative(recorder.realpath(checkout || cwd) ?? cwd, file) || '.';
  return isAbsolute(path) || path.split(sep)[0] === '..' ? file : path.replaceAll(sep, '/');
}
