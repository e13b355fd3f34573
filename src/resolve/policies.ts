import type { Finding } from '../errors.js';
import { judgePolicy } from '../config/policies.js';
import { scopeOf } from '../project/scope.js';
import { readProjectSettings, readUserPolicies } from '../config/files.js';
import type { PolicyReading } from '../config/policies.js';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';

/** What each settings file that bears on a directory says of policy: the nearest first, the user's config last. */
export function readPoliciesAround(context: Context, directory: string): PolicyReading[] {
  const { projectDirectories, userDirectories } = scopeOf(context, directory);
  const readings = [...projectDirectories, ...userDirectories].map((each) =>
    readProjectSettings(context.recorder, each),
  );
  return [...readings, readUserPolicies(context)];
}

/** Breaches of the user's policy and of every enclosing directory's, then whatever is wrong with those files. */
export function policyFindings(context: Context, tool: Tool, version: string, directory: string): Finding[] {
  const readings = readPoliciesAround(context, directory);
  const policies = readings.flatMap((reading) => reading.policies).filter((policy) => policy.tool === tool);
  return [
    ...policies.flatMap((policy) => judgePolicy(policy, version)),
    ...readings.flatMap((reading) => reading.problems),
  ];
}
