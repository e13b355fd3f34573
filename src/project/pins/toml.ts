import { parse, TomlError } from 'smol-toml';
import { TfxError } from '../../errors.js';

/** TOML has no CR line ends. The length stays, so offsets into `text` still hold. */
export function withoutLoneCr(text: string): string {
  return text.replace(/\r(?!\n)/g, '\n');
}

/** Throws an error with `code` that names the line. */
export function readToml(text: string, file: string, code: string): Record<string, unknown> {
  try {
    return parse(withoutLoneCr(text), { maxDepth: 32 });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const details = { file, line: error.line, hint: 'Correct the file.' };
    throw new TfxError(code, `${error.message.split('\n', 1)[0]}.`, details);
  }
}
