import { checkDirectory } from '../check/check.js';
import { printable } from '../base/text.js';
import { resolveShim } from '../install/resolve.js';
import { describeResolution, resolutionData } from '../resolve/describe.js';
import { unitEngine } from '../resolve/needs.js';
import { pathProblems } from '../shim/setup/path-status.js';
import type { CommandDefinition } from './shared/command.js';
import { groupFindings } from './shared/grouped-findings.js';

/** What `tfx` alone does. */
export const statusCommand: CommandDefinition = {
  name: 'status',
  hidden: true,
  summary: 'Show what runs here, why, and what needs attention',
  examples: [['tfx', 'the same']],
  async run({ context, output, json, colors }) {
    const { cwd, report } = context;
    const shim = unitEngine(context, cwd)?.name ?? 'terraform';
    const main = await resolveShim(context, shim, cwd);
    if (json) return output({ ...resolutionData(main), steps: main.steps }, () => []);

    const { resolutions, findings } = await checkDirectory(context, cwd);
    const others = resolutions.filter(({ tool }) => tool !== main.tool);
    output(undefined, () => [
      printable(`${shim} runs ${describeResolution(main, cwd)}`),
      ...others.map((each) => printable(`${each.tool.name} runs ${describeResolution(each, cwd)}`)),
      colors.dim('`tfx which --explain` gives the full trace, and `tfx --help` the commands.'),
    ]);
    const problems = [...main.warnings, ...findings, ...pathProblems(context, [shim])];
    for (const problem of groupFindings(problems, cwd)) report.warn(problem);
  },
};
