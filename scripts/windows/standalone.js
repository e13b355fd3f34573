// The standalone program and its .exe shims.
import assert from 'node:assert/strict';
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { checkout, cli, failed, succeeded, until, writeFiles } from '../../test/support/sandbox.js';
import { isWine, windowsNode, windowsPath } from './machine.js';

const { version } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
const ARGUMENTS = [
  '-var-file=x.tfvars',
  'a b',
  '',
  'x&y',
  'q"q',
  'a={"b":"c & d"}',
  '--',
  '%OS%',
  '^|<>',
  'ends\\',
  'größe',
];

// Starts a shim by its bare name with no shell, as Terragrunt and editors do.
const CALLER = `const args = ['show.cjs', 'input', ...${JSON.stringify(ARGUMENTS)}];
const stdio = [require('fs').openSync('yes.txt'), 'inherit', 'inherit'];
process.exitCode = require('child_process').spawnSync('terraform', args, { stdio }).status;`;

const LISTENER = `let heard = 0;
process.on('SIGINT', () => heard++ || setTimeout(() => process.exit(10 + heard), 1000));
setInterval(() => {}, 1000);
console.log('ready');`;

function install(tools) {
  if (isWine)
    return execFileSync('unzip', [
      '-qo',
      join(checkout, `out/tfx_${version}_windows_amd64.zip`),
      '-d',
      tools,
    ]);
  const script = ['-NoProfile', '-ExecutionPolicy', 'Bypass', '-File', join(checkout, 'install.ps1')];
  return execFileSync('powershell', [...script, '-From', join(checkout, 'out'), '-To', tools]);
}

export async function tryStandalone(t, machine) {
  const { box, tools, home, start, run, batch } = machine;
  install(tools);
  const [program, shims] = [join(tools, 'tfx.exe'), join(home, 'shims')];
  const tfx = async (...args) => succeeded(await run(program, ...args)).stdout;
  const filesOfTofu = () =>
    readdirSync(shims)
      .filter((name) => name.startsWith('tofu'))
      .sort();

  await t.test('use installs a signed release over HTTP, and writes .exe shims', async () => {
    await tfx('use', 'tofu', '1.6');
    assert.match(await tfx('list'), /1\.6\.2 +signature verified/);
    assert.deepEqual(filesOfTofu(), ['tofu.exe', 'tofu.shim']);
    assert.equal(statSync(join(shims, 'tofu.exe')).ino, statSync(program).ino);
    assert.match(await tfx('doctor'), /No problems found/);
  });

  await t.test(
    'a program starts terraform with no shell, and keeps arguments, input and status 2',
    async () => {
      box.write({ 'caller.cjs': CALLER });
      const { status, stdout, stderr } = await run(windowsNode(), 'caller.cjs');
      assert.deepEqual([status, stderr], [2, '']);
      const { args, input, variables, execPath } = JSON.parse(stdout);
      assert.deepEqual([args, input, variables], [['input', ...ARGUMENTS], 'yes', []]);
      assert.match(execPath, /1\.6\.2\\tofu\.exe$/);
    },
  );

  await t.test('a batch file needs no `call`, and the name may be in any case', async () => {
    const [seen, status] = await batch('TERRAFORM show.cjs "x&y" "q\\"q"', 'echo status %ERRORLEVEL%');
    assert.deepEqual([seen.args, status], [['x&y', 'q"q'], 'status 2']);
  });

  await t.test("a project's bunfig.toml and .env have no say", async () => {
    box.write({
      'clone/bunfig.toml': 'preload = ["./mark.cjs"]',
      'clone/mark.cjs': 'console.log("ran")',
      'clone/.env': '_TFX_FROM_A_FILE=1',
    });
    const lines = await batch('cd clone', 'tofu ..\\show.cjs');
    assert.deepEqual(
      lines.map((line) => line.variables),
      [[]],
    );
  });

  // Wine turns SIGINT into Ctrl-C. Node cannot send one on Windows.
  await t.test('Ctrl-C reaches the engine once, and the shim waits for it', { skip: !isWine }, async () => {
    box.write({ 'listen.cjs': LISTENER });
    const { child, output, done } = start([join(shims, 'tofu.exe'), 'listen.cjs'], { detached: true });
    await until(() => output().stdout.includes('ready'), 'the engine');
    process.kill(-child.pid, 'SIGINT');
    assert.equal((await done).status, 11);
  });

  await t.test('a replaced tfx.exe renews a link at its next call, and all of them in setup', async () => {
    copyFileSync(program, `${program}.new`);
    appendFileSync(`${program}.new`, Buffer.alloc(512));
    renameSync(`${program}.new`, program);
    const isRenewed = (name) => statSync(join(shims, name)).size === statSync(program).size;
    assert.deepEqual((await batch('tofu show.cjs a'))[0].args, ['a']);
    assert.deepEqual([isRenewed('tofu.exe'), isRenewed('tf.exe')], [true, false]);
    await tfx('setup');
    assert.ok(isRenewed('tf.exe'));
  });

  await t.test("each build takes over the other's shims, and neither replaces a stranger's", async () => {
    succeeded(await run(windowsNode(), windowsPath(cli), 'setup'));
    assert.deepEqual(filesOfTofu(), ['tofu', 'tofu.cjs', 'tofu.cmd', 'tofu.ps1']);
    writeFiles(shims, { 'tofu.exe': 'not from tfx' });
    failed(await run(program, 'setup'), /tofu\.exe is in the way/);
    assert.ok(!existsSync(join(shims, 'tofu.shim')));
    rmSync(join(shims, 'tofu.exe'));
    await tfx('setup');
    assert.deepEqual(filesOfTofu(), ['tofu.exe', 'tofu.shim']);
  });
}
