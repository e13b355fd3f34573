import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { TfxError } from '../errors.js';
import type { Context } from '../system/context.js';
import { decodeText, encodeText, lineEndOf } from '../system/text.js';
import { writeAtomically } from '../system/write-file.js';
import { SHELLS } from './shells.js';
import type { Shell } from './shells.js';

const BEGIN = '# >>> tfx >>>';
const END = '# <<< tfx <<<';
// It takes the line end before it along, so removing the block restores a file that had no final one.
const BLOCK = new RegExp(`(?:\\r?\\n|^)${BEGIN}\\r?\\n[^]*?${END}(?:\\r?\\n|$)`);

/** The lines that put the shims on PATH. */
export function activationLines({ paths }: Context, shell: Shell): string[] {
  const home = paths.home ? [shell.setVariable('TFX_HOME', paths.home)] : [];
  return [...home, shell.prependToPath(paths.shims)];
}

function profileOf({ env, paths, view }: Context, shell: Shell): string | undefined {
  const inHome = (name: string): string => join(paths.userHome, name);
  const configHome = env.XDG_CONFIG_HOME || inHome('.config');
  const powershellFolder =
    process.platform === 'win32' ? inHome('Documents/PowerShell') : join(configHome, 'powershell');
  // macOS opens every terminal as a login shell, and bash then reads only the first of these that exists.
  const loginProfiles = ['.bash_profile', '.bash_login', '.profile'].map(inHome);
  const macProfile = (): string =>
    loginProfiles.find((path) => view.kind(path) === 'file') ?? loginProfiles[0]!;
  return {
    bash: process.platform === 'darwin' ? macProfile() : inHome('.bashrc'),
    zsh: join(env.ZDOTDIR || paths.userHome, '.zshrc'),
    sh: inHome('.profile'),
    fish: join(configHome, 'fish', 'config.fish'),
    powershell: join(powershellFolder, 'Microsoft.PowerShell_profile.ps1'),
    cmd: undefined,
  }[shell.name];
}

/** Returns whether the file changed. */
async function editProfile(
  { view }: Context,
  path: string,
  change: (text: string) => string,
): Promise<boolean> {
  const before = view.read(path) ?? Buffer.alloc(0);
  const decoded = decodeText(before);
  // Latin-1 keeps every byte of a profile that is not valid UTF-8.
  const isBytes = decoded.encoding === 'utf-8';
  const text = isBytes ? before.toString('latin1') : decoded.text;
  if (text.includes(BEGIN) !== BLOCK.test(text)) {
    throw new TfxError('broken-profile', `The block that starts with "${BEGIN}" has no end.`, {
      file: path,
      hint: 'Remove what is left of it, and run this again.',
    });
  }
  const changed = change(isBytes ? text : Buffer.from(text).toString('latin1'));
  const bytes = Buffer.from(changed, 'latin1');
  const after = isBytes ? bytes : encodeText({ ...decoded, text: bytes.toString() });
  if (after.equals(before)) return false;
  if (after.length === 0 && view.realpath(path) === path) rmSync(path);
  else await writeAtomically(path, after);
  return true;
}

/** Adds tfx's block to the end of a shell's profile, or brings the one that is there up to date. */
export async function addToProfile(
  context: Context,
  shell: Shell,
): Promise<{ path: string; changed: boolean }> {
  const path = profileOf(context, shell);
  if (!path) {
    throw new TfxError('no-profile', `${shell.name} has no profile.`, {
      hint: `Add ${context.paths.shims} to the start of Path in the system's environment settings.`,
    });
  }
  const changed = await editProfile(context, path, (text) => {
    const lines = [BEGIN, ...activationLines(context, shell), END, ''].join(lineEndOf(text));
    const block = Buffer.from(lines).toString('latin1');
    if (BLOCK.test(text)) return text.replace(BLOCK, (old) => old.slice(0, old.indexOf(BEGIN)) + block);
    return text === '' ? block : text + lineEndOf(text) + block;
  });
  return { path, changed };
}

/** Takes the block out of every shell's profile. Returns the files that had one. */
export async function removeFromProfiles(context: Context): Promise<string[]> {
  const restored: string[] = [];
  for (const path of new Set(SHELLS.flatMap((shell) => profileOf(context, shell) ?? []))) {
    const withoutBlock = (text: string): string =>
      text.replace(BLOCK, (block: string, offset: number) => {
        const joinsTwoLines = offset > 0 && text[offset - 1] !== '\n' && offset + block.length < text.length;
        return joinsTwoLines ? lineEndOf(text) : '';
      });
    if (await editProfile(context, path, withoutBlock)) restored.push(path);
  }
  return restored;
}
