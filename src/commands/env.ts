import { activationLines } from '../shim/setup/profile.js';
import { chooseShell } from '../shim/setup/shells.js';
import { writeShims } from '../shim/setup/write.js';
import type { CommandDefinition } from './shared/command.js';

export const SHELL_OPTION = {
  flags: '--shell <shell>',
  description: 'bash, zsh, sh, fish, powershell or cmd (default: yours)',
};

export const envCommand: CommandDefinition<{ shell?: string }> = {
  name: 'env',
  summary: 'Print the shell code that puts the shims on PATH',
  options: [SHELL_OPTION],
  examples: [
    ['eval "$(tfx env)"', 'in bash or zsh'],
    ['tfx env --shell fish | source', 'in fish'],
  ],
  async run({ context, options, output }) {
    const shell = chooseShell(context.env, options.shell);
    if (context.recorder.kind(context.paths.shims) === 'absent') await writeShims(context);
    const lines = activationLines(context, shell);
    output({ shell: shell.name, shims: context.paths.shims, script: lines.join('\n') }, () => lines);
  },
};
