import { lstatSync } from 'node:fs';
import { findingFrom, warning } from '../errors.js';
import type { Finding } from '../errors.js';
import { askBinary, UNKNOWN_VERSION } from '../resolve/identify.js';
import { writeUserSetting } from '../config/edit.js';
import { configuredSetting, userConfig } from '../config/settings.js';
import { adoptBinary } from '../store/adopt.js';
import { isInstalled, binaryPath } from '../store/layout.js';
import { removeVersion } from '../store/remove.js';
import { refreshed } from '../base/context.js';
import type { Context } from '../base/context.js';
import { TOOLS } from '../tools/index.js';
import type { Tool, ToolName } from '../tools/index.js';
import { compareVersions } from '../version/version.js';
import type { Manager, PeerBinary } from './manager.js';

export interface ImportedVersion extends PeerBinary {
  tool: ToolName;
  manager: string;
  /** `present`: tfx has that version already. */
  outcome: 'imported' | 'present';
}

export interface ImportedDefault {
  tool: ToolName;
  spec: string;
  manager: string;
  file: string;
  /** `kept`: tfx has a default already, which is `current`. */
  outcome: 'imported' | 'kept';
  current: string;
}

export interface ImportReport {
  versions: ImportedVersion[];
  defaults: ImportedDefault[];
  warnings: Finding[];
}

interface Job {
  context: Context;
  managers: readonly Manager[];
  dryRun: boolean;
  warnings: Finding[];
}

/** What every manager has. One manager's broken file does not stop the rest. */
function gather<T>(
  { managers, warnings }: Job,
  read: (manager: Manager) => T[],
): (T & { manager: string })[] {
  return managers.flatMap((manager) => {
    try {
      return read(manager).map((item) => ({ ...item, manager: manager.name }));
    } catch (error) {
      const finding = findingFrom(error);
      if (!warnings.some(({ message, file }) => message === finding.message && file === finding.file))
        warnings.push(finding);
      return [];
    }
  });
}

/** Most managers unpack in place, so an interrupted install leaves a broken program under a good name. */
async function whyUnfit(
  context: Context,
  tool: Tool,
  { path, version }: PeerBinary,
): Promise<string | undefined> {
  const identity = await askBinary(context, path);
  if (identity?.tool !== tool.name) return `it does not run on this machine, or is not ${tool.title}`;
  return [version, UNKNOWN_VERSION].includes(identity.version)
    ? undefined
    : `it is really ${identity.version}`;
}

/** Says why not, where the program cannot be taken. */
async function adopt(
  { context, dryRun }: Job,
  tool: Tool,
  program: PeerBinary & { manager: string },
): Promise<string | undefined> {
  const { version, path, manager } = program;
  const flaw = await whyUnfit(context, tool, program);
  if (flaw || dryRun) return flaw;
  await adoptBinary(context, tool, version, path, manager);
  // A wrapper script, or a build that needs the files beside it, works only where it is.
  if (await askBinary(context, binaryPath(context, tool, version))) return undefined;
  await removeVersion(context, tool, version);
  return 'a copy of it does not run';
}

async function importVersions(job: Job, tool: Tool): Promise<ImportedVersion[]> {
  const { context, warnings } = job;
  const found = gather(job, (manager) => manager.programs(context, tool));
  const taken = new Map<string, ImportedVersion>();
  for (const program of found.sort((a, b) => compareVersions(b.version, a.version))) {
    const { version, path, manager } = program;
    if (taken.has(version)) continue;
    const isPresent = isInstalled(context, tool, version);
    const flaw = isPresent ? undefined : await adopt(job, tool, program);
    if (flaw) {
      const message = `Left out ${manager}'s ${tool.title} ${version}: ${flaw}.`;
      warnings.push(warning('import-skipped', message, { file: path }));
      continue;
    }
    taken.set(version, {
      tool: tool.name,
      version,
      manager,
      path,
      outcome: isPresent ? 'present' : 'imported',
    });
  }
  return [...taken.values()];
}

async function importDefault(job: Job, tool: Tool): Promise<ImportedDefault[]> {
  const { context, dryRun, warnings } = job;
  const found = gather(job, (manager) => [manager.defaultOf(context, tool) ?? []].flat());
  // The manager that was used last is the one that the user is leaving.
  const [chosen, ...others] = found.sort((a, b) => lstatSync(b.file).mtimeMs - lstatSync(a.file).mtimeMs);
  if (!chosen) return [];
  const { spec, manager, file } = chosen;
  const key = `${tool.name}_default` as const;
  const own = configuredSetting(context, key)?.value;
  if (own !== undefined) return [{ tool: tool.name, spec, manager, file, outcome: 'kept', current: own }];

  for (const other of others.filter((each) => each.spec !== spec)) {
    const message = `${other.manager}'s default ${tool.title} is ${other.spec}, but ${manager}'s ${spec} was set later, and counts. \`tfx use ${tool.name} <version> --global\` changes it.`;
    warnings.push(warning('import-defaults-differ', message, other));
  }
  if (!dryRun) await writeUserSetting(refreshed(context), [key], spec);
  return [{ tool: tool.name, spec, manager, file, outcome: 'imported', current: spec }];
}

/** Copies other managers' programs and defaults. It only reads their files, and replaces nothing of tfx's. */
export async function importFrom(
  context: Context,
  managers: readonly Manager[],
  dryRun: boolean,
): Promise<ImportReport> {
  // A config that cannot be read stops the import before it has begun.
  userConfig(context);
  const report: ImportReport = { versions: [], defaults: [], warnings: [] };
  const job: Job = { context, managers, dryRun, warnings: report.warnings };
  for (const tool of TOOLS) {
    report.versions.push(...(await importVersions(job, tool)));
    report.defaults.push(...(await importDefault(job, tool)));
  }
  for (const { file, advice } of gather(job, (manager) => manager.leftovers?.(context) ?? []))
    report.warnings.push(warning('import-unsupported', `tfx does not read this file. ${advice}`, { file }));
  return report;
}
