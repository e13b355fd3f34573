import { TfxError } from '../../errors.js';
import { lineFinder } from '../../base/text.js';
import type { Span } from '../../hcl/syntax.js';
import { findTool, isEngine, terraform } from '../../tools/index.js';
import type { Tool } from '../../tools/index.js';
import { isTable, locateString, readToml, statementsOf } from './toml.js';
import type { Table } from './toml.js';

/** A version as a file spells it, and where in the file's text it stands. */
export interface PinValue {
  text: string;
  start: number;
  /** Absent where the value cannot be replaced in place. */
  end?: number;
}

export interface PinFormat {
  /** One tool's values in a file's text. More than one means that the file contradicts itself. */
  read(text: string, tool: Tool, file: string): PinValue[];
  /** What to cut so that the file no longer pins the tool. Absent for a file that holds nothing else. */
  spansOf?(text: string, tool: Tool): Span[];
  /** A file with none of these words is about other things, and may be as broken as it likes. */
  words?(tool: Tool): readonly string[];
}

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

interface Line extends Span {
  /** Without its comment and line end. */
  content: string;
}

/** Each line that says something. */
function meaningfulLines(text: string): Line[] {
  return Array.from(text.matchAll(/([^\r\n]+)(?:\r\n?|\n)?/g), (line) => ({
    content: line[1]!.split(/#|(?<!\S)\/\//, 1)[0]!.replace(INVISIBLE, ' '),
    start: line.index,
    end: line.index + line[0].length,
  })).filter(({ content }) => content.trim());
}

export const versionFile: PinFormat = {
  read: (text) => meaningfulLines(text).map(({ content, start }) => unwrap(content, start)),
};

/** `aqua:opentofu/opentofu[exe=tofu]` and `opentofu` are the same tool to mise. */
export function namesTool(name: string | undefined, tool: Tool): boolean {
  return tool.pluginNames.includes((name ?? '').toLowerCase().replace(/^\w+:|\[.*/gs, ''));
}

/** To asdf and mise, `latest:1.6` is a prefix and not a regular expression. */
function fromPluginSyntax(value: PinValue): PinValue {
  return { ...value, text: value.text.replace(/^(?:latest|prefix):(?=[\d.]+$)/, '') };
}

/** The lines that name a tool, and where in each the version starts: after spaces, or a slip such as `=`. */
function toolLines(text: string, tool: Tool): (Line & { offset: number })[] {
  const name = `["']?(?:\\w+:)?(?:${tool.pluginNames.join('|')})["']?`;
  const lead = new RegExp(`^\\s*${name}(?:=+|\\s*[:@,;]|-?(?=v?\\d)|(?=[\\s<>~!]|$))\\s*`, 'i');
  return meaningfulLines(text).flatMap((line) => {
    const offset = lead.exec(line.content)?.[0].length;
    return offset ? [{ ...line, offset }] : [];
  });
}

export const toolVersions: PinFormat = {
  read: (text, tool) =>
    toolLines(text, tool).map(({ content, start, offset }) => {
      // Further words are fallback versions, unless this is a constraint, which may hold spaces.
      const stretch = /^(?:[<>=!~].*|"[^"]*"|'[^']*'|\S+)/s.exec(content.slice(offset))?.[0];
      return stretch ? fromPluginSyntax(unwrap(stretch, start + offset)) : { text: '', start };
    }),
  spansOf: toolLines,
};

/** A string in a TOML file, with the place from which `select` takes it. */
export function tomlValue(text: string, value: string, select: (table: Table) => unknown): PinValue {
  const found = locateString(text, value, select);
  if (!found) return { text: value, start: 0 };
  const written = unwrap(text.slice(found.start, found.end), found.start);
  return written.text === value.trim() ? written : { text: value.trim(), ...found };
}

function misplaced(problem: string, hint: string, file: string, text: string, [span]: Span[]): TfxError {
  return new TfxError('invalid-pin', problem, { file, line: lineFinder(text)(span?.start ?? 0), hint });
}

const UNQUOTED = 'The version must be text in quotes.';

/** mise takes "1.6", ["1.6", "1.5"] and { version = "1.6" }. */
function miseVersion(value: unknown): unknown {
  if (Array.isArray(value)) return miseVersion(value[0]);
  return isTable(value) ? (value.version ?? value.prefix) : value;
}

export function toolKey(table: unknown, tool: Tool): string | undefined {
  return Object.keys(isTable(table) ? table : {}).find((key) => namesTool(key, tool));
}

function miseSpans(text: string, tool: Tool): Span[] {
  return statementsOf(text).filter(({ path }) => path[0] === 'tools' && namesTool(path[1], tool));
}

export const miseToml: PinFormat = {
  read(text, tool, file) {
    const table = readToml(text, file, 'invalid-pin');
    const hint = `Write it as ${tool.pluginNames[0]} = "1.6.2", under [tools].`;
    const name = toolKey(table.tools, tool);
    if (name === undefined) {
      const stray = [table, table.tool, table.Tools]
        .flatMap((each) => (isTable(each) ? Object.entries(each) : []))
        .find(([key, value]) => namesTool(key, tool) && typeof value === 'string')?.[0];
      if (!stray) return [];
      const spans = statementsOf(text).filter(({ path }) => path.includes(stray));
      throw misplaced(`${tool.title} is not under [tools], so this pins nothing.`, hint, file, text, spans);
    }
    const select = ({ tools }: Table): unknown => miseVersion((tools as Table | undefined)?.[name]);
    const version = select(table);
    if (typeof version !== 'string') throw misplaced(UNQUOTED, hint, file, text, miseSpans(text, tool));
    return [fromPluginSyntax(tomlValue(text, version, select))];
  },
  spansOf: miseSpans,
  words: ({ pluginNames, title }) => [...pluginNames.filter((name) => !name.includes('/')), title],
};

const switchSpans = (text: string): Span[] =>
  statementsOf(text).filter(({ path }) => path.join() === 'version');

/** The settings of tfswitch and tgswitch. Only the version counts, and for an engine the product that it is of. */
export const switchToml: PinFormat = {
  read(text, tool, file) {
    const { version, product } = readToml(text, file, 'invalid-pin');
    const engine = (typeof product === 'string' && findTool(product)) || terraform;
    if (version === undefined || version === '' || (isEngine(tool) && tool !== engine)) return [];
    if (typeof version !== 'string')
      throw misplaced(UNQUOTED, 'Write it as version = "1.6.2".', file, text, switchSpans(text));
    return [tomlValue(text, version, (table) => table.version)];
  },
  spansOf: switchSpans,
  words: () => ['version'],
};
