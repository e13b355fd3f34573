import { warning } from '../errors.js';
import type { Finding, Place } from '../errors.js';
import { isEngine } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { coversVersion } from '../version/spec.js';
import type { Spec } from '../version/spec.js';
import { compareVersions, versionCore } from '../version/version.js';

/** An inclusive bound. A prefix such as 1.9 covers all of 1.9.x. */
export interface Bound extends Place {
  spec: Spec;
  /** The lowest release that the bound covers. */
  floor: string;
}

/** What one settings file says about one tool. */
export interface Policy {
  tool: Tool;
  min?: Bound;
  max?: Bound;
  avoid: (Place & { spec: Spec })[];
  openSourceOnly?: Place;
  message?: string;
}

/** Breaches are only ever warnings. */
export function judgePolicy(policy: Policy, version: string): Finding[] {
  const { tool, min, max, openSourceOnly } = policy;
  const findings: Finding[] = [];
  const breach = (code: string, problem: string, place: Place): void => {
    const advice = policy.message ? ` ${policy.message}` : '';
    findings.push(warning(code, `${tool.title} ${version} ${problem}.${advice}`, place));
  };
  const side = (bound: Bound): number =>
    coversVersion(bound.spec, version) ? 0 : compareVersions(version, bound.floor);

  if (min && side(min) < 0) breach('policy-min', `is below the minimum ${min.spec.text}`, min);
  if (max && side(max) > 0) breach('policy-max', `is above the maximum ${max.spec.text}`, max);
  const avoided = policy.avoid.find(({ spec }) => coversVersion(spec, version));
  if (avoided) breach('policy-avoid', `is on the list to avoid (${avoided.spec.text})`, avoided);
  const last = isEngine(tool) ? tool.lastOpenSource : undefined;
  if (openSourceOnly && last && compareVersions(versionCore(version), last) > 0) {
    breach('policy-license', `is not under an open-source license; ${last} was the last`, openSourceOnly);
  }
  return findings;
}
