import { passes } from '../../check/check.js';
import { distinctFindings, findingFrom } from '../../errors.js';
import { findRoots } from '../../project/roots.js';
import type { Resolution } from '../../resolve/resolution.js';
import type { Context } from '../../base/context.js';
import type { Invocation } from './command.js';
import { groupFindings } from './grouped-findings.js';
import { rootsData, rootsTable } from './roots-table.js';
import type { RootReport } from './roots-table.js';

/** A root that fails gets a finding, and does not stop the others. */
export async function resolveEachRoot(
  context: Context,
  resolve: (root: string) => Promise<Resolution[]>,
): Promise<RootReport[]> {
  const reports: RootReport[] = [];
  for (const root of await findRoots(context, context.cwd)) {
    try {
      const resolutions = await resolve(root);
      reports.push({
        root,
        resolutions,
        findings: distinctFindings(resolutions.flatMap(({ warnings }) => warnings)),
      });
    } catch (error) {
      reports.push({ root, resolutions: [], findings: [findingFrom(error, 'error')] });
    }
  }
  return reports;
}

/** Prints the table, with the findings on stderr. Returns the exit status. */
export function showRoots(
  { context, output }: Invocation<object>,
  reports: RootReport[],
  asTable = rootsTable,
): number {
  const findings = reports.flatMap((report) => report.findings);
  for (const finding of groupFindings(findings, context.cwd)) context.report.warn(finding);
  const ok = passes(findings);
  output({ ok, roots: rootsData(reports) }, () => asTable(reports, context.cwd));
  return ok ? 0 : 1;
}
