import { pathProblems } from '../shim/setup/path-status.js';
import { addToProfile, removeFromProfiles } from '../shim/setup/profile.js';
import { chooseShell } from '../shim/setup/shells.js';
import { writeShims } from '../shim/setup/write.js';
import { refreshed } from '../base/context.js';
import { SHIM_NAMES } from '../tools/index.js';
import type { CommandDefinition } from './shared/command.js';
import { SHELL_OPTION } from './env.js';

export const setupCommand: CommandDefinition<{ modifyProfile?: boolean; undo?: boolean; shell?: string }> = {
  name: 'setup',
  summary: 'Write the shims, and say how to put them on PATH',
  options: [
    { flags: '--modify-profile', description: "put them on PATH in your shell's profile" },
    { flags: '--undo', description: 'take that out of your profiles again' },
    SHELL_OPTION,
  ],
  examples: [
    ['tfx setup --modify-profile', 'set up every new shell'],
    ['tfx setup --undo', 'restore your profile'],
  ],
  async run({ context, options, output }) {
    const { report, paths } = context;
    if (options.undo) {
      const profiles = await removeFromProfiles(context);
      report.notice(
        profiles.length > 0 ? `Took tfx out of ${profiles.join(' and ')}.` : 'No profile mentions tfx.',
      );
      return output({ shims: paths.shims, profiles }, () => []);
    }

    const shell = chooseShell(context.env, options.shell);
    await writeShims(context);
    report.notice(`The shims (${SHIM_NAMES.join(', ')}) are in ${paths.shims}.`);
    const onPath = pathProblems(refreshed(context), SHIM_NAMES).length === 0;
    const profile = options.modifyProfile ? await addToProfile(context, shell) : undefined;
    if (profile)
      report.notice(
        `${profile.path} ${profile.changed ? 'now' : 'already'} puts them on PATH. \`tfx setup --undo\` reverses that.`,
      );
    if (onPath) report.notice('They are first on PATH.');
    else {
      report.notice(`To put them first on PATH in this shell, run: ${shell.activation}`);
      if (!profile) report.notice('For every new shell, run: tfx setup --modify-profile');
    }
    output({ shims: paths.shims, onPath, profiles: profile ? [profile.path] : [] }, () => []);
  },
};
