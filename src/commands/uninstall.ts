import { TfxError } from '../errors.js';
import { installedVersions } from '../store/layout.js';
import { quoted } from '../base/text.js';
import { coversVersion, matchSpec } from '../version/spec.js';
import { parseToolAndSpec } from './shared/arguments.js';
import type { CommandDefinition } from './shared/command.js';

export const uninstallCommand: CommandDefinition = {
  name: 'uninstall',
  arguments: '<tool> [spec]',
  summary: 'Remove the installed versions that a spec covers',
  examples: [
    ['tfx uninstall tofu 1.6.2', 'one version'],
    ["tfx uninstall terraform '< 1.5'", 'every version in a range'],
  ],
  async run({ context, args, output }) {
    const { tool, spec } = parseToolAndSpec(args[0]!, args[1]);
    const installed = installedVersions(context, tool);
    const hint =
      installed.length > 0 ? `Installed: ${installed.join(', ')}.` : `tfx has installed no ${tool.title}.`;
    if (!spec || (spec.kind === 'range' && spec.needsModule)) {
      throw new TfxError('usage', 'Name the version to remove, or a range of them.', { hint });
    }
    // A keyword such as `latest` names one version, although every version could answer to it.
    const removed = /^(latest|min)/i.test(spec.text)
      ? matchSpec(spec, installed).slice(0, 1)
      : installed.filter((version) => coversVersion(spec, version));
    if (removed.length === 0) {
      throw new TfxError('not-installed', `No installed ${tool.title} matches ${quoted(spec.text)}.`, {
        hint,
      });
    }
    const { removeVersion } = await import('../store/remove.js');
    for (const version of removed) {
      await removeVersion(context, tool, version);
      context.report.notice(`Removed ${tool.title} ${version}.`);
    }
    output({ tool: tool.name, removed }, () => []);
  },
};
