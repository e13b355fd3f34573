import { TfxError } from '../errors.js';
import { installedVersions } from '../store/layout.js';
import { quoted } from '../base/text.js';
import { requireTool } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { coversVersion, matchSpec, parseSpec } from '../version/spec.js';
import type { Spec } from '../version/spec.js';
import { guessToolAndSpec } from './shared/arguments.js';
import type { CommandDefinition } from './shared/command.js';

function versionsCoveredBy(spec: Spec | undefined, tool: Tool, installed: string[]): string[] {
  const hint =
    installed.length > 0 ? `Installed: ${installed.join(', ')}.` : `tfx has installed no ${tool.title}.`;
  if (!spec || (spec.kind === 'range' && spec.needsModule)) {
    throw new TfxError('usage', 'Name the version to remove, or a range of them.', { hint });
  }
  // A keyword such as `latest` names one version, although every version could answer to it.
  const covered = /^(latest|min)/i.test(spec.text)
    ? matchSpec(spec, installed).slice(0, 1)
    : installed.filter((version) => coversVersion(spec, version));
  if (covered.length > 0) return covered;
  throw new TfxError('not-installed', `No installed ${tool.title} matches ${quoted(spec.text)}.`, { hint });
}

export const uninstallCommand: CommandDefinition = {
  name: 'uninstall',
  arguments: '<tool> [spec...]',
  summary: 'Remove the installed versions that the specs cover',
  examples: [
    ['tfx uninstall tofu 1.6.2 1.7.0', 'two versions'],
    ["tfx uninstall terraform '< 1.5'", 'every version in a range'],
  ],
  async run({ context, args: [first, ...others], output }) {
    const { tool, spec } = guessToolAndSpec(context, [first!]);
    const specOf = (text: string): Spec => {
      const [, name, rest] = /^(\w+)@(.*)$/.exec(text) ?? [];
      if (!name || requireTool(name) === tool) return parseSpec(rest ?? text);
      throw new TfxError('usage', 'uninstall takes the versions of one tool.', {
        hint: `Run \`tfx uninstall ${text}\` by itself.`,
      });
    };
    const specs = [...(spec || others.length === 0 ? [spec] : []), ...others.map(specOf)];
    const installed = installedVersions(context, tool);
    // One spec that matches nothing may be a slip, so it stops the others.
    const removed = [...new Set(specs.flatMap((each) => versionsCoveredBy(each, tool, installed)))];
    const { removeVersion } = await import('../store/remove.js');
    for (const version of removed) {
      await removeVersion(context, tool, version);
      context.report.notice(`Removed ${tool.title} ${version}.`);
    }
    output({ tool: tool.name, removed }, () => []);
  },
};
