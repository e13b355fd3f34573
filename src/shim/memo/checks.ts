import { dirname } from 'node:path';
import { directoriesUpFrom } from '../../base/directories.js';
import type { FileKind, Observation } from '../../base/recorder.js';
import { shellQuote } from '../../base/shell-quote.js';
import { FileClock } from './file-clock.js';
import type { ClockOptions, TimedFile } from './file-clock.js';

type Seen<Type extends Observation['type']> = Extract<Observation, { type: Type }>;

export interface CheckOptions extends ClockOptions {
  cwd: string;
  /** When it holds a credential, its text is kept out of the memo. */
  configFile: string;
}

/** Bash that succeeds only while everything observed is as it was. */
export interface Checks {
  commands: string[];
  /** Times, in milliseconds. Each needs a file named after it, with that time, in `$_tfx_memos/times`. */
  times: Set<number>;
}

// Comparing content cannot be fooled, but bash reads slowly. Beyond this, the larger files go by their time.
const CONTENT_BUDGET = 6 * 1024;
const MAX_CONTENT = 512 * 1024;
// Bash parses a long condition recursively.
const TESTS_PER_COMMAND = 200;

const CREDENTIAL = /token|@|\?/i;

// `read` succeeds only on meeting a zero byte, which would hide the rest of the file.
const READ_FILE = `[[ -f $1 && -r $1 ]] && ! IFS= read -rd '' _tfx_text <"$1"`;

/** One bash word in plain ASCII, so that it reads the same in every locale. Text is taken as UTF-8. */
export function bashQuote(value: string | Buffer): string {
  const bytes = (typeof value === 'string' ? Buffer.from(value) : value).toString('latin1');
  if (/^[ -~\n\t]*$/.test(bytes)) return shellQuote(bytes);
  const escape = (char: string): string => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return `$'${bytes.replace(/[^ -~]|['\\]/g, escape)}'`;
}

class CannotCheck extends Error {}

class CheckWriter {
  readonly times = new Set<number>();
  private readonly tests = new Set<string>();
  private readonly commands: string[] = [];
  /** From a function's body to its name. */
  private readonly functions = new Map<string, string>();
  /** Paths whose kind follows from another check. */
  private readonly covered = new Set<string>();
  private contentBytes = 0;

  private readonly clock: FileClock;

  constructor(private readonly options: CheckOptions) {
    this.clock = new FileClock(options);
  }

  /** Relative where it can be: there is less for bash to parse and for the kernel to walk. */
  private word(path: string): string {
    const { cwd } = this.options;
    return bashQuote(path.startsWith(`${cwd}/`) ? `.${path.slice(cwd.length)}` : path);
  }

  /** Bounds on both sides, since `cp -p` moves a time backwards. */
  private sameTime({ path, stats: { mtimeMs } }: TimedFile): string {
    const [from, to] = [Math.floor(mtimeMs - 0.01), Math.ceil(mtimeMs + 0.01)];
    this.times.add(from).add(to);
    // A missing upper bound fails the comparison, but a missing lower bound would pass it.
    this.tests.add(`-e $_tfx_times/${from}`);
    return `! ${this.word(path)} -ot $_tfx_times/${from} && ! ${this.word(path)} -nt $_tfx_times/${to}`;
  }

  /** Bash parses the whole memo on every call, so what would be repeated becomes a function. */
  private call(body: string, { path, bytes }: { path: string; bytes: Buffer }): string {
    if (bytes.length > MAX_CONTENT) throw new CannotCheck();
    if (!this.functions.has(body)) this.functions.set(body, `_tfx_${this.functions.size}`);
    return `${this.functions.get(body)} ${this.word(path)}`;
  }

  /** The test that stands in for a large file's content, where its time is good enough for that. */
  private byTime(file: TimedFile & { bytes: Buffer }): string | undefined {
    const { bytes } = file;
    const isAffordable = !bytes.includes(0) && this.contentBytes + bytes.length <= CONTENT_BUDGET;
    const witnesses = isAffordable ? undefined : this.clock.witnessesFor(file);
    if (!witnesses) {
      this.contentBytes += bytes.length;
      return undefined;
    }
    for (const directory of witnesses) this.tests.add(this.sameTime(directory));
    return `! -L ${this.word(file.path)} && ${this.sameTime(file)}`;
  }

  private sameContent(file: { path: string; bytes: Buffer }): string {
    if (file.bytes.includes(0)) throw new CannotCheck();
    return `${this.call(READ_FILE, file)} && [[ $_tfx_text == ${bashQuote(file.bytes)} ]]`;
  }

  content(seen: Seen<'content'>): void {
    this.covered.add(seen.path);
    if (seen.path === this.options.configFile && CREDENTIAL.test(seen.bytes.toString()))
      return this.unchanged(seen);
    const byTime = this.byTime(seen);
    if (byTime) this.tests.add(byTime);
    else this.commands.push(this.sameContent(seen));
  }

  /** Searching for words is the slowest check, so it is made only of a file that has changed. */
  silence(seen: Seen<'silence'>): void {
    this.covered.add(seen.path);
    const test = seen.words.map((word) => `$_tfx_text != *${bashQuote(word)}*`).join(' && ');
    const byTime = this.byTime(seen);
    const unchanged = byTime ? `[[ ${byTime} ]]` : this.sameContent(seen);
    this.commands.push(`{ ${unchanged} || ${this.call(`${READ_FILE} && [[ ${test} ]]`, seen)}; }`);
  }

  executable({ path, isExecutable }: Seen<'executable'>): void {
    this.tests.add(`${isExecutable ? '' : '! '}-x ${this.word(path)}`);
  }

  unchanged(file: TimedFile): void {
    if (this.clock.isRecent(file.stats)) throw new CannotCheck();
    this.covered.add(file.path);
    this.tests.add(this.sameTime(file));
  }

  /** The same file by a path with no links in it. */
  realpath({ path, target }: Seen<'realpath'>): void {
    if (path !== target) this.tests.add(`${this.word(path)} -ef ${this.word(target)}`);
    for (const each of directoriesUpFrom(target)) {
      if (dirname(each) !== each) this.tests.add(`! -L ${this.word(each)}`);
    }
  }

  /** Counts the names. With each known name still there, the same count means the same names. */
  listing({ path, suffixes, names }: Seen<'listing'>): void {
    const directory = path === this.options.cwd ? '.' : this.word(path);
    for (const suffix of suffixes) {
      const count = names.filter((name) => name.endsWith(suffix)).length;
      // A pattern that matches nothing stands for itself.
      const isEmpty = count === 0 ? ' && ! -e $_tfx_names && ! -L $_tfx_names' : '';
      const pattern = `${directory}/*${suffix && bashQuote(suffix)}`;
      this.commands.push(`_tfx_names=(${pattern}) && [[ \${#_tfx_names[@]} == ${count || 1}${isEmpty} ]]`);
    }
  }

  nameRemains(path: string): void {
    if (!this.covered.has(path)) this.tests.add(`( -e ${this.word(path)} || -L ${this.word(path)} )`);
  }

  kind(path: string, kind: FileKind): void {
    if (this.covered.has(path)) return;
    const file = this.word(path);
    const tests = { file: `-f ${file}`, directory: `-d ${file}`, absent: `! -e ${file}` };
    this.tests.add(kind === 'other' ? `-e ${file} && ! -f ${file} && ! -d ${file}` : tests[kind]);
    if (kind !== 'absent') this.covered.add(path);
  }

  variable({ name, value }: Seen<'variable'>): void {
    // A Terragrunt file may name any variable.
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new CannotCheck();
    this.tests.add(value ? `$${name} == ${bashQuote(value)}` : `! $${name}`);
  }

  finish(): Checks {
    const tests = [...this.tests];
    const grouped: string[] = [];
    while (tests.length > 0) grouped.push(`[[ ${tests.splice(0, TESTS_PER_COMMAND).join(' && ')} ]]`);
    const functions = [...this.functions].map(([body, name]) => `${name}() { ${body}; }`);
    return { commands: [...functions, ...grouped, ...new Set(this.commands)], times: this.times };
  }
}

/** Turns a recorder's record into checks. Undefined when bash could not check it soundly. */
export function checksFor(observations: Observation[], options: CheckOptions): Checks | undefined {
  const all = <Type extends Observation['type']>(type: Type): Seen<Type>[] =>
    observations.filter((each): each is Seen<Type> => each.type === type);
  if (all('unrepeatable').length > 0) return undefined;

  const writer = new CheckWriter(options);
  const smallestFirst = (a: { bytes: Buffer }, b: { bytes: Buffer }): number =>
    a.bytes.length - b.bytes.length;
  const contents = all('content').sort(smallestFirst);
  const readInFull = new Set(contents.map(({ path }) => path));
  const silences = all('silence')
    .filter(({ path }) => !readInFull.has(path))
    .sort(smallestFirst);
  try {
    for (const seen of all('variable')) writer.variable(seen);
    for (const seen of contents) writer.content(seen);
    for (const seen of silences) writer.silence(seen);
    for (const seen of all('executable')) writer.executable(seen);
    for (const seen of all('binary')) writer.unchanged(seen);
    for (const seen of all('realpath')) writer.realpath(seen);
    for (const { path, kind } of all('kind')) writer.kind(path, kind);
    for (const seen of all('listing')) {
      writer.listing(seen);
      for (const name of seen.names) writer.nameRemains(`${seen.path.replace(/\/$/, '')}/${name}`);
    }
  } catch (error) {
    if (error instanceof CannotCheck) return undefined;
    throw error;
  }
  return writer.finish();
}
