import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../../errors.js';
import { packageFile } from '../../base/own-files.js';
import { CHDIR_PREFIX, companionOf } from '../launch/call.js';
import type { LaunchPlan, LaunchRequest } from '../launch/launch-plan.js';
import { bashQuote, checksFor } from './checks.js';
import type { CheckOptions } from './checks.js';
import { execScript, warningScript } from '../launch/run-script.js';

export const MAX_MEMOS = 4000;
const MAX_TIME_FILES = 16_000;

/** Past the limit, drops the older half. A memo that loses a time file just misses. */
function trim(directory: string, limit: number): void {
  const names = readdirSync(directory);
  if (names.length < limit) return;
  const files = names.flatMap((name) => {
    const stats = lstatSync(join(directory, name), { throwIfNoEntry: false });
    return stats?.isFile() ? [{ name, written: stats.ctimeMs }] : [];
  });
  files.sort((a, b) => a.written - b.written);
  for (const { name } of files.slice(0, files.length >> 1)) rmSync(join(directory, name), { force: true });
}

/** A memo needs no fsync, because a torn one is ignored. That, and its load time, rule out `writeAtomically`. */
function publish(path: string, text: string, prepare?: (temporary: string) => void): void {
  const temporary = join(dirname(path), `.${process.pid}.${process.hrtime.bigint()}`);
  try {
    writeFileSync(temporary, text, { mode: 0o600, flag: 'wx' });
    prepare?.(temporary);
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** Bash can compare a file's time only with another file's. Returns whether each such file is right. */
function provideTimeFiles(directory: string, times: Set<number>): boolean {
  // Node rounds down to microseconds, so aim a little past the mark.
  const secondsOf = (time: number): number => (time + 0.002) / 1000;
  const isRight = (time: number): boolean => {
    const stats = statSync(join(directory, String(time)), { throwIfNoEntry: false });
    return stats !== undefined && Math.abs(stats.mtimeMs - time) < 0.005;
  };
  const missing = [...times].filter((time) => !isRight(time));
  if (missing.length > 0) trim(directory, MAX_TIME_FILES);
  for (const time of missing) {
    publish(join(directory, String(time)), '', (file) => utimesSync(file, secondsOf(time), secondsOf(time)));
  }
  return missing.every(isRight);
}

/** The memo is for one directory and one `-chdir`. Other tools' flags may stand anywhere, so they rule a memo out. */
function sameCall({ shim, call }: LaunchRequest, cwd: string): string {
  const chdir = call.directory === undefined ? '' : CHDIR_PREFIX + call.directory;
  const companion = companionOf(shim);
  const flags = [companion?.directoryOption, companion?.configOption].flatMap(
    (option) => option?.flags ?? [],
  );
  const argumentTests = companion
    ? flags.map((flag) => `$* != *-${flag}*`)
    : [`$_tfx_chdir == ${bashQuote(chdir)}`];
  return `[[ ${[`. -ef ${bashQuote(cwd)}`, `$_tfx_shim == ${shim}`, ...argumentTests].join(' && ')} ]]`;
}

/** Saves a plan where the shim looks for it. A memo only saves time, so failing to write one is no error. */
export function saveMemo(
  file: string,
  plan: LaunchPlan,
  request: LaunchRequest,
  options: Omit<CheckOptions, 'cwd' | 'configFile'>,
): void {
  if (companionOf(request.shim) && (request.call.directory ?? request.call.config) !== undefined) return;
  const { recorder, cwd, paths } = plan.context;
  recorder.read(packageFile('dist/build-id'));
  recorder.binary(process.execPath);
  const checks = checksFor(recorder.observations, { ...options, cwd, configFile: paths.configFile });
  if (!checks) return;

  // One chain that ends in the answer: a memo that is cut short anywhere gives none.
  const answer = `_tfx_run=${bashQuote(warningScript(plan) + execScript(plan))}`;
  const chain = [sameCall(request, cwd), '_tfx_times=$_tfx_memos/times', ...checks.commands, answer].join(
    ' &&\n',
  );
  const directory = dirname(file);
  try {
    mkdirSync(dirname(directory), { recursive: true });
    mkdirSync(join(directory, 'times'), { recursive: true, mode: 0o700 });
    if (statSync(directory).uid !== process.geteuid?.()) return;
    // A rename over an existing file makes ext4 write to the disk at once.
    if (existsSync(file)) unlinkSync(file);
    else trim(directory, MAX_MEMOS);
    if (provideTimeFiles(join(directory, 'times'), checks.times)) publish(file, `{ ${chain}\n}\n`);
  } catch (error) {
    if (!errorCode(error)) throw error;
  }
}
