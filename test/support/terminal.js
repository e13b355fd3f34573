// A real shell in a real terminal: tmux, on a socket of its own.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { condaPath, systemProgram } from './optional.js';
import { SYSTEM_PATH, TFX_IN_SHELL, until, writeFiles } from './sandbox.js';

export const tmux = systemProgram('tmux');
export const pwsh = condaPath('powershell', '7.6.6', 'bin', 'pwsh');
export const PWSH_ENV = {
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
  POWERSHELL_TELEMETRY_OPTOUT: '1',
  POWERSHELL_UPDATECHECK: 'Off',
};

/** Each shell's command line, its profile, and a profile that gives it the prompt "READY>" and no suggestions. */
export const SHELLS = {
  bash: { command: [systemProgram('bash')], profile: '.bashrc', text: "PS1='READY> '\n" },
  zsh: { command: [systemProgram('zsh')], profile: '.zshrc', text: "PS1='READY> '\n" },
  fish: {
    command: [systemProgram('fish')],
    profile: '.config/fish/config.fish',
    text: "set fish_greeting\nset fish_autosuggestion_enabled 0\nfunction fish_prompt; echo -n 'READY> '; end\n",
  },
  powershell: {
    command: [pwsh, '-NoLogo'],
    profile: '.config/powershell/Microsoft.PowerShell_profile.ps1',
    text: "function prompt { 'READY> ' }\nSet-PSReadLineOption -PredictionSource None\n",
  },
};

/** Gives the sandbox a `tfx` on PATH, no shims on it, and the shell's profile. */
export function prepareShell(box, name) {
  writeFiles(box.root, { 'bin/tfx': `#!/bin/sh\nexec ${TFX_IN_SHELL} "$@"\n` });
  // Without this directory, fish starts a background job that reads every manual page.
  writeFiles(box.home, {
    [SHELLS[name].profile]: SHELLS[name].text,
    '.local/share/fish/generated_completions/.keep': '',
  });
  const env = {
    PATH: `${join(box.root, 'bin')}:${SYSTEM_PATH}`,
    SHELL: SHELLS[name].command[0],
    LANG: 'C.UTF-8',
  };
  Object.assign(box.env, env, PWSH_ENV);
}

/** Runs `use(terminal)` with the shell at its prompt, and closes the terminal afterwards. */
export async function inTerminal(box, name, use, moreEnv = {}) {
  const socket = ['-L', `tfx-${randomUUID().slice(0, 8)}`, '-f', '/dev/null'];
  const options = {
    cwd: box.project,
    env: { ...box.env, TMUX_TMPDIR: box.root, ...moreEnv },
    encoding: 'utf8',
  };
  const ask = (...args) => execFileSync(tmux, [...socket, ...args], options);
  const terminal = {
    /** With `-e`, colours show as escape sequences. */
    screen: (...flags) =>
      ask('capture-pane', '-p', '-J', ...flags)
        .replace(/ +$/gm, '')
        .trimEnd(),
    type: (text) => ask('send-keys', '-l', '--', text),
    press: (...keys) => ask('send-keys', ...keys),
    async sees(pattern) {
      await until(() => pattern.test(terminal.screen()), pattern).catch(() =>
        assert.match(terminal.screen(), pattern),
      );
      return terminal.screen();
    },
    async clear() {
      terminal.press('C-u', 'C-l');
      await terminal.sees(/^\s*READY>$/);
    },
    async start(line) {
      await terminal.clear();
      terminal.type(line);
      terminal.press('Enter');
    },
    /** The screen once the prompt is back. */
    async run(line) {
      await terminal.start(line);
      return terminal.sees(/READY> \S[^]*\nREADY>$/);
    },
  };
  ask('new-session', '-d', '-x', '140', '-y', '40', '/usr/bin/env', ...SHELLS[name].command);
  try {
    await terminal.sees(/READY>$/);
    await use(terminal);
  } finally {
    // Asked politely, the shell would save its history while its home is being removed. tmux ends with it.
    const pid = ask('display-message', '-p', '#{pane_pid}').trim();
    process.kill(Number(pid), 'SIGKILL');
  }
}
