// Runs tfx and its cmd shim under Wine, with a Windows build of Node. Optional, and not part of CI.
// Needs `wine`, and `micromamba` unless TFX_WINDOWS_NODE names a node.exe. Run `npm run build` first.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { closeSync, copyFileSync, existsSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startMirror } from '../test/support/mirror.js';
import { condaPath } from '../test/support/optional.js';
import { cli, sandbox, writeFiles } from '../test/support/sandbox.js';

const NODE_VERSION = '22.22.2';

function windowsNode() {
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

const onDriveZ = (path) => `Z:${path.replaceAll('/', '\\')}`;

// The stand-in engine is node.exe, so `terraform show.cjs a b` runs this.
const SHOW = `const { argv, env, execPath } = process;
const input = argv[2] === 'input' ? require('fs').readFileSync(0, 'utf8') : undefined;
const variables = Object.keys(env).filter((name) => /^_TFX|^NODE_OPTIONS/i.test(name));
console.log(JSON.stringify({ args: argv.slice(2), input, variables, execPath }));
process.exitCode = 2;`;

await test('tfx under Wine', async (t) => {
  const node = windowsNode();
  const mirror = await startMirror(t, {
    tofu: [{ version: '1.6.2', program: node, platforms: ['windows_amd64'], level: 0 }],
  });
  const box = sandbox(t, { files: { 'show.cjs': SHOW, 'yes.txt': 'yes' } });
  const [nodeDirectory, home] = [join(box.root, 'Program Files (x86)'), join(box.root, 'José & co')];
  mkdirSync(nodeDirectory);
  copyFileSync(node, join(nodeDirectory, 'node.exe'));
  const env = {
    ...{ PATH: process.env.PATH, HOME: box.home, LANG: 'C.UTF-8' },
    ...{ WINEPREFIX: join(box.root, 'wine'), WINEDEBUG: '-all', WINEDLLOVERRIDES: 'mscoree,mshtml=' },
    WINEPATH: [join(home, 'shims'), nodeDirectory].map(onDriveZ).join(';'),
    TFX_HOME: onDriveZ(home),
    TFX_MIRROR: `file:///Z:${mirror.directory}`,
    TFX_TOFU_KEY: onDriveZ(mirror.keyFile),
  };

  /** Node under Wine cannot write to a Linux pipe, so output goes to files. */
  function wine(...args) {
    const paths = ['stdout', 'stderr'].map((name) => join(box.root, name));
    const files = paths.map((path) => openSync(path, 'w'));
    const { status, error } = spawnSync('wine', args, { cwd: box.project, env, stdio: ['ignore', ...files] });
    files.forEach((file) => closeSync(file));
    if (error) throw error;
    const [stdout, stderr] = paths.map((path) => readFileSync(path, 'utf8'));
    return { status, stdout, stderr };
  }
  function tfx(...args) {
    const result = wine(join(nodeDirectory, 'node.exe'), onDriveZ(cli), ...args);
    assert.equal(result.status, 0, result.stdout + result.stderr);
    return result.stdout;
  }
  /** Runs the lines as a batch file. Returns what each call of show.cjs saw, and the other lines. */
  function batch(...lines) {
    box.write({ 'try.cmd': ['@echo off', ...lines, ''].join('\r\n') });
    const { stdout, stderr } = wine('cmd', '/c', 'try.cmd');
    assert.ok(stdout, stderr);
    return stdout
      .trim()
      .split(/\r?\n/)
      .map((line) => (line.startsWith('{') ? JSON.parse(line) : line));
  }

  wine('winecfg', '/v', 'win10');
  try {
    await t.test('use installs a signed release from a file: mirror, and pins it', () => {
      tfx('use', 'tofu', '1.6');
      assert.equal(box.read('.opentofu-version').trim(), '1.6.2');
      assert.match(tfx('list'), /1\.6\.2 +signature verified/);
    });

    await t.test('the cmd shim keeps arguments, and leaves no variable behind', () => {
      const [seen] = batch('terraform show.cjs -var-file=x.tfvars "a b" "" "x&y" "q\\"q" -- wow! !OS! a,b;c');
      assert.deepEqual(seen.args, [
        '-var-file=x.tfvars',
        'a b',
        '',
        'x&y',
        'q"q',
        '--',
        'wow!',
        '!OS!',
        'a,b;c',
      ]);
      assert.match(seen.execPath, /1\.6\.2\\tofu\.exe$/);
      assert.deepEqual(seen.variables, []);
      const [paired] = batch('terraform show.cjs "a={\\"b\\":1}" (c) "c & d" a!b');
      assert.deepEqual(paired.args, ['a={"b":1}', '(c)', 'c & d', 'a!b']);
    });

    await t.test('the cmd shim keeps input and exit status, and runs once', () => {
      // Wine's `call` turns every failure into status 1.
      const [seen, ...rest] = batch('cmd /c terraform show.cjs input <yes.txt', 'echo status %ERRORLEVEL%');
      assert.deepEqual([seen.input, rest], ['yes', ['status 2']]);
      assert.equal(wine('cmd', '/c', 'terraform', 'show.cjs').status, 2);
      assert.equal(wine('cmd', '/c', 'terraform', '--version').status, 0);
    });

    await t.test('NODE_OPTIONS reaches the program, and not the shim', () => {
      box.write({ 'mark.cjs': 'console.log("loaded")' });
      const lines = batch(
        'set NODE_OPTIONS=--require ./mark.cjs',
        'call tofu show.cjs',
        'echo %NODE_OPTIONS%',
      );
      assert.deepEqual(
        [lines[0], lines[1].variables, lines[2]],
        ['loaded', ['NODE_OPTIONS'], '--require ./mark.cjs'],
      );
    });

    await t.test('doctor, prune and import run', () => {
      assert.match(tfx('doctor'), /No problems found/);
      assert.match(tfx('prune', '--keep', '0'), /kept: runs here/);
      writeFiles(box.root, { 'tenv/OpenTofu/version': '1.6.2\r\n' });
      env.TENV_ROOT = onDriveZ(join(box.root, 'tenv'));
      assert.match(tfx('import'), /default 1\.6\.2 +from tenv +imported/);
    });

    await t.test('a shim whose Node has moved takes the one on PATH, and installs what is missing', () => {
      tfx('uninstall', 'tofu', '1.6.2');
      const shim = join(home, 'shims/tf.cmd');
      writeFiles(home, { [shim]: readFileSync(shim, 'utf8').replace('Program Files', 'Gone') });
      assert.deepEqual(batch('tf show.cjs a')[0].args, ['a']);
    });
  } finally {
    // Ends the server of this prefix alone, which would outlive the directory.
    spawnSync('wineserver', ['--kill'], { env });
  }
});
