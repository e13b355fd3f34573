import { applyEdits, modify } from 'jsonc-parser';
import type { Context } from '../base/context.js';
import { isRegularFile } from '../base/project-files.js';
import { Recorder } from '../base/recorder.js';
import { editableText, lineEndOf } from '../base/text.js';
import { writeAtomically } from '../base/write-file.js';
import { findSetting, withoutSecrets } from './definitions.js';
import { SETTINGS_FORMAT } from './files.js';
import { parseEntries, readEntries } from './jsonc.js';

/** A settings file with one value set, or removed if it is undefined. Comments and encoding are kept. */
export function withValue(before: Buffer | undefined, file: string, path: string[], value: unknown): Buffer {
  const bytes = before ?? Buffer.alloc(0);
  // Editing a file that does not parse could lose part of it.
  parseEntries(bytes, file);
  const decoded = editableText(bytes);
  const eol = lineEndOf(decoded.text);
  const indent = /^[ \t]+(?=")/m.exec(decoded.text)?.[0] ?? '  ';
  const formattingOptions = { eol, insertSpaces: indent[0] === ' ', tabSize: indent.length };
  const text = applyEdits(decoded.text, modify(decoded.text, path, value, { formattingOptions }));
  return decoded.encode(text.endsWith(eol) ? text : text + eol);
}

/** Sets or removes one value in the user's config. Writers take turns, and each reads the file afresh. */
export async function writeUserSetting(context: Context, path: string[], value: unknown): Promise<void> {
  const { exclusively } = await import('../base/lock.js');
  const file = context.paths.configFile;
  const [key, ...below] = path as [string, ...string[]];
  const setting = findSetting(key);
  const isSecret = setting && typeof value === 'string' && withoutSecrets(setting, value) !== value;
  await exclusively(`${file}.lock`, () => {
    const recorder = new Recorder({});
    isRegularFile(recorder, file);
    const before = recorder.read(file);
    const entries = readEntries(recorder, file);
    const spelling = entries.findLast((entry) => findSetting(entry.key)?.key === key)?.key ?? key;
    const hasFormat = entries.some((entry) => entry.key === 'format');
    const stamped = hasFormat ? before : withValue(before, file, ['format'], SETTINGS_FORMAT);
    return writeAtomically(
      file,
      withValue(stamped, file, [spelling, ...below], value),
      isSecret ? 0o600 : undefined,
    );
  });
}
