// The npm package and its cmd shim.
import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli, succeeded, writeFiles } from '../../test/support/sandbox.js';
import { isWine, windowsNode, windowsPath } from './machine.js';

export async function tryNpmPackage(t, { box, mirror, tools, home, env, run, batch }) {
  const node = join(tools, 'node.exe');
  mkdirSync(tools);
  copyFileSync(windowsNode(), node);
  env.TFX_MIRROR = isWine ? `file:///Z:${mirror.directory}` : mirror.fileUrl;
  const tfx = async (...args) => succeeded(await run(node, windowsPath(cli), ...args)).stdout;

  await t.test('use installs a signed release from a file: mirror, and pins it', async () => {
    await tfx('use', 'tofu', '1.6');
    assert.equal(box.read('.opentofu-version').trim(), '1.6.2');
    assert.match(await tfx('list'), /1\.6\.2 +signature verified/);
  });

  await t.test('the cmd shim keeps arguments, and leaves no variable behind', async () => {
    const [seen] = await batch(
      'terraform show.cjs -var-file=x.tfvars "a b" "" "x&y" "q\\"q" -- wow! !OS! a,b;c',
    );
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
    const [paired] = await batch('terraform show.cjs "a={\\"b\\":1}" (c) "c & d" a!b');
    assert.deepEqual(paired.args, ['a={"b":1}', '(c)', 'c & d', 'a!b']);
  });

  await t.test('the cmd shim keeps input and exit status, and runs once', async () => {
    // Wine's `call` turns every failure into status 1.
    const [seen, ...rest] = await batch(
      'cmd /c terraform show.cjs input <yes.txt',
      'echo status %ERRORLEVEL%',
    );
    assert.deepEqual([seen.input, rest], ['yes', ['status 2']]);
    assert.equal((await run('cmd', '/c', 'terraform', 'show.cjs')).status, 2);
    assert.equal((await run('cmd', '/c', 'terraform', '--version')).status, 0);
  });

  await t.test('NODE_OPTIONS reaches the program, and not the shim', async () => {
    box.write({ 'mark.cjs': 'console.log("loaded")' });
    const lines = await batch(
      'set NODE_OPTIONS=--require ./mark.cjs',
      'call tofu show.cjs',
      'echo %NODE_OPTIONS%',
    );
    assert.deepEqual(
      [lines[0], lines[1].variables, lines[2]],
      ['loaded', ['NODE_OPTIONS'], '--require ./mark.cjs'],
    );
  });

  await t.test('doctor, prune and import run', async () => {
    assert.match(await tfx('doctor'), /No problems found/);
    assert.match(await tfx('prune', '--keep', '0'), /kept: runs here/);
    writeFiles(box.root, { 'tenv/OpenTofu/version': '1.6.2\r\n' });
    env.TENV_ROOT = windowsPath(join(box.root, 'tenv'));
    assert.match(await tfx('import'), /default 1\.6\.2 +from tenv +imported/);
  });

  await t.test(
    'a shim whose Node has moved takes the one on PATH, and installs what is missing',
    async () => {
      await tfx('uninstall', 'tofu', '1.6.2');
      const shim = join(home, 'shims/tf.cmd');
      writeFiles(home, { [shim]: readFileSync(shim, 'utf8').replace('Program Files', 'Gone') });
      assert.deepEqual((await batch('tf show.cjs a'))[0].args, ['a']);
    },
  );
}
