import { resolve } from 'node:path';
import type { Finding } from '../errors.js';
import { createContext } from '../system/context.js';
import type { Context } from '../system/context.js';
import { requireFolder, workingDirectory } from '../system/folders.js';
import type { CommonOptions } from './types.js';

export interface Call {
  context: Context;
  /** Grows with what the command line would print as warnings. */
  warnings: Finding[];
}

/** Each call sees the files afresh, and shares nothing with another. */
export function startCall({ cwd, env = process.env, onNotice }: CommonOptions): Call {
  const warnings: Finding[] = [];
  const report = {
    notice: (message: string) => onNotice?.(message),
    warn: (finding: Finding) => void warnings.push(finding),
  };
  const start = workingDirectory();
  // As with -C, a relative TFX_HOME does not follow the folder.
  const context = {
    ...createContext({ env, cwd: start, report }),
    cwd: requireFolder(resolve(start, cwd ?? '.')),
  };
  return { context, warnings };
}
