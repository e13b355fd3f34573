import type { Finding } from '../../errors.js';
import { findingData, resolutionData } from '../../resolve/describe.js';
import type { Resolution } from '../../resolve/resolution.js';
import { displayPath } from '../../base/reporter.js';
import { printable } from '../../base/text.js';
import { table } from './table.js';

/** One root's part in a command that was run with -r. */
export interface RootReport {
  root: string;
  resolutions: Resolution[];
  findings: Finding[];
}

export const RECURSIVE_OPTION = {
  flags: '-r, --recursive',
  description: 'do this for every root in and below the directory',
};

export function countFindings(findings: Finding[]): string {
  const counts = (['error', 'warning'] as const).flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count === 0 ? [] : [`${count} ${severity}${count === 1 ? '' : 's'}`];
  });
  return counts.join(', ');
}

export function rootsTable(reports: RootReport[], cwd: string): string[] {
  const rows = reports.map(({ root, resolutions: [first], findings }) => [
    printable(displayPath(root, cwd)),
    first?.tool.name ?? '-',
    first?.version ?? '-',
    findings.length > 0 ? [...new Set(findings.map(({ code }) => code))].join(', ') : '-',
  ]);
  return table([['ROOT', 'ENGINE', 'VERSION', 'FINDINGS'], ...rows]);
}

export function rootsData(reports: RootReport[]): object[] {
  return reports.map(({ root, resolutions, findings }) => ({
    root,
    engine: resolutions[0]?.tool.name ?? null,
    version: resolutions[0]?.version ?? null,
    tools: resolutions.map(resolutionData),
    findings: findings.map(findingData),
  }));
}
