import type { Finding } from '../errors.js';
import type { Context } from '../base/context.js';
import { printable } from '../base/text.js';
import { appendToRunnerFile, repositoryPath } from './service.js';
import type { Service, Variables } from './service.js';

const escapeData = (text: string): string => printable(text).replace(/[%\n]/g, encodeURIComponent);
const escapeProperty = (text: string): string => printable(text).replace(/[%\n:,]/g, encodeURIComponent);

function annotation(context: Context, { severity, code, message, file, line }: Finding): string {
  const properties = [
    ...(file ? [`file=${escapeProperty(repositoryPath(context, context.env.GITHUB_WORKSPACE, file))}`] : []),
    ...(file && line ? [`line=${line}`] : []),
    `title=${escapeProperty(`tfx ${code}`)}`,
  ];
  return `::${severity} ${properties.join(',')}::${escapeData(message)}`;
}

export function assignInRunnerFile(context: Context, variable: string, values: Variables): Promise<void> {
  const lines = Object.entries(values).map(([name, value]) => `${name}=${value}`);
  return appendToRunnerFile(context, variable, lines);
}

export const github: Service = {
  name: 'github',
  isRunning: (env) => env.GITHUB_ACTIONS === 'true',
  toolCacheVariable: 'RUNNER_TOOL_CACHE',
  // To a shell this is a here-document that nothing reads.
  annotate: (context, findings) => [
    ": <<'FINDINGS'",
    ...findings.map((finding) => annotation(context, finding)),
    'FINDINGS',
  ],
  async handOver(context, { shims, variables, outputs, summary }) {
    await appendToRunnerFile(context, 'GITHUB_PATH', [shims]);
    await assignInRunnerFile(context, 'GITHUB_ENV', variables);
    // Runners that imitate GitHub's may lack these two.
    if (context.env.GITHUB_OUTPUT) await assignInRunnerFile(context, 'GITHUB_OUTPUT', outputs);
    if (context.env.GITHUB_STEP_SUMMARY) await appendToRunnerFile(context, 'GITHUB_STEP_SUMMARY', [summary]);
    return [];
  },
};
