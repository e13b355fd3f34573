import type { Finding } from '../errors.js';
import { judgePolicy } from '../config/judge-policy.js';
import { scopeOf } from '../project/scope.js';
import { surveyProjectFile, surveyUserConfig } from '../config/files.js';
import type { PolicyReading } from '../config/policies.js';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';

/** What each settings file that bears on a folder says of policy: the nearest first, the user's config last. */
export function surveySettings(context: Context, folder: string): PolicyReading[] {
  const { projectFolders, userFolders } = scopeOf(context, folder);
  const readings = [...projectFolders, ...userFolders].map((each) => surveyProjectFile(context.view, each));
  return [...readings, surveyUserConfig(context)];
}

/** Breaches of the user's policy and of every enclosing folder's, then whatever is wrong with those files. */
export function policyFindings(context: Context, tool: Tool, version: string, folder: string): Finding[] {
  const readings = surveySettings(context, folder);
  const policies = readings.flatMap((reading) => reading.policies).filter((policy) => policy.tool === tool);
  return [
    ...policies.flatMap((policy) => judgePolicy(policy, version)),
    ...readings.flatMap((reading) => reading.problems),
  ];
}
