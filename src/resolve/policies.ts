import type { Finding } from '../errors.js';
import { judgePolicy } from '../policy/policy.js';
import { scopeOf } from '../project/scope.js';
import { surveyProjectFile, surveyUserConfig } from '../settings/files.js';
import type { Context } from '../system/context.js';
import type { Tool } from '../tools/index.js';

/** Breaches of the user's policy and of every enclosing folder's, then whatever is wrong with those files. */
export function policyFindings(context: Context, tool: Tool, version: string, folder: string): Finding[] {
  const { projectFolders, userFolders } = scopeOf(context, folder);
  const readings = [...projectFolders, ...userFolders].map((each) => surveyProjectFile(context.view, each));
  readings.push(surveyUserConfig(context));
  const policies = readings.flatMap((reading) => reading.policies).filter((policy) => policy.tool === tool);
  return [
    ...policies.flatMap((policy) => judgePolicy(policy, version)),
    ...readings.flatMap((reading) => reading.problems),
  ];
}
