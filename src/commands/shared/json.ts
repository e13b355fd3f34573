// What `--json` writes, whichever command it is given to.
import { CommanderError } from 'commander';
import { asTfxError, TfxError } from '../../errors.js';

/** CI runners obey `##` anywhere in a line, even with an invisible character between. An escape means nothing to them. */
export function jsonText(data: unknown): string {
  return JSON.stringify(data, undefined, 2).replaceAll('#', '\\u0023');
}

function errorOf(thrown: unknown): TfxError {
  const { message } = thrown as Error;
  if (thrown instanceof CommanderError) {
    const text = thrown.code === 'commander.help' ? 'unknown command' : message.replace(/^error: /, '');
    return new TfxError('usage', text, { hint: 'Add --help to see the usage.' });
  }
  return asTfxError(thrown) ?? new TfxError('bug', message, { hint: 'Please report it.' });
}

/** For a command that fails before it has a report. */
export function failureData(thrown: unknown): object {
  const { code, message, hint = null, file = null, line = null } = errorOf(thrown);
  return { ok: false, error: { code, message, hint, file, line } };
}
