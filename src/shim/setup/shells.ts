import { basename } from 'node:path';
import { TfxError } from '../../errors.js';
import { fishQuote, powershellQuote, shellQuote } from '../../base/shell-quote.js';
import { didYouMean, quoted } from '../../base/text.js';
import type { Environment } from '../../base/recorder.js';

/** How to tell one shell to change its environment. */
export interface Shell {
  name: 'bash' | 'zsh' | 'sh' | 'fish' | 'powershell' | 'cmd';
  prependToPath(directory: string): string;
  setVariable(name: string, value: string): string;
  /** The command that applies `tfx env` to a running shell. */
  activation: string;
}

/** Git Bash spells C:\Users as /c/Users, and would split PATH at the colon. */
function posixDirectory(directory: string): string {
  if (process.platform !== 'win32') return directory;
  return directory.replaceAll('\\', '/').replace(/^(\w):/, (_, drive: string) => `/${drive.toLowerCase()}`);
}

const posix: Omit<Shell, 'name'> = {
  prependToPath: (directory) => `export PATH=${shellQuote(posixDirectory(directory))}:"$PATH"`,
  setVariable: (name, value) => `export ${name}=${shellQuote(value)}`,
  activation: 'eval "$(tfx env)"',
};

export const SHELLS: readonly Shell[] = [
  { name: 'bash', ...posix },
  { name: 'zsh', ...posix },
  { name: 'sh', ...posix },
  {
    name: 'fish',
    prependToPath: (directory) => `set -gx PATH ${fishQuote(directory)} $PATH`,
    setVariable: (name, value) => `set -gx ${name} ${fishQuote(value)}`,
    activation: 'tfx env --shell fish | source',
  },
  {
    name: 'powershell',
    prependToPath: (directory) =>
      `$env:PATH = ${powershellQuote(directory)} + [IO.Path]::PathSeparator + $env:PATH`,
    setVariable: (name, value) => `$env:${name} = ${powershellQuote(value)}`,
    activation: 'tfx env --shell powershell | Out-String | Invoke-Expression',
  },
  {
    name: 'cmd',
    prependToPath: (directory) => `set "PATH=${directory};%PATH%"`,
    setVariable: (name, value) => `set "${name}=${value}"`,
    activation: `for /f "delims=" %l in ('tfx env --shell cmd') do @call %l`,
  },
];

const OTHER_NAMES = new Map([
  ['pwsh', 'powershell'],
  ...['dash', 'ash', 'ksh', 'posix'].map((name) => [name, 'sh'] as const),
]);

function findShell(nameOrPath: string): Shell | undefined {
  const name = basename(nameOrPath)
    .toLowerCase()
    .replace(/\.exe$/, '');
  return SHELLS.find((shell) => shell.name === (OTHER_NAMES.get(name) ?? name));
}

/** The shell that was named or, failing that, the user's own. */
export function chooseShell(env: Environment, named?: string): Shell {
  const usual = process.platform === 'win32' ? 'powershell' : 'sh';
  const own = findShell(env.SHELL ?? usual) ?? findShell(usual)!;
  if (named === undefined) return own;
  const shell = findShell(named);
  // A bare `tfx env` would speak the language of the user's own shell.
  if (shell?.activation === posix.activation && own.activation !== posix.activation)
    return { ...shell, activation: `eval "$(tfx env --shell ${shell.name})"` };
  if (shell) return shell;
  const names = SHELLS.map(({ name }) => name);
  throw new TfxError('unknown-shell', `Unknown shell ${quoted(named)}.${didYouMean(named, names)}`, {
    hint: `The shells are: ${names.join(', ')}.`,
  });
}
