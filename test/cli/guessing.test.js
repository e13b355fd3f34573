import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { startMirror } from '../support/mirror.js';
import { lockFile, project, requires } from '../support/projects.js';
import { failed, sandbox, succeeded, TFX_IN_SHELL } from '../support/sandbox.js';

const stdoutOf = async (box, ...args) => succeeded(await box.tfx(args)).stdout;

test("a version with no tool means this directory's engine", async (t) => {
  const mirror = await startMirror(t, { terraform: ['1.5.7'], tofu: ['1.6.2', '1.9.1'] });
  const files = {
    'locked/.terraform.lock.hcl': lockFile('tofu'),
    'unit/terragrunt.hcl': 'terraform_binary = "tofu"\n',
  };
  const box = sandbox(t, { env: mirror.env, files });
  succeeded(await box.tfx(['use', '1.5.7']));
  assert.equal(box.read('.terraform-version'), '1.5.7\n');
  assert.equal(await stdoutOf(box, 'list-remote'), '1.5.7\n');
  assert.equal(await stdoutOf(box, '-C', 'unit', 'list-remote', '~> 1.6.0'), '1.6.2\n');
  assert.equal((await box.json(['-C', 'unit', 'install', '1.9'])).tool, 'tofu');

  assert.match((await box.tfx(['unpin', 'terraform'])).stderr, /\.terraform-version/);
  assert.ok(!existsSync(box.path('.terraform-version')));
  succeeded(await box.tfx(['-C', 'locked', 'use', 'latest']));
  assert.equal(box.read('locked/.opentofu-version'), '1.9.1\n');
});

test('ls is list, and current prints the bare version', async (t) => {
  const files = { '.opentofu-version': '1.6.2', '.terragrunt-version': '1.0.6', 'main.tf': requires('> 2') };
  const box = project(t, { files, installed: ['tofu 1.6.2'] });
  assert.equal(await stdoutOf(box, 'ls'), await stdoutOf(box, 'list'));
  assert.deepEqual(await box.tfx(['current']), { status: 0, signal: null, stdout: '1.6.2\n', stderr: '' });
  assert.equal(await stdoutOf(box, 'current', 'terragrunt'), '1.0.6\n');
});

test("unpin takes one tool's pins out of this directory alone", async (t) => {
  const box = project(t, {
    files: {
      '.terraform-version': '1.9.8\n',
      'a/.terraform-version': '1.5.7\n',
      'a/.tool-versions': 'nodejs 20.1.0\r\nterraform 1.5.7\r\n',
    },
  });
  const { stderr } = succeeded(await box.tfx(['-C', 'a', 'unpin', 'terraform']));
  assert.match(stderr, /Terraform 1\.9\.8 \(pinned by \.\.\/\.terraform-version/);
  assert.ok(!existsSync(box.path('a/.terraform-version')));
  assert.equal(box.read('a/.tool-versions'), 'nodejs 20.1.0\r\n');
  failed(
    await box.tfx(['-C', 'a', 'unpin', 'terraform']),
    /no pin of Terraform[^]*\.\.\/\.terraform-version/,
  );
  assert.equal(box.read('.terraform-version'), '1.9.8\n');
});

test('uninstall takes several versions, and removes none if one is not there', async (t) => {
  const box = project(t, { installed: ['tofu 1.6.0', 'tofu 1.6.2', 'tofu 1.7.0', 'tofu 1.9.1'] });
  failed(await box.tfx(['uninstall', 'tofu', '1.9.1', '1.8.0']), /No installed OpenTofu matches "1\.8\.0"/);
  const { removed } = await box.json(['uninstall', 'tofu', '1.9.1', '1.6', '1.6.2']);
  assert.deepEqual(removed, ['1.9.1', '1.6.2', '1.6.0']);
  assert.deepEqual((await box.json(['uninstall', 'tofu@1.7', 'tofu@1.7.0'])).removed, ['1.7.0']);
});

test('tfx alone is a few lines, and its JSON is that of which --explain', async (t) => {
  const files = {
    '.terraform-version': '1.9.8',
    '.terragrunt-version': '1.0.6',
    'main.tf': requires('< 1.6'),
  };
  const box = project(t, { files, installed: ['terraform 1.9.8'] });
  const { stdout, stderr } = succeeded(await box.tfx([]));
  assert.match(
    stdout,
    /^terraform runs Terraform 1\.9\.8 \(pinned by .*\nterragrunt runs .*\n.*--explain.*\n$/,
  );
  assert.match(stderr, /^tfx: \w+: \.terraform-version:1: .* is refused by .*\n$/);
  assert.deepEqual(await box.json([]), await box.json(['which', '--explain']));
});

test('which -r says where each version comes from, and counts the roots of each', async (t) => {
  const box = project(t, {
    files: {
      '.terraform-version': '1.5.7',
      'a/main.tf': '',
      'b/main.tf': '',
      'c/terragrunt.hcl': 'terraform_binary = "tofu"\n',
    },
    installed: ['tofu 1.6.2'],
  });
  const text = await stdoutOf(box, 'which', '-r');
  assert.match(text, /^a +terraform +1\.5\.7 +pinned by \.terraform-version:1/m);
  assert.match(text, /^c +tofu +1\.6\.2 +the newest installed/m);
  assert.match(text, /\n\nterraform 1\.5\.7 +2 roots\ntofu 1\.6\.2 +1 root\n$/);
  assert.equal((await box.json(['-C', 'c', 'which'])).tool, 'tofu');
});

test('which -r gives a screen of text for any number of roots', async (t) => {
  const rootFiles = (_, index) => [
    [`r${index}/main.tf`, requires('< 1.5')],
    [`r${index}/.terraform-version`, '1.5.7'],
  ];
  const box = project(t, { files: Object.fromEntries(Array.from({ length: 100 }, rootFiles).flat()) });
  const { stdout, stderr } = succeeded(await box.tfx(['which', '-r']));
  assert.ok((stdout + stderr).split('\n').length < 24, stdout + stderr);
  assert.match(stdout, /100 roots\n$/);
  assert.equal((await box.json(['which', '-r'])).roots.length, 100);
});

test('under --json, a failure is JSON on stdout too', async (t) => {
  const box = project(t, { files: { 'bad/.terraform-version': 'nonsense' } });
  const expectations = [
    [['-C', 'bad', 'which'], 'invalid-spec'],
    [['-C', 'missing', 'list'], 'file-system'],
    [['instal'], 'usage'],
    [['list', '--wide'], 'usage'],
    [['ci', '--service', 'gitlab'], 'unknown-service'],
  ];
  for (const [args, code] of expectations) {
    const { ok, error } = JSON.parse(failed(await box.tfx([...args, '--json']), /error/).stdout);
    assert.deepEqual(
      [ok, error.code, typeof error.message, typeof error.hint],
      [false, code, 'string', 'string'],
    );
  }
  const passedOn = await box.tfx(['-C', 'bad', 'exec', 'terraform', '--', 'plan', '--json']);
  assert.equal(failed(passedOn, /nonsense/).stdout, '');
});

test('no JSON holds a command that a CI runner obeys', async (t) => {
  const text = '##vso[task.setvariable variable=a]b ##[error]c';
  const box = project(t, { files: { 'main.tf': requires(text), 'bad/.terraform-version': `x${text}` } });
  for (const args of [['check'], ['which'], ['which', '-r'], ['-C', 'bad', 'exec', `tofu@${text}`]]) {
    const { stdout } = await box.tfx(['--json', ...args]);
    assert.doesNotMatch(stdout, /#/);
    assert.ok(JSON.stringify(JSON.parse(stdout)).includes(text));
  }
});

test('a stdout that cannot be written is one plain error', { skip: !existsSync('/dev/full') }, async (t) => {
  const box = project(t);
  for (const args of ['config list', '--json list', '--help']) {
    const result = await box.run('sh', ['-c', `${TFX_IN_SHELL} -q ${args} >/dev/full`]);
    failed(result, /^tfx: error: Cannot write to stdout: the disk is full\.\n.*\n$/);
  }
});

test("exec gives the tool every -- but tfx's own", async (t) => {
  const box = project(t, { installed: ['terragrunt 1.0.6'] });
  for (const words of ['run -- plan -x', '-- run -- plan -x', '-q -C . -- run -- plan -x']) {
    assert.equal(
      await stdoutOf(box, 'exec', 'terragrunt', ...words.split(' ')),
      'terragrunt 1.0.6 run -- plan -x\n',
    );
  }
});
