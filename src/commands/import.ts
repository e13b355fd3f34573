import type { ImportReport } from '../import/import.js';
import { findingData } from '../resolve/describe.js';
import { pathProblems } from '../shim/setup/path-status.js';
import { writeShims } from '../shim/setup/write.js';
import { refreshed } from '../base/context.js';
import { printable } from '../base/text.js';
import { SHIM_NAMES } from '../tools/index.js';
import type { CommandDefinition } from './shared/command.js';
import { table } from './shared/table.js';

function rowsOf({ versions, defaults }: ImportReport, dryRun: boolean): string[][] {
  const done = dryRun ? 'would be imported' : 'imported';
  return [
    ...versions.map(({ tool, version, manager, outcome }) => [
      tool,
      version,
      `from ${manager}`,
      outcome === 'imported' ? done : 'already installed',
    ]),
    ...defaults.map(({ tool, spec, manager, outcome, current }) => [
      tool,
      printable(`default ${spec}`),
      `from ${manager}`,
      outcome === 'imported'
        ? done
        : printable(`your default ${current === spec ? 'already' : `stays ${current}`}`),
    ]),
  ];
}

export const importCommand: CommandDefinition<{ dryRun?: boolean }> = {
  name: 'import',
  arguments: '[manager...]',
  summary: 'Copy versions and defaults from tenv, tfenv, tofuenv, tfswitch, asdf and mise',
  options: [{ flags: '--dry-run', description: 'show what would be imported' }],
  examples: [
    ['tfx import', 'from every manager on this machine'],
    ['tfx import tenv --dry-run', 'see what tenv has'],
  ],
  async run({ context, args, options: { dryRun = false }, output }) {
    const { MANAGERS, requireManager } = await import('../import/managers.js');
    const { importFrom } = await import('../import/import.js');
    const managers = args.length > 0 ? [...new Set(args.map(requireManager))] : MANAGERS;
    const report = await importFrom(context, managers, dryRun);
    const { versions, defaults, warnings } = report;
    const rows = rowsOf(report, dryRun);
    if (rows.length > 0 && !dryRun) {
      await writeShims(refreshed(context));
      warnings.push(...pathProblems(refreshed(context), SHIM_NAMES));
    }

    output({ dryRun, versions, defaults, warnings: warnings.map(findingData) }, () => table(rows));
    if (rows.length === 0)
      context.report.notice(`Found nothing to import from ${managers.map(({ name }) => name).join(', ')}.`);
    if (!dryRun && versions.some(({ outcome }) => outcome === 'imported')) {
      context.report.notice(
        'These copies are not verified by tfx. To have one verified, uninstall it and install it again.',
      );
    }
    for (const finding of warnings) context.report.warn(finding);
  },
};
