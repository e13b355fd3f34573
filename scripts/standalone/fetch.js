// What only the standalone build needs. It is fetched on first use, so that `npm ci` never downloads a runtime.
import { execFileSync, execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { extract } from 'tar';

const PACKAGES = JSON.parse(readFileSync(new URL('packages.json', import.meta.url), 'utf8'));
const DOWNLOADS = '.engines';

/** The directory of an npm package that packages.json pins. */
export function pinnedPackage(name) {
  const { version, integrity } = PACKAGES[name];
  const directory = resolve(DOWNLOADS, `${name.replace(/^@.*\//, '')}-${version}`);
  if (existsSync(directory)) return directory;

  mkdirSync(DOWNLOADS, { recursive: true });
  const staging = mkdtempSync(`${directory}.`);
  try {
    // Through a shell, because npm is a batch file on Windows.
    const printed = execSync(`npm pack --loglevel=error ${name}@${version}`, {
      cwd: staging,
      encoding: 'utf8',
    });
    const file = join(staging, printed.trim());
    const found = `sha512-${createHash('sha512').update(readFileSync(file)).digest('base64')}`;
    if (found !== integrity) throw new Error(`${name}@${version} has the hash ${found}, not the pinned one.`);
    extract({ file, cwd: staging, sync: true });
    renameSync(join(staging, 'package'), directory);
  } finally {
    rmSync(staging, { recursive: true });
  }
  return directory;
}

/** The variables under which `codesign` can sign for macOS. Linux gets the tools from conda-forge. */
export function signingEnvironment() {
  if (process.platform === 'darwin') return process.env;
  const prefix = resolve(DOWNLOADS, 'macos-signing');
  const allocate = join(prefix, 'bin/x86_64-apple-darwin13.4.0-codesign_allocate');
  if (!existsSync(allocate)) {
    const options = [
      '--quiet',
      '--yes',
      '--override-channels',
      '--channel',
      'conda-forge',
      '--prefix',
      prefix,
    ];
    execFileSync('micromamba', ['create', ...options, 'sigtool=0.1.3', 'cctools_impl_osx-64=1030.6.3']);
  }
  return { PATH: join(prefix, 'bin'), CODESIGN_ALLOCATE: allocate };
}
