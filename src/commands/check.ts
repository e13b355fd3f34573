import { describeProblem } from '../base/reporter.js';
import { passes } from '../errors.js';
import type { DirectoryReport } from '../check/check.js';
import type { Remark } from '../check/rule.js';
import { findRoots } from '../project/roots.js';
import type { CommandDefinition } from './shared/command.js';
import { groupFindings } from './shared/grouped-findings.js';
import { countFindings, RECURSIVE_OPTION, rootsData, rootsTable } from './shared/roots-table.js';

function remarkData({ code, severity, message, file, line }: Remark): object {
  return { code, severity, message, file: file ?? null, line: line ?? null };
}

export const checkCommand: CommandDefinition<{ recursive?: boolean; strict?: boolean }> = {
  name: 'check',
  summary: 'Judge policy, pins, constraints and lock files together',
  options: [RECURSIVE_OPTION, { flags: '--strict', description: 'fail on warnings too' }],
  examples: [
    ['tfx check', 'check this directory'],
    ['tfx check -r --strict', 'fail on any finding in any root'],
  ],
  async run({ context, options: { recursive, strict }, output, colors }) {
    const { checkDirectory, sortOut } = await import('../check/check.js');
    const { cwd } = context;
    const reports: (DirectoryReport & { root: string })[] = [];
    for (const root of recursive ? await findRoots(context, cwd) : [cwd]) {
      reports.push({ root, ...(await checkDirectory(context, root)) });
    }
    const { findings, notes } = sortOut(reports.flatMap((report) => [...report.findings, ...report.notes]));
    const ok = passes(findings, strict);

    const paints = { error: colors.red, warning: colors.yellow, note: colors.cyan };
    const line = (remark: Remark): string =>
      `${paints[remark.severity](remark.severity)} [${remark.code}] ${describeProblem(remark, cwd)}`;
    const remarks = [...findings, ...notes];
    const noteCount = notes.length === 0 ? '' : `, ${notes.length} note${notes.length === 1 ? '' : 's'}`;
    const roots = rootsData(reports).map((root, index) => ({
      ...root,
      notes: reports[index]!.notes.map(remarkData),
    }));
    output({ ok, findings: findings.map(remarkData), notes: notes.map(remarkData), roots }, () => [
      ...(recursive ? [...rootsTable(reports, cwd), ''] : []),
      ...(recursive ? groupFindings(remarks, cwd) : remarks).map(line),
      `${countFindings(findings) || 'No findings'}${noteCount}.`,
    ]);
    return ok ? 0 : 1;
  },
};
