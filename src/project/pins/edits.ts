import { join } from 'node:path';
import { versionFile } from './formats.js';
import { MAX_PIN_BYTES, pinIn } from './pins.js';
import type { Pin } from './pins.js';
import { withValue } from '../../config/edit.js';
import { PROJECT_FILE } from '../../config/files.js';
import { parseEntries } from '../../config/jsonc.js';
import type { Context } from '../../base/context.js';
import { editableText, lineEndOf } from '../../base/text.js';
import type { Recorder } from '../../base/recorder.js';
import { findTool, isEngine, otherEngine } from '../../tools/index.js';
import type { Engine, Tool } from '../../tools/index.js';

export interface FileEdit {
  path: string;
  /** Absent for a new file. */
  before?: Buffer;
  after: Buffer;
}

function editText(recorder: Recorder, path: string, change: (text: string) => string): FileEdit {
  const before = recorder.read(path, MAX_PIN_BYTES);
  const { text, encode } = editableText(before ?? Buffer.alloc(0));
  return { path, before, after: encode(change(text)) };
}

/** Replaces the value in place, and drops the lines that contradict it. */
function replaceValue(text: string, pin: Pin, specText: string): string {
  const dropped = new Set(pin.extras.map(({ line }) => line));
  const lines = (text.slice(0, pin.start) + specText + text.slice(pin.end)).split(/(?<=\n|\r(?!\n))/);
  return lines.filter((_, index) => !dropped.has(index + 1)).join('');
}

function pinEdit(recorder: Recorder, tool: Tool, specText: string, directory: string): FileEdit {
  const pin = pinIn(recorder, directory, tool);
  // Files that are shared with other managers get only what those can read.
  if (pin?.end !== undefined && (pin.format === versionFile || /^[\w.-]+$/.test(specText))) {
    return editText(recorder, pin.file, (text) => replaceValue(text, pin, specText));
  }
  return editText(recorder, join(directory, tool.versionFile), (comments) => {
    const lineEnd = lineEndOf(comments);
    return (
      (comments === '' || comments.endsWith(lineEnd) ? comments : comments + lineEnd) + specText + lineEnd
    );
  });
}

/** A lone pin chooses the engine by itself. `.tfx.json` is needed only to overrule something. */
function engineEdit(recorder: Recorder, engine: Engine, directory: string): FileEdit | undefined {
  const path = join(directory, PROJECT_FILE);
  const before = recorder.read(path);
  const named = before && parseEntries(before, path).findLast(({ key }) => key === 'engine')?.value;
  const isSettled =
    typeof named === 'string'
      ? findTool(named) === engine
      : !named && !pinIn(recorder, directory, otherEngine(engine));
  return isSettled ? undefined : { path, before, after: withValue(before, path, ['engine'], engine.name) };
}

/** The edits that pin a tool in a directory and, for an engine, make `terraform` run it. Writes nothing. */
export function planPin({ recorder }: Context, tool: Tool, specText: string, directory: string): FileEdit[] {
  const edits = [
    pinEdit(recorder, tool, specText, directory),
    isEngine(tool) ? engineEdit(recorder, tool, directory) : undefined,
  ];
  return edits.filter((edit): edit is FileEdit => edit !== undefined && !edit.before?.equals(edit.after));
}
