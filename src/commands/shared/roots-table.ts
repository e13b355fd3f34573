import { sep } from 'node:path';
import type { Finding } from '../../errors.js';
import { findingData, reasonFor, resolutionData } from '../../resolve/describe.js';
import type { Resolution } from '../../resolve/resolution.js';
import { displayPath } from '../../base/reporter.js';
import { printable } from '../../base/text.js';
import { groupRows, MAX_UNGROUPED_ROWS } from './grouped-findings.js';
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

const HEADINGS = ['ROOT', 'ENGINE', 'VERSION', 'FINDINGS'];

function rowOf({ root, resolutions: [first], findings }: RootReport, cwd: string): string[] {
  return [
    printable(displayPath(root, cwd)),
    first?.tool.name ?? '-',
    first?.version ?? '-',
    findings.length > 0 ? [...new Set(findings.map(({ code }) => code))].join(', ') : '-',
  ];
}

export function rootsTable(reports: RootReport[], cwd: string): string[] {
  const rows = reports.map((report) => rowOf(report, cwd));
  return table([HEADINGS, ...groupRows(rows)]);
}

/** Where each root's version comes from, and then how many roots have each version. */
export function sourcesTable(reports: RootReport[], cwd: string): string[] {
  const rows = reports.map((report) => {
    const [first] = report.resolutions;
    // Rows of a long table can be merged only if a root's own files go by their bare names.
    const isBare = reports.length > MAX_UNGROUPED_ROWS && first?.source.file?.startsWith(report.root + sep);
    const source = first && printable(reasonFor(first, isBare ? report.root : cwd));
    return rowOf(report, cwd).toSpliced(3, 0, source ?? '-');
  });
  const counts = new Map<string, number>();
  for (const [, tool, version] of rows) {
    const name = tool === '-' ? 'no version' : `${tool} ${version}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const totals = [...counts]
    .sort(([, a], [, b]) => b - a)
    .map(([name, count]) => [name, `${count} root${count === 1 ? '' : 's'}`]);
  return [...table([HEADINGS.toSpliced(3, 0, 'SOURCE'), ...groupRows(rows)]), '', ...table(totals)];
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
