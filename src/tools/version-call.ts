import { basename, parse } from 'node:path';
import type { Environment } from '../base/recorder.js';
import { findTool } from './index.js';

/** The user's settings for a tool could add arguments, or make Atmos switch to another version of itself. */
const TOOL_VARIABLE = /^(TF|TG|TERRAGRUNT|TM|ATMOS|TFLINT)_/;

/** What a program prints when asked for its version, away from any project. Empty if it does not run. */
export async function printedVersion(env: Environment, path: string, timeout: number): Promise<string> {
  const { execFile } = await import('node:child_process');
  const { args = ['--version'], variables } = findTool(basename(path, '.exe'))?.versionCall ?? {};
  const neutral = Object.fromEntries(Object.entries(env).filter(([name]) => !TOOL_VARIABLE.test(name)));
  const options = { cwd: parse(path).root, env: { ...neutral, CHECKPOINT_DISABLE: '1', ...variables } };
  return new Promise<string>((resolve) => {
    const call = execFile(path, args, { ...options, timeout, killSignal: 'SIGKILL' }, (_error, stdout) =>
      resolve(stdout),
    );
    call.stdin?.end();
  }).catch(() => '');
}
