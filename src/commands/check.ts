import { checkDirectory, passes } from '../check/check.js';
import { distinctFindings } from '../errors.js';
import type { Finding } from '../errors.js';
import { findRoots } from '../project/roots.js';
import { findingData } from '../resolve/describe.js';
import { describeProblem } from '../base/reporter.js';
import type { CommandDefinition } from './shared/command.js';
import { countFindings, RECURSIVE_OPTION, rootsData, rootsTable } from './shared/roots-table.js';
import type { RootReport } from './shared/roots-table.js';

export const checkCommand: CommandDefinition<{ recursive?: boolean; strict?: boolean }> = {
  name: 'check',
  summary: 'Judge policy, pins, constraints and lock files together',
  options: [RECURSIVE_OPTION, { flags: '--strict', description: 'fail on warnings too' }],
  examples: [
    ['tfx check', 'check this directory'],
    ['tfx check -r --strict', 'fail on any finding in any root'],
  ],
  async run({ context, options, output, colors }) {
    const { cwd } = context;
    const reports: RootReport[] = [];
    for (const root of options.recursive ? await findRoots(context, cwd) : [cwd]) {
      reports.push({ root, ...(await checkDirectory(context, root)) });
    }
    const findings = distinctFindings(reports.flatMap((report) => report.findings));
    const ok = passes(findings, options.strict);

    const line = (finding: Finding): string => {
      const paint = finding.severity === 'error' ? colors.red : colors.yellow;
      return `${paint(finding.severity)} [${finding.code}] ${describeProblem(finding, cwd)}`;
    };
    output({ ok, findings: findings.map(findingData), roots: rootsData(reports) }, () => [
      ...(options.recursive ? [...rootsTable(reports, cwd), ''] : []),
      ...findings.map(line),
      findings.length > 0 ? `${countFindings(findings)}.` : 'No findings.',
    ]);
    return ok ? 0 : 1;
  },
};
