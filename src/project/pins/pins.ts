import { dirname, join } from 'node:path';
import { TfxError } from '../../errors.js';
import { editableText, lineFinder, quoted, textOf } from '../../base/text.js';
import type { Recorder } from '../../base/recorder.js';
import { terraform, TOOLS } from '../../tools/index.js';
import type { Tool } from '../../tools/index.js';
import { parseSpec } from '../../version/spec.js';
import type { Spec } from '../../version/spec.js';
import { miseToml, toolVersions, versionFile } from './formats.js';
import type { PinFormat, PinValue } from './formats.js';
import { Cache } from '../../base/cache.js';

/** What one file says about one tool. It is not judged yet, so that `use` can replace a broken pin. */
export interface Pin extends PinValue {
  file: string;
  line: number;
  format: PinFormat;
  /** Further values for the same tool in the same file. */
  extras: (PinValue & { line: number })[];
}

export const MAX_PIN_BYTES = 256 * 1024;

/** A file that may pin a version. */
interface PinFile {
  name: string;
  format: PinFormat;
  tools: readonly Tool[];
}

const MISE_FILES = [
  '.mise.local.toml',
  'mise.local.toml',
  '.mise.toml',
  'mise.toml',
  '.mise/config.toml',
  'mise/config.toml',
  '.config/mise.toml',
  '.config/mise/config.toml',
];

/** Within a directory, the first of these that names a tool counts. */
const PIN_FILES: readonly PinFile[] = [
  ...TOOLS.map((tool) => ({ name: tool.versionFile, format: versionFile, tools: [tool] })),
  { name: '.tfswitchrc', format: versionFile, tools: [terraform] },
  { name: '.tool-versions', format: toolVersions, tools: TOOLS },
  ...MISE_FILES.map((name) => ({ name, format: miseToml, tools: TOOLS })),
];

export function pinFiles(tool: Tool): [name: string, format: PinFormat][] {
  return PIN_FILES.filter(({ tools }) => tools.includes(tool)).map(({ name, format }) => [name, format]);
}

export function parsePin(bytes: Buffer, file: string, format: PinFormat, tool: Tool): Pin | undefined {
  textOf(bytes, file);
  const { text } = editableText(bytes);
  const lineAt = lineFinder(text);
  const [first, ...extras] = format(text, tool, file).map((value) => ({
    ...value,
    line: lineAt(value.start),
  }));
  return first && { ...first, file, format, extras };
}

function readPin(
  recorder: Recorder,
  directory: string,
  name: string,
  format: PinFormat,
  tool: Tool,
): Pin | undefined {
  const file = join(directory, name);
  // Looking at the first directory of the name spares the memo a check for each file below it.
  if (dirname(name) !== '.' && recorder.kind(join(directory, name.split('/', 1)[0]!)) !== 'directory')
    return undefined;
  // A mise file that is about other tools may be as broken as it likes.
  const bytes =
    format === miseToml
      ? recorder.readIfMentions(file, tool.pluginNames, MAX_PIN_BYTES)
      : recorder.read(file, MAX_PIN_BYTES);
  return bytes && parsePin(bytes, file, format, tool);
}

const pins = new Cache<Pin | undefined>();

/** A directory's pins for a tool, the one that counts first. Files are read only as far as the caller goes. */
export function* pinsIn(recorder: Recorder, directory: string, tool: Tool): Generator<Pin, undefined> {
  for (const [name, format] of pinFiles(tool)) {
    const pin = pins.get(recorder, `${tool.name} ${name} ${directory}`, () =>
      readPin(recorder, directory, name, format, tool),
    );
    if (pin) yield pin;
  }
}

export function pinIn(recorder: Recorder, directory: string, tool: Tool): Pin | undefined {
  return pinsIn(recorder, directory, tool).next().value;
}

export function specOf({ text, file, line, extras }: Pin): Spec {
  const rival = extras.find((extra) => extra.text !== text);
  if (!rival) return parseSpec(text, { file, line });
  const conflict = [{ text, line }, ...extras].find((value) => value.text.startsWith('<<<<<<<'));
  const problem = conflict
    ? 'The file holds an unresolved merge conflict.'
    : `The file names both ${quoted(text)} and ${quoted(rival.text)}.`;
  throw new TfxError('invalid-pin', problem, {
    file,
    line: (conflict ?? rival).line,
    hint: 'Keep one version; `tfx use` rewrites the pin.',
  });
}
