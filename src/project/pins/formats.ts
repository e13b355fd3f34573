import { TfxError } from '../../errors.js';
import { readToml, withoutLoneCr } from './toml.js';
import type { Tool } from '../../tools/index.js';

/** A version as a file spells it, and where in the file's text it stands. */
export interface PinValue {
  text: string;
  start: number;
  /** Absent where the value cannot be replaced in place. */
  end?: number;
}

/** Reads one tool's values from a file's text. More than one means that the file contradicts itself. */
export type PinFormat = (text: string, tool: Tool, file: string) => PinValue[];

// Editors and web pages slip these in, and `trim` leaves them.
const INVISIBLE = /[\u200B-\u200D\u2060]/g;
const QUOTES = `"'\`\u2018\u2019\u201C\u201D`;

function trimmed(stretch: string, offset: number): PinValue {
  const text = stretch.trim();
  const start = offset + stretch.length - stretch.trimStart().length;
  return { text, start, end: start + text.length };
}

/** The value in a stretch of text, less the spaces and quotes around it. */
function unwrap(stretch: string, offset: number): PinValue {
  const outer = trimmed(stretch.replace(INVISIBLE, ' '), offset);
  const { text, start } = outer;
  const isQuoted = text.length > 1 && QUOTES.includes(text[0]!) && QUOTES.includes(text.at(-1)!);
  return isQuoted ? trimmed(text.slice(1, -1), start + 1) : outer;
}

/** Each line that says something, without its comment. */
function meaningfulLines(text: string): { content: string; offset: number }[] {
  return Array.from(text.matchAll(/[^\r\n]+/g), (line) => ({
    content: line[0].split(/#|(?<!\S)\/\//, 1)[0]!,
    offset: line.index,
  })).filter(({ content }) => content.replace(INVISIBLE, '').trim());
}

export const versionFile: PinFormat = (text) =>
  meaningfulLines(text).map(({ content, offset }) => unwrap(content, offset));

/** `aqua:opentofu/opentofu` and `opentofu` are the same tool to mise. */
function namesTool(name: string, tool: Tool): boolean {
  return tool.pluginNames.includes(name.toLowerCase().replace(/^\w+:/, ''));
}

/** To asdf and mise, `latest:1.6` is a prefix and not a regular expression. */
function fromPluginSyntax(value: PinValue): PinValue {
  return { ...value, text: value.text.replace(/^(?:latest|prefix):(?=[\d.]+$)/, '') };
}

export const toolVersions: PinFormat = (text, tool) =>
  meaningfulLines(text).flatMap(({ content, offset }) => {
    const [name, first] = content.replace(INVISIBLE, ' ').matchAll(/"[^"]*"|'[^']*'|\S+/g);
    if (!name || !first || !namesTool(name[0], tool)) return [];
    // Further words are fallback versions, unless this is a constraint, which may hold spaces.
    const stretch = /^[<>=!~]/.test(first[0]) ? content.slice(first.index) : first[0];
    return [fromPluginSyntax(unwrap(stretch, offset + first.index))];
  });

/** mise takes "1.6", ["1.6", "1.5"] and { version = "1.6" }. */
function miseVersion(value: unknown): unknown {
  if (Array.isArray(value)) return miseVersion(value[0]);
  if (typeof value !== 'object' || value === null) return value;
  const { version, prefix } = value as Record<string, unknown>;
  return version ?? prefix;
}

export const miseToml: PinFormat = (original, tool, file) => {
  const text = withoutLoneCr(original);
  const { tools } = readToml(text, file, 'invalid-pin');
  const [name, value] = Object.entries(tools ?? {}).find(([key]) => namesTool(key, tool)) ?? [];
  if (name === undefined) return [];

  // The parser gives no positions, so look for the key, and then for its value.
  const table = Math.max(0, text.search(/^[ \t]*\[?[ \t]*tools\b/m));
  const keyPattern = new RegExp(`^[ \\t]*(?:\\[?tools\\.)?["']?${name}["']?[ \\t]*[=\\].]`, 'm');
  const keyOffset = text.slice(table).search(keyPattern);
  const key = table + Math.max(0, keyOffset);
  const version = miseVersion(value);
  if (typeof version !== 'string') {
    throw new TfxError('invalid-pin', `The version of ${name} must be text in quotes.`, {
      file,
      line: text.slice(0, key).split('\n').length,
      hint: `Write it as ${name} = "1.6.2".`,
    });
  }
  const uncommented = text.replace(/#.*/g, (comment) => ' '.repeat(comment.length));
  const offsets = [`"${version}"`, `'${version}'`].map((form) => uncommented.indexOf(form, key));
  const found = Math.min(...offsets.filter((offset) => offset >= 0));
  const isLocated = keyOffset >= 0 && Number.isFinite(found);
  return [fromPluginSyntax(isLocated ? unwrap(version, found + 1) : { text: version, start: key })];
};
