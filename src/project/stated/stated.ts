// A stated version is a tool's version in a file that some other system reads. It never decides what runs.
import { join, relative, sep } from 'node:path';
import { Cache, remember } from '../../base/cache.js';
import { refreshed } from '../../base/context.js';
import type { Context } from '../../base/context.js';
import { directoriesUpFrom, isRepositoryTop } from '../../base/directories.js';
import { compareBytes } from '../../base/recorder.js';
import type { Recorder } from '../../base/recorder.js';
import { silentReporter } from '../../base/reporter.js';
import { editableText } from '../../base/text.js';
import { findingFrom } from '../../errors.js';
import type { Place } from '../../errors.js';
import type { Tool } from '../../tools/index.js';
import { scopeOf } from '../scope.js';
import { walk } from '../walk.js';
import { PLACES } from './places.js';
import type { StatingPlace } from './places.js';
import { admits, statedVersionsOf } from './version.js';
import type { StatedVersion } from './version.js';

export { admits, covers } from './version.js';
export type { StatedVersion } from './version.js';

export interface Stated {
  top: string;
  versions: StatedVersion[];
  /** Files that may state a version, and that tfx must leave alone. `home` is what one would cover. */
  unreadable: (Place & { message: string; home: string })[];
  /** The same versions, under each directory that they name. */
  byDirectory: Map<string, StatedVersion[]>;
}

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_DIRECTORIES = 50_000;
const VENDORED = new Set(['vendor', 'third_party', 'third-party', '.external_modules', '.venv', 'venv']);
const MODULE_FILE = /^[^.].*\.(tf|tofu)(\.json)?$|^terragrunt\.hcl(\.json)?$/s;
const MARKS_OF_A_TOP = ['.github', '.gitlab-ci.yml', '.circleci', 'atlantis.yaml'];

/** An export of a repository has no `.git`, so there the files that belong at a top mark it. */
export function topOf(context: Context, directory: string): string {
  const { recorder, cwd } = context;
  const { anchor, projectDirectories } = scopeOf(context, directory);
  const isMarked = (each: string): boolean =>
    MARKS_OF_A_TOP.some((name) => recorder.kind(join(each, name)) !== 'absent');
  return (
    projectDirectories.find((each) => isRepositoryTop(recorder, each)) ??
    projectDirectories.findLast(isMarked) ??
    (projectDirectories.includes(cwd) ? cwd : anchor)
  );
}

/** A link is passed over: what it leads to is outside the repository, or is found under its own name. */
function readText(recorder: Recorder, file: string): string | undefined {
  const bytes = recorder.realpath(file) === file ? recorder.read(file, MAX_FILE_BYTES) : undefined;
  return bytes && editableText(bytes).text;
}

async function search(context: Context, top: string): Promise<Stated> {
  const stated: Stated = { top, versions: [], unreadable: [], byDirectory: new Map() };
  const modules = new Set<string>();

  const homeOf = (file: string): string =>
    directoriesUpFrom(file).find((each) => each === top || modules.has(each))!;
  const read = async (file: string, place: StatingPlace): Promise<void> => {
    const source = readText(context.recorder, file);
    if (!source || place.mentions?.test(source) === false) return;
    stated.versions.push(
      ...statedVersionsOf(await place.read(source), { file, source, top, home: homeOf(file) }),
    );
  };
  const giveUp = (file: string, error: unknown): void => {
    const { message, line = 1 } = findingFrom(error);
    stated.unreadable.push({
      file,
      line,
      home: homeOf(file),
      message: `Versions stated in this file are not seen. ${message}`,
    });
  };

  let count = 0;
  try {
    for await (const visit of walk(context, top)) {
      const { directory, files, isIgnored, children } = visit;
      if (++count > MAX_DIRECTORIES) {
        const message = `Only the first ${MAX_DIRECTORIES} directories here are searched for stated versions.`;
        stated.unreadable.push({ file: top, home: top, message });
        break;
      }
      const isOurs = (name: string): boolean =>
        !VENDORED.has(name) && !isRepositoryTop(context.recorder, join(directory, name));
      visit.children = children.filter(isOurs).sort(compareBytes);
      if (files.some((name) => MODULE_FILE.test(name))) modules.add(directory);
      const prefix = join('/', relative(top, directory), '/').replaceAll(sep, '/');
      for (const name of files.sort(compareBytes)) {
        const place = PLACES.find(({ path }) => path.test(prefix + name));
        const file = join(directory, name);
        if (place && !isIgnored(name)) await read(file, place).catch((error: unknown) => giveUp(file, error));
      }
    }
  } catch (error) {
    // An ignore file that cannot be read ends the search.
    const { file = top, message } = findingFrom(error);
    stated.unreadable.push({ file, home: top, message });
  }
  for (const version of stated.versions) {
    for (const directory of version.directories)
      remember(stated.byDirectory, directory, () => []).push(version);
  }
  return stated;
}

const aparts = new Cache<Context>();
const searches = new Cache<Promise<Stated>>();

/** All that the repository around a directory states. */
export function statedVersions(context: Context, directory: string): Promise<Stated> {
  // A recorder of its own keeps these files out of the shim's memo.
  const apart = aparts.get(context.recorder, '', () => ({ ...refreshed(context), report: silentReporter }));
  const top = topOf(apart, directory);
  return searches.get(context.recorder, top, () => search(apart, top));
}

/** What the repository states of one tool for one root, the nearest first. */
export async function statedFor(
  context: Context,
  tool: Tool,
  root: string,
): Promise<{ versions: StatedVersion[]; agreed?: StatedVersion }> {
  const { byDirectory } = await statedVersions(context, root);
  const around = directoriesUpFrom(root).flatMap((each) =>
    (byDirectory.get(each) ?? []).filter(
      (stated) => stated.tool === tool && (each === root || !stated.shallow),
    ),
  );
  const versions = [...new Set(around)];
  const first = versions.find(({ exact }) => exact);
  return {
    versions,
    agreed: first && versions.every((each) => admits(each, first.version)) ? first : undefined,
  };
}
