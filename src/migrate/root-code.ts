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
import { TERRAGRUNT_FILES } from '../tools/terragrunt/functions.js';
import { readTerragruntUnit } from '../tools/terragrunt/unit.js';
import type { View } from '../base/recorder.js';
import { tofu } from '../tools/index.js';

export interface RootCode {
  /** The root's own folder, and then that of the module which Terragrunt runs there. */
  tops: TreeModule[];
  warnings: Finding[];
}

/** The folders in which Terragrunt has run an engine: it copies the unit's own file into each. */
function workingCopies(view: View, folder: string, name: string): string[] {
  if (view.kind(folder) !== 'directory') return [];
  if ([name, LOCK_FILE].every((file) => view.kind(join(folder, file)) === 'file')) return [folder];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
    .flatMap((entry) => workingCopies(view, join(folder, entry.name), name));
}

function lastWorkingCopy(view: View, unit: string, name: string): string | undefined {
  const usedAt = (folder: string): number => statSync(join(folder, name)).mtimeMs;
  return workingCopies(view, join(unit, '.terragrunt-cache'), name).sort((a, b) => usedAt(b) - usedAt(a))[0];
}

function findCode(view: View, root: string): RootCode {
  const own = { folder: root, downloaded: false };
  const warnings: Finding[] = [];
  const name = TERRAGRUNT_FILES.find((it) => view.kind(join(root, it)) === 'file');
  const file = name && orWarn(warnings, () => readSource(view, join(root, name)));
  if (!name || !file) return { tops: [own], warnings };
  const [source] = file.body.blocks('terraform').flatMap(({ body }) => attributeOf(body, 'source') ?? []);
  const local = readTerragruntUnit(view, root)?.sourceFolder;
  const isItsOwnModule = !source && !local && configurationFiles(view, root, dialectOf(tofu)).length > 0;
  if (isItsOwnModule || local === root) return { tops: [own], warnings };
  const folder = local || lastWorkingCopy(view, root, name);
  if (folder) return { tops: [own, { folder, downloaded: !local }], warnings };
  const message =
    "This unit's module is not in .terragrunt-cache, so its features and provider sources are unchecked. Run `terragrunt init` first.";
  const place = file.placeOf(source ?? { start: 0 });
  return { tops: [own], warnings: [warning('module-not-installed', message, place)] };
}

export function rootCode(view: View, root: string): RootCode {
  return view.once(`code ${root}`, () => findCode(view, root));
}

/** What `read` finds from each of a root's tops. Nothing below a downloaded one is the project's to edit. */
export function acrossCode<T extends { downloaded: boolean }>(
  view: View,
  root: string,
  read: (folder: string) => T[],
): T[] {
  return rootCode(view, root).tops.flatMap(({ folder, downloaded }) =>
    read(folder).map((found) => (downloaded ? { ...found, downloaded } : found)),
  );
}

export function providersOf(view: View, root: string, dialect: Dialect): ProviderUse[] {
  return acrossCode(view, root, (folder) => providerUses(view, folder, dialect));
}
