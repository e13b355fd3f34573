import { resolve } from 'node:path';
import { CommanderError } from 'commander';
import { errorCode } from './errors.js';
import { isQuiet } from './config/settings.js';
import { createContext } from './base/context.js';
import { requireDirectory, workingDirectory } from './base/directories.js';
import { colorsFor, formatError, silentReporter, streamReporter } from './base/reporter.js';
import type { CommandDefinition } from './commands/shared/command.js';
import { buildCommandLine } from './commands/command-line.js';
import type { GlobalOptions } from './commands/command-line.js';
import { inOurOrder } from './commands/shared/word-order.js';

const { env, stdout, stderr } = process;
let cwd = '/';
let hasStarted = false;

async function run(definition: CommandDefinition, args: string[], options: GlobalOptions): Promise<void> {
  // Until the command has finished, an exit is a failure.
  process.exitCode = 1;
  const start = workingDirectory();
  cwd = options.C === undefined ? start : requireDirectory(resolve(start, options.C));
  // A relative TFX_HOME is relative to where tfx was started, whatever -C says.
  const context = { ...createContext({ env, cwd: start }), cwd };
  context.report = options.quiet || isQuiet(context) ? silentReporter : streamReporter(stderr, env, cwd);

  const json = options.json ?? false;
  const print = (line: string): void => void stdout.write(`${line}\n`);
  const output = (data: unknown, asText: () => string[]): void => {
    const lines = json ? [JSON.stringify(data, undefined, 2)] : asText();
    if (lines.length > 0) print(lines.join('\n'));
  };
  const colors = colorsFor(env, stdout.isTTY);
  hasStarted = true;
  process.exitCode = (await definition.run({ context, args, options, print, output, json, colors })) ?? 0;
}

function fail(error: unknown): void {
  // Commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) process.exitCode = error.exitCode;
  else {
    stderr.write(formatError(error, cwd, colorsFor(env, stderr.isTTY)));
    process.exitCode = 1;
  }
}

// A reader such as `head` may leave early, which must not change the exit status.
stdout.on('error', (error) => errorCode(error) === 'EPIPE' || fail(error));
const program = buildCommandLine(run);
program.parseAsync(inOurOrder(process.argv.slice(2)), { from: 'user' }).catch((error: unknown) => {
  fail(error);
  // `eval "$(tfx ci)"` would take an empty script for success. Once started, the command sees to that itself.
  const isScript =
    program.args[0] === 'ci' && !process.argv.some((word) => /^--(json|cache-key)$/.test(word));
  if (isScript && !hasStarted && process.exitCode !== 0) stdout.write('false\n');
});
