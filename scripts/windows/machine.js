// A Windows to try tfx on: this machine, or else Wine. A copy of node.exe stands in for the engine.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMirror } from '../../test/support/mirror.js';
import { condaPath } from '../../test/support/optional.js';
import { sandbox } from '../../test/support/sandbox.js';

const NODE_VERSION = '22.22.2';

export const isWine = process.platform !== 'win32';

export const windowsPath = (path) => (isWine ? `Z:${path.replaceAll('/', '\\')}` : path);

export function windowsNode() {
  if (!isWine) return process.execPath;
  if (process.env.TFX_WINDOWS_NODE) return process.env.TFX_WINDOWS_NODE;
  const prefix = condaPath('nodejs-win', NODE_VERSION);
  if (!existsSync(join(prefix, 'node.exe'))) {
    const options = '--quiet --yes --no-deps --platform win-64 --override-channels --channel conda-forge';
    execFileSync('micromamba', [
      'create',
      ...options.split(' '),
      '--prefix',
      prefix,
      `nodejs=${NODE_VERSION}`,
    ]);
  }
  return join(prefix, 'node.exe');
}

// `terraform show.cjs a b` runs this.
const SHOW = `const { argv, env, execPath } = process;
const input = argv[2] === 'input' ? require('fs').readFileSync(0, 'utf8') : undefined;
const variables = Object.keys(env).filter((name) => /^_TFX|^NODE_OPTIONS|^DO_NOT_TRACK/i.test(name));
console.log(JSON.stringify({ args: argv.slice(2), input, variables, execPath }));
process.exitCode = 2;`;

/** A project, a mirror with OpenTofu 1.6.2, and an awkward home. `tools` is a directory on Path, for tfx or Node. */
export async function windowsMachine(t) {
  // Ends the server of this prefix alone, which would outlive the directory.
  if (isWine) t.after(() => spawnSync('wineserver', ['--kill'], { env }));
  const mirror = await startMirror(t, {
    tofu: [{ version: '1.6.2', program: windowsNode(), platforms: ['windows_amd64'], level: 0 }],
  });
  const box = sandbox(t, { files: { 'show.cjs': SHOW, 'yes.txt': 'yes' } });
  const [tools, home] = [join(box.root, 'Program Files (x86)'), join(box.root, 'José & co')];
  const path = [join(home, 'shims'), tools].map(windowsPath).join(';');
  const { PATH, SystemRoot, ComSpec, PATHEXT, TEMP } = process.env;
  const system = isWine
    ? {
        ...{ PATH, HOME: box.home, LANG: 'C.UTF-8', WINEPATH: path },
        ...{ WINEPREFIX: join(box.root, 'wine'), WINEDEBUG: '-all', WINEDLLOVERRIDES: 'mscoree,mshtml=' },
      }
    : { SystemRoot, ComSpec, PATHEXT, TEMP, USERPROFILE: box.home, Path: `${path};${SystemRoot}\\System32` };
  const env = {
    ...system,
    TFX_HOME: windowsPath(home),
    TFX_MIRROR: mirror.url,
    TFX_TOFU_KEY: windowsPath(mirror.keyFile),
  };

  /** Node under Wine cannot write to a Linux pipe, so output goes to files. */
  function start(words, options) {
    const paths = ['stdout', 'stderr'].map((name) => join(box.root, name));
    const files = paths.map((file) => openSync(file, 'w'));
    const [program, ...args] = isWine ? ['wine', ...words] : words;
    const child = spawn(program, args, { cwd: box.project, env, stdio: ['ignore', ...files], ...options });
    files.forEach((file) => closeSync(file));
    const output = () => ({ stdout: readFileSync(paths[0], 'utf8'), stderr: readFileSync(paths[1], 'utf8') });
    return { child, output, done: once(child, 'exit').then(([status]) => ({ status, ...output() })) };
  }
  const run = (...words) => start(words).done;

  /** Runs the lines as a batch file. Returns what each call of show.cjs saw, and the other lines. */
  async function batch(...lines) {
    box.write({ 'try.cmd': ['@echo off', ...lines, ''].join('\r\n') });
    const { stdout, stderr } = await run('cmd', '/c', 'try.cmd');
    assert.ok(stdout, stderr);
    return stdout
      .trim()
      .split(/\r?\n/)
      .map((line) => (line.startsWith('{') ? JSON.parse(line) : line));
  }

  if (isWine) await run('winecfg', '/v', 'win10');
  return { box, mirror, tools, home, env, start, run, batch };
}
