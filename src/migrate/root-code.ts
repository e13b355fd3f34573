// Where a root's configuration is. A Terragrunt unit usually keeps it elsewhere than its lock file.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { warning } from '../errors.js';
import type { Finding } from '../errors.js';
import { attributeOf } from '../hcl/syntax.js';
import { dialectOf } from '../project/module/dialects.js';
import type { Dialect } from '../project/module/dialects.js';
import { LOCK_FILE } from '../project/lockfile/engine.js';
import { configurationFiles } from '../project/module/files.js';
import type { TreeModule } from '../project/module/tree.js';
import { providerUses } from '../project/module/provider-uses.js';
import type { ProviderUse } from '../project/module/provider-uses.js';
import { orWarn, readSource } from '../tools/source-file.js';
import { UNIT_FILES } from '../tools/terragrunt/layout.js';
import { readTerragruntUnit } from '../tools/terragrunt/unit.js';
import type { Recorder } from '../base/recorder.js';
import { tofu } from '../tools/index.js';
import { Cache } from '../base/cache.js';

export interface RootCode {
  /** The root's own directory, and then that of the module which Terragrunt runs there. */
  tops: TreeModule[];
  warnings: Finding[];
}

/** The directories in which Terragrunt has run an engine: it copies the unit's own file into each. */
function workingCopies(recorder: Recorder, directory: string, name: string): string[] {
  if (recorder.kind(directory) !== 'directory') return [];
  if ([name, LOCK_FILE].every((file) => recorder.kind(join(directory, file)) === 'file')) return [directory];
  return readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
    .flatMap((entry) => workingCopies(recorder, join(directory, entry.name), name));
}

function lastWorkingCopy(recorder: Recorder, unit: string, name: string): string | undefined {
  const usedAt = (directory: string): number => statSync(join(directory, name)).mtimeMs;
  return workingCopies(recorder, join(unit, '.terragrunt-cache'), name).sort(
    (a, b) => usedAt(b) - usedAt(a),
  )[0];
}

function findCode(recorder: Recorder, root: string): RootCode {
  const own = { directory: root, downloaded: false };
  const warnings: Finding[] = [];
  const name = UNIT_FILES.find((it) => recorder.kind(join(root, it)) === 'file');
  const file = name && orWarn(warnings, () => readSource(recorder, join(root, name)));
  if (!name || !file) return { tops: [own], warnings };
  const [source] = file.body.blocks('terraform').flatMap(({ body }) => attributeOf(body, 'source') ?? []);
  const local = readTerragruntUnit(recorder, root)?.sourceDirectory;
  const isItsOwnModule = !source && !local && configurationFiles(recorder, root, dialectOf(tofu)).length > 0;
  if (isItsOwnModule || local === root) return { tops: [own], warnings };
  const directory = local || lastWorkingCopy(recorder, root, name);
  if (directory) return { tops: [own, { directory, downloaded: !local }], warnings };
  const message =
    "This unit's module is not in .terragrunt-cache, so its features and provider sources are unchecked. Run `terragrunt init` first.";
  const place = file.placeOf(source ?? { start: 0 });
  return { tops: [own], warnings: [warning('module-not-installed', message, place)] };
}

const codeByRoot = new Cache<RootCode>();

export function rootCode(recorder: Recorder, root: string): RootCode {
  return codeByRoot.get(recorder, root, () => findCode(recorder, root));
}

/** What `read` finds from each of a root's tops. Nothing below a downloaded one is the project's to edit. */
export function acrossCode<T extends { downloaded: boolean }>(
  recorder: Recorder,
  root: string,
  read: (directory: string) => T[],
): T[] {
  return rootCode(recorder, root).tops.flatMap(({ directory, downloaded }) =>
    read(directory).map((found) => (downloaded ? { ...found, downloaded } : found)),
  );
}

export function providersOf(recorder: Recorder, root: string, dialect: Dialect): ProviderUse[] {
  return acrossCode(recorder, root, (directory) => providerUses(recorder, directory, dialect));
}
