import { resolve } from 'node:path';
import { TfxError } from '../../errors.js';
import { decodeText } from '../../base/text.js';
import type { Recorder } from '../../base/recorder.js';
import { ENGINES } from '../../tools/index.js';
import { parseConstraint, satisfies } from '../../version/constraint.js';
import { parseVersion } from '../../version/version.js';
import type { ModuleCall } from './calls.js';
import { Cache } from '../../base/cache.js';

const MAX_MANIFEST_BYTES = 16 * 1024 * 1024;
const MAX_KEY_LENGTH = 4096;

interface Installed {
  Key: string;
  Source: string;
  Dir: string;
  Version?: unknown;
}

/** The modules that `init` has installed for one root. A key is the names of the calls, joined by dots. */
export interface DownloadedModules {
  /** Undefined unless what is installed is still what `call` asks for. */
  directoryOf(key: string, call: ModuleCall): string | undefined;
  hasAnyBelow(key: string): boolean;
}

function isInstalled(record: unknown): record is Installed {
  const { Key, Source, Dir } = (record ?? {}) as Partial<Installed>;
  return [Key, Source, Dir].every((field) => typeof field === 'string') && Key!.length <= MAX_KEY_LENGTH;
}

/** The engines record a source in full, as `git::https://github.com/a/b.git` for `github.com/a/b`. */
function comparableSource(source: string): string {
  const [location = '', query = ''] = source.split('?');
  const parts = location
    .replace(/^(?:\w+::)?(?:\w+:\/\/)?(?:[\w.-]+@)?/, '')
    .split(/[/:]+/)
    .filter(
      (part) => part !== '' && part !== '.' && !ENGINES.some((it) => it.registryHost === part.toLowerCase()),
    )
    .map((part) => part.replace(/\.git$/, '').toLowerCase());
  return `${parts.join('/')}?${[...new URLSearchParams(query)].sort().join()}`;
}

function isWantedVersion(installed: unknown, wanted: string | undefined): boolean {
  const version = typeof installed === 'string' ? parseVersion(installed) : undefined;
  const constraint = wanted === undefined ? undefined : parseConstraint(wanted);
  if (!version || !constraint) return true;
  return constraint.some((term) => term.prerelease)
    ? wanted!.includes(version)
    : satisfies(version, constraint);
}

function readManifest(recorder: Recorder, file: string): Installed[] {
  const bytes = recorder.read(file, MAX_MANIFEST_BYTES);
  const text = bytes ? decodeText(bytes).text.trim() : '';
  if (text === '') return [];
  try {
    return ((JSON.parse(text) as { Modules?: unknown[] }).Modules ?? []).filter(isInstalled);
  } catch (cause) {
    const message = 'The list of downloaded modules is damaged, so their constraints are not known.';
    throw new TfxError('module-unreadable', message, { file, hint: 'Delete it and run init again.', cause });
  }
}

const manifests = new Cache<DownloadedModules>();

/** Throws when the engine's list is unreadable. */
export function downloadedModules(recorder: Recorder, root: string): DownloadedModules {
  return manifests.get(recorder, root, () => {
    const file = resolve(root, recorder.variable('TF_DATA_DIR') ?? '.terraform', 'modules', 'modules.json');
    const byKey = new Map(readManifest(recorder, file).map((record) => [record.Key, record]));
    const parents = new Set<string>();
    for (let key of byKey.keys()) {
      while (key.includes('.') && !parents.has((key = key.slice(0, key.lastIndexOf('.'))))) parents.add(key);
    }
    return {
      directoryOf(key, { source = '', version }) {
        const record = byKey.get(key);
        if (!record || comparableSource(record.Source) !== comparableSource(source)) return undefined;
        return isWantedVersion(record.Version, version) ? resolve(root, record.Dir) : undefined;
      },
      hasAnyBelow: (key) => parents.has(key),
    };
  });
}
