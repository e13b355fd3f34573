import { resolve } from 'node:path';
import { TfxError } from '../errors.js';
import type { Finding } from '../errors.js';
import { createContext } from '../base/context.js';
import type { Context } from '../base/context.js';
import { requireDirectory, workingDirectory } from '../base/directories.js';
import type { CommonOptions } from './types.js';

export interface Call {
  context: Context;
  /** Grows with what the command line would print as warnings. */
  warnings: Finding[];
}

const OPTION_TYPES = {
  ...{ cwd: 'string', tool: 'string', spec: 'string', engine: 'string', env: 'object', onNotice: 'function' },
  ...{ dryRun: 'boolean', offline: 'boolean', keepHashes: 'boolean', platforms: 'array' },
};

const typeOf = (value: unknown): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;

/** Options often come from YAML or JSON, where 1.10 is a number. */
function requireTypes(options: CommonOptions): void {
  for (const [name, type] of Object.entries(OPTION_TYPES)) {
    const value = (options as Record<string, unknown>)[name];
    if (value === undefined || typeOf(value) === type) continue;
    throw new TfxError(
      'invalid-option',
      `The option ${name} must be of type ${type}, not ${typeOf(value)}.`,
      {
        hint: 'Correct it, or leave it out.',
      },
    );
  }
}

/** Each call sees the files afresh, and shares nothing with another. */
export function startCall(options: CommonOptions): Call {
  requireTypes(options);
  const { cwd, env = process.env, onNotice } = options;
  const warnings: Finding[] = [];
  const report = {
    notice: (message: string) => onNotice?.(message),
    warn: (finding: Finding) => void warnings.push(finding),
  };
  const start = workingDirectory();
  // As with -C, a relative TFX_HOME does not follow the directory.
  const context = {
    ...createContext({ env, cwd: start, report }),
    cwd: requireDirectory(resolve(start, cwd ?? '.')),
  };
  return { context, warnings };
}
