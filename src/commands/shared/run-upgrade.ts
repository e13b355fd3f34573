import { describeProblem, displayPlace } from '../../base/reporter.js';
import { printable } from '../../base/text.js';
import { findingData } from '../../resolve/describe.js';
import type { PinPlan } from '../../upgrade/pin-plan.js';
import type { StatedMove } from '../../upgrade/stated-moves.js';
import { upgrade } from '../../upgrade/upgrade.js';
import type { UpgradeResult } from '../../upgrade/upgrade.js';
import type { ToolAndSpec } from './arguments.js';
import { groupRows, MAX_UNGROUPED_ROWS } from './grouped-findings.js';
import { refuseSystem, reportMove } from './run-move.js';
import type { MoveFlags, Printer } from './run-move.js';
import { table } from './table.js';

function section(heading: string, rows: string[][]): string[] {
  const lines = table(groupRows(rows.map((row) => row.map(printable))));
  return rows.length > 0 ? [heading, ...lines.map((line) => `  ${line}`)] : [];
}

function describeUpgrade(
  { ok, pins, stated }: UpgradeResult,
  dryRun: boolean | undefined,
  cwd: string,
): string[][] {
  if (!ok) return [];
  // Rows that named their own files could never be merged.
  const isLong = pins.length > MAX_UNGROUPED_ROWS;
  const hold = ({ heldBy: [first] }: PinPlan): string[] =>
    first ? [`held back by ${describeProblem(isLong ? { message: first.message } : first, cwd)}`] : [];
  const pinRow = (plan: PinPlan): string[] => {
    const { pin, tool, version, target } = plan;
    const change = `${tool.title} ${version}${target === version ? '' : ` -> ${target}`}`;
    return [displayPlace(pin, cwd), change, ...hold(plan)];
  };
  const statedRow = ({ stated: it, target, reason }: StatedMove): string[] => [
    displayPlace(it, cwd),
    `${it.tool.title} ${it.version}${target ? ` -> ${target}` : ''}`,
    reason ?? '',
  ];
  const moves = ({ version, target }: PinPlan): boolean => target !== version;
  return [
    section(dryRun ? 'Would move:' : 'Moved:', [
      ...pins.filter(moves).map(pinRow),
      ...stated.filter(({ target }) => target).map(statedRow),
    ]),
    section('Left, for you to edit:', stated.filter(({ target }) => !target).map(statedRow)),
    section('Nothing to change:', pins.filter((plan) => !moves(plan)).map(pinRow)),
  ];
}

/** Upgrades the working directory and reports on it. Returns the exit status. */
export async function runUpgrade(
  printer: Printer,
  request: MoveFlags & Partial<ToolAndSpec>,
): Promise<number> {
  const { cwd } = printer.context;
  refuseSystem(request.spec, 'upgrade');
  const result = await upgrade(printer.context, { ...request, directory: cwd });
  const { findings } = result;
  const data = {
    pins: result.pins.map(({ tool, pin: { file, line }, version, target }) => ({
      tool: tool.name,
      file,
      line,
      from: version,
      to: target,
    })),
    stated: result.stated.map(({ stated: { tool, file, line, version }, target = null, reason = null }) => ({
      tool: tool.name,
      file,
      line,
      from: version,
      to: target,
      reason,
    })),
    findings: findings.map(findingData),
  };
  const sections = (): string[][] => describeUpgrade(result, request.dryRun, cwd);
  const status = reportMove(printer, request, { command: 'upgrade', result, findings, data, sections });
  const held = result.pins.find(({ heldBy }) => heldBy.some(({ code }) => code === 'version-refused'));
  if (held) {
    const command = `tfx upgrade ${held.tool.name} latest${request.recursive ? ' -r' : ''} --fix`;
    printer.context.report.notice(`To go past a constraint, name the target: \`${command}\`.`);
  }
  return status;
}
