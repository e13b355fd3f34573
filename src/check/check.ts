import { remember } from '../base/cache.js';
import type { Context } from '../base/context.js';
import { findingFrom } from '../errors.js';
import type { Finding, Note } from '../errors.js';
import { resolveShim } from '../install/resolve.js';
import { shimsUsedIn } from '../resolve/needs.js';
import type { Resolution } from '../resolve/resolution.js';
import { isEngine, toolOfShim } from '../tools/index.js';
import type { Engine, Tool } from '../tools/index.js';
import { adviceOn } from './rule.js';
import type { Remark } from './rule.js';
import { RULES } from './rules.js';
import { applyRules } from './severities.js';

export interface Remarks {
  findings: Finding[];
  notes: Note[];
}

export interface DirectoryReport extends Remarks {
  /** The engine first. A tool that cannot be resolved is missing here, and has an error among the findings. */
  resolutions: Resolution[];
}

// A shim only warns of these, because it must stay out of the way. They are mistakes all the same.
const ERROR_CODES = new Set(['pin-refused', 'invalid-settings', 'invalid-setting', 'invalid-policy']);

/** Each remark once. Where it comes with several severities, the gravest counts. */
export function sortOut(remarks: Remark[]): Remarks {
  const alike = new Map<string, Remark[]>();
  for (const remark of remarks) {
    const { code, file, line, message } = remark;
    remember(alike, JSON.stringify([code, file, line, message]), () => []).push(remark);
  }
  const distinct = [...alike.values()].map(
    (all) =>
      all.find(({ severity }) => severity === 'error') ??
      all.find(({ severity }) => severity === 'warning') ??
      all[0]!,
  );
  return {
    findings: distinct.filter((remark) => remark.severity !== 'note'),
    notes: distinct.filter((remark) => remark.severity === 'note'),
  };
}

/** A directory may pin both engines. The module need not accept the one that it does not run. */
function graded(finding: Finding, tool: Tool, isFirst: boolean): Remark {
  if (finding.code === 'pin-refused' && isEngine(tool) && !isFirst)
    return { ...finding, code: 'spare-pin-refused', severity: 'note' };
  if (ERROR_CODES.has(finding.code)) return { ...finding, severity: 'error' };
  return finding.code.startsWith('policy-') ? finding : { ...finding, severity: adviceOn(tool) };
}

/** Judges a directory's policy, pins, constraints, lock file and stated versions together. Installs nothing. */
export async function checkDirectory(context: Context, directory: string): Promise<DirectoryReport> {
  const resolutions: Resolution[] = [];
  const remarks: Remark[] = [];
  const attempt = async (
    work: () => Promise<void>,
    isAdvice?: (failure: Finding) => boolean,
  ): Promise<void> => {
    try {
      await work();
    } catch (error) {
      const failure = findingFrom(error, 'error');
      remarks.push(isAdvice?.(failure) ? { ...failure, severity: 'note' } : failure);
    }
  };

  let engine: Engine | undefined;
  await attempt(async () => {
    for (const [index, shim] of shimsUsedIn(context, directory).entries()) {
      const tool = toolOfShim(shim);
      const resolve = async (): Promise<void> => {
        const resolution = await resolveShim(context, shim, directory);
        resolutions.push(resolution);
        if (index === 0 && isEngine(resolution.tool)) engine = resolution.tool;
        for (const finding of resolution.warnings)
          remarks.push(graded(finding, resolution.tool, index === 0));
      };
      // A failure without a file is this machine's, such as an index that is out of reach.
      await attempt(resolve, ({ file }) => !file && tool !== undefined && adviceOn(tool) === 'note');
    }
  });
  for (const { code, severity, find } of RULES) {
    const judge = async (): Promise<void> => {
      for (const problem of await find({ context, directory, resolutions, engine }))
        remarks.push({ code, severity, ...problem });
    };
    await attempt(judge, () => severity === 'note');
  }
  return { resolutions, ...sortOut(applyRules(context, directory, remarks)) };
}
