import { distinctFindings, findingFrom } from '../errors.js';
import type { Finding } from '../errors.js';
import { shimsUsedIn } from '../resolve/needs.js';
import type { Resolution } from '../resolve/resolution.js';
import { resolveShim } from '../install/resolve.js';
import type { Context } from '../base/context.js';
import { isEngine } from '../tools/index.js';
import { RULES } from './rules.js';

export interface DirectoryReport {
  /** The engine first. A tool that cannot be resolved is missing here, and has an error among the findings. */
  resolutions: Resolution[];
  findings: Finding[];
}

// A shim only warns of these, because it must stay out of the way. They are mistakes all the same.
const ERROR_CODES = new Set(['pin-refused', 'invalid-settings', 'invalid-policy']);

/** Judges a directory's policy, pins, constraints and lock file together. Installs nothing. */
export async function checkDirectory(context: Context, directory: string): Promise<DirectoryReport> {
  const resolutions: Resolution[] = [];
  const findings: Finding[] = [];
  const attempt = async (work: () => Promise<void>): Promise<void> => {
    try {
      await work();
    } catch (error) {
      findings.push(findingFrom(error, 'error'));
    }
  };

  await attempt(async () => {
    for (const shim of shimsUsedIn(context, directory)) {
      await attempt(async () => {
        const resolution = await resolveShim(context, shim, directory);
        resolutions.push(resolution);
        findings.push(...resolution.warnings);
      });
    }
  });
  const tool = resolutions[0]?.tool;
  const subject = { context, directory, resolutions, engine: tool && isEngine(tool) ? tool : undefined };
  for (const { code, severity, find } of RULES) {
    await attempt(async () => {
      for (const problem of await find(subject)) findings.push({ code, severity, ...problem });
    });
  }

  const graded = findings.map((finding): Finding =>
    ERROR_CODES.has(finding.code) ? { ...finding, severity: 'error' } : finding,
  );
  return { resolutions, findings: distinctFindings(graded) };
}

/** Whether findings pass: errors never do, and warnings not when `strict`. */
export function passes(findings: Finding[], strict = false): boolean {
  return !findings.some(({ severity }) => strict || severity === 'error');
}
