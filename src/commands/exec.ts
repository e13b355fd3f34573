import { ensureInstalled } from '../install/ensure.js';
import { resolveTool } from '../install/resolve.js';
import { parseCall, runsRegardless } from '../shim/launch/call.js';
import { calledDirectory, contextFor, planFor, warningsFor } from '../shim/launch/launch-plan.js';
import { parseToolAtSpec } from './shared/arguments.js';
import type { CommandDefinition } from './shared/command.js';

export const execCommand: CommandDefinition = {
  name: 'exec',
  arguments: '<tool[@spec]> [args...]',
  summary: 'Run one version once; changes no pin',
  examples: [['tfx exec terraform@1.5.7 -- plan', 'plan with Terraform 1.5.7']],
  async run({ context: outer, args: [named, ...args] }) {
    const { tool, spec } = parseToolAtSpec(named!);
    const call = parseCall(tool.name, args);
    const context = contextFor(outer, tool.name, call);
    const directory = calledDirectory(context, tool.name, call);
    const resolution = await resolveTool(context, tool, directory, {
      spec,
      lenient: !spec && runsRegardless(call),
    });
    await ensureInstalled(context, resolution);
    const plan = await planFor(context, resolution, directory);
    for (const finding of warningsFor(plan, call)) context.report.warn(finding);
    const { runInForeground } = await import('../shim/launch/foreground.js');
    return runInForeground(plan, args);
  },
};
