import assert from 'node:assert/strict';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startMirror } from '../support/mirror.js';
import { lockFile, project, requires } from '../support/projects.js';
import { failed, sandbox, standIn, succeeded, SYSTEM_PATH, TFX_IN_SHELL, until } from '../support/sandbox.js';

async function mirrored(t, files) {
  const mirror = await startMirror(t, { terraform: ['1.5.7', '1.9.8'], tofu: ['1.6.1', '1.6.2', '1.9.1'] });
  return Object.assign(sandbox(t, { env: mirror.env, files }), { mirror });
}

const installed = async (box) =>
  (await box.json(['list'])).installed.map(({ tool, version }) => `${tool} ${version}`);

test('use installs, pins the exact version, and makes terraform run it here and nowhere else', async (t) => {
  const box = await mirrored(t, { '../other/main.tf': '' });
  const result = succeeded(await box.tfx(['use', 'tofu', '1.6']));
  assert.equal(result.stdout, '');
  assert.match(result.stderr, /wrote \.opentofu-version/);
  assert.match(result.stderr, /`terraform` now runs OpenTofu 1\.6\.2/);
  assert.doesNotMatch(result.stderr, /warning/);
  assert.equal(box.read('.opentofu-version'), '1.6.2\n');
  assert.deepEqual(readdirSync(box.project), ['.opentofu-version']);
  assert.deepEqual(await box.shim('terraform', ['plan']), {
    status: 0,
    signal: null,
    stdout: 'tofu 1.6.2 plan\n',
    stderr: '',
  });
  assert.equal((await box.shim('terraform', ['plan'], { cwd: '../other' })).stdout, 'terraform 1.9.8 plan\n');
});

test('use asks the index for a range, and keeps other versions', async (t) => {
  const box = await mirrored(t);
  succeeded(await box.tfx(['use', 'opentofu@v1.6.1']));
  assert.ok(
    !box.mirror.requests.some((path) => path.endsWith('api.json')),
    'an exact version needs no index',
  );
  const { version, pinned, written } = await box.json(['use', 'tofu', '~> 1.6.0', '--as-typed']);
  assert.deepEqual(
    { version, pinned, written },
    { version: '1.6.2', pinned: '~> 1.6.0', written: [box.path('.opentofu-version')] },
  );
  assert.deepEqual(await installed(box), ['tofu 1.6.2', 'tofu 1.6.1']);
});

test('use takes a range only as far as the module accepts, and install takes it whole', async (t) => {
  const box = await mirrored(t, { 'main.tf': requires('~> 1.5.0') });
  assert.equal((await box.json(['use', 'tf', 'latest'])).version, '1.5.7');
  failed(
    await box.tfx(['use', 'tofu', '1.6']),
    /main\.tf:2: required_version = "~> 1\.5\.0"[^]*tfx migrate tofu --fix/,
  );
  assert.ok(!existsSync(box.path('.opentofu-version')));
  assert.equal((await box.json(['install', 'terraform', 'latest'])).version, '1.9.8');
  assert.equal((await box.json(['install', 'terraform', 'latest-allowed'])).version, '1.5.7');
  assert.equal(box.read('.terraform-version'), '1.5.7\n');
});

test('a use that cannot install changes no pin', async (t) => {
  const box = await mirrored(t, { '.opentofu-version': '1.6.1\n' });
  failed(await box.tfx(['use', 'tofu', '1.6.9']), /1\.6\.9/);
  assert.equal(box.read('.opentofu-version'), '1.6.1\n');
});

test('use --global sets a default, and not the engine', async (t) => {
  const box = await mirrored(t);
  succeeded(await box.tfx(['use', 'tofu', '1.6.1', '--global']));
  succeeded(await box.tfx(['install', 'tofu', '1.9.1']));
  assert.deepEqual(readdirSync(box.project), []);
  assert.deepEqual(JSON.parse(box.read(join(box.tfxHome, 'config.json'))), {
    format: 1,
    tofu_default: '1.6.1',
  });
  assert.equal((await box.shim('tofu', ['plan'])).stdout, 'tofu 1.6.1 plan\n');
  assert.equal((await box.json(['which'])).tool, 'terraform');
});

test('use says when the shims are not first on PATH, or something overrules the pin', async (t) => {
  const box = project(t, {
    installed: ['tofu 1.6.2', 'tofu 1.9.1'],
    files: { '../brew/terraform': standIn('terraform', '1.5.7') },
  });
  const use = async (env) => succeeded(await box.tfx(['use', 'tofu', '1.6.2'], { env })).stderr;
  assert.match(await use({ PATH: SYSTEM_PATH }), /shims .* are not on PATH.*tfx env/);
  assert.match(
    await use({ PATH: `${box.home}/brew:${box.env.PATH}` }),
    /not first on PATH: `terraform` runs .*brew\/terraform/,
  );
  assert.match(
    await use({ TFX_TOFU_VERSION: '1.9.1' }),
    /now runs OpenTofu 1\.9\.1 \(set by TFX_TOFU_VERSION\)/,
  );
});

test("use warns of the other engine's lock file", async (t) => {
  const box = project(t, {
    installed: ['tofu 1.6.2'],
    files: { '.terraform.lock.hcl': lockFile('terraform') },
  });
  assert.match(
    succeeded(await box.tfx(['use', 'tofu', '1.6.2'])).stderr,
    /pins will be lost.*tfx migrate tofu/,
  );
});

test('install with no spec installs what the directory needs, and pins nothing', async (t) => {
  const box = await mirrored(t, { 'main.tf': requires('< 1.6') });
  assert.equal(succeeded(await box.tfx(['install'])).stdout, '');
  assert.match(succeeded(await box.tfx(['install'])).stderr, /already installed/);
  assert.deepEqual(await installed(box), ['terraform 1.5.7']);
  assert.deepEqual(readdirSync(box.project), ['main.tf']);
});

test('uninstall removes what a spec covers, and nothing else', async (t) => {
  const box = project(t, {
    installed: ['tofu 1.6.0', 'tofu 1.6.2', 'tofu 1.7.0', 'tofu 1.9.1', 'terraform 1.6.6'],
  });
  assert.deepEqual((await box.json(['uninstall', 'tofu', '1.6'])).removed, ['1.6.2', '1.6.0']);
  assert.deepEqual((await box.json(['uninstall', 'tofu', 'latest'])).removed, ['1.9.1']);
  failed(
    await box.tfx(['uninstall', 'tofu', '1.6.2']),
    /No installed OpenTofu matches[^]*Installed: 1\.7\.0/,
  );
  failed(await box.tfx(['uninstall', 'tofu']), /Name the version/);
  failed(await box.tfx(['uninstall', 'tofu', '../terraform']), /not a version/);
  assert.deepEqual(await installed(box), ['terraform 1.6.6', 'tofu 1.7.0']);
});

test('list marks the version chosen here, and leaves out an unfinished install', async (t) => {
  const box = project(t, {
    installed: ['tofu 1.6.2', 'tofu 1.9.1'],
    files: { '.opentofu-version': '1.6.2' },
  });
  box.write({ [join(box.tfxHome, 'versions/tofu/1.7.0/tofu')]: '#!' });
  assert.match(
    succeeded(await box.tfx(['list', 'tofu'])).stdout,
    /^ {2}tofu {2}1\.9\.1 .*\n\* tofu {2}1\.6\.2 .*pinned by \.opentofu-version:1\n$/,
  );
});

test('list-remote gives releases newest first', async (t) => {
  const box = project(t, { files: { 'main.tf': requires('~> 1.5.0') } });
  const list = async (...args) => (await box.json(['list-remote', 'terraform', ...args])).versions;
  assert.deepEqual(await list(), ['1.10.5', '1.9.8', '1.6.6', '1.5.7', '1.5.0', '1.4.6', '0.12.31']);
  assert.deepEqual(await list('1.10', '--pre'), ['1.10.5', '1.10.0-rc10', '1.10.0-rc2']);
  assert.deepEqual(await list('--allowed'), ['1.5.7', '1.5.0']);
  assert.equal((await box.tfx(['list-remote', 'tofu', '1.6'])).stdout, '1.6.2\n1.6.0\n');
});

test('exec runs one version with its own arguments and status, and pins nothing', async (t) => {
  const box = await mirrored(t, { '.opentofu-version': '1.9.1\n' });
  const result = await box.tfx(['exec', 'tofu@1.6', '--', 'plan', '--json', '-C', '--help']);
  assert.equal(result.stdout, 'tofu 1.6.2 plan --json -C --help\n');
  assert.equal(
    (await box.tfx(['exec', 'tofu@1.6', 'output', '--json'])).stdout,
    'tofu 1.6.2 output --json\n',
  );
  assert.equal(box.read('.opentofu-version'), '1.9.1\n');
  box.preinstall('tofu', '1.9.1', '#!/bin/sh\nexit 2\n');
  assert.equal((await box.tfx(['exec', 'tofu', '--', 'plan'])).status, 2);
});

for (const target of ['process', 'group']) {
  test(`exec passes on a SIGINT sent to its ${target} exactly once`, async (t) => {
    const box = sandbox(t);
    const engine = `process.on('SIGINT', () => console.log('SIGINT')).on('SIGTERM', () => setTimeout(process.exit, 50, 7));
      setInterval(() => {}, 1000); console.log('ready');`;
    box.preinstall('tofu', '1.6.2', `#!${process.execPath}\n${engine}`);
    const { child, output, done } = box.startTfx(['exec', 'tofu@1.6.2'], {
      detached: true,
    });
    await until(() => output.stdout.includes('ready'), 'the engine');
    process.kill(target === 'group' ? -child.pid : child.pid, 'SIGINT');
    await until(() => output.stdout.includes('SIGINT'), 'the signal');
    child.kill('SIGTERM');
    assert.deepEqual(await done, { status: 7, signal: null, stdout: 'ready\nSIGINT\n', stderr: '' });
  });
}

test('-C, --quiet and --json work before and after the command', async (t) => {
  const box = project(t, { installed: ['tofu 1.6.2'], files: { 'a b/.opentofu-version': '1.6.2' } });
  const before = await box.tfx(['-C', 'a b', '--json', 'which']);
  assert.equal(JSON.parse(before.stdout).source.file, box.path('a b/.opentofu-version'));
  assert.deepEqual(await box.tfx(['which', '--json', '-C', 'a b']), before);
  assert.equal((await box.tfx(['which', '-C', 'a b', '--quiet'])).stderr, '');
  failed(await box.tfx(['which', '-C', 'gone']), /gone: no such file or directory/);
});

test('a slip on the command line gets status 1 and a suggestion', async (t) => {
  const box = project(t);
  failed(await box.tfx(['instal']), /Did you mean install/);
  failed(await box.tfx(['use', 'tofo', '1.6']), /Did you mean "tofu"/);
  failed(await box.tfx(['use', 'tofu', 'lastest']), /Did you mean "latest"/);
  failed(await box.tfx(['use', '1.6', 'tofu']), /Name the tool before the version/);
  failed(await box.tfx(['use']), /needs a terminal/);
});

test('config sets, gets and unsets, and keeps comments', async (t) => {
  const box = project(t);
  const file = join(box.tfxHome, 'config.json');
  box.write({ [file]: '{\r\n\t// mine\r\n\t"autoInstall": true\r\n}\r\n' });
  succeeded(await box.tfx(['config', 'set', 'auto-install', 'off']));
  succeeded(await box.tfx(['config', 'set', 'policy.opentofu.avoid', '1.7.0, 1.7.1']));
  assert.match(box.read(file), /\t\/\/ mine\r\n\t"autoInstall": false,\r\n/);
  assert.equal((await box.tfx(['config', 'get', 'auto_install'])).stdout, 'false\n');
  assert.equal((await box.tfx(['config', 'get', 'policy.tofu.avoid'])).stdout, '1.7.0 1.7.1\n');
  const overruled = await box.json(['config', 'get', 'auto_install'], { env: { TFX_AUTO_INSTALL: '1' } });
  assert.deepEqual(overruled, { key: 'auto_install', value: 'true', source: 'TFX_AUTO_INSTALL' });
  succeeded(await box.tfx(['config', 'unset', 'auto_install']));
  assert.equal((await box.tfx(['config', 'get', 'auto_install'])).stdout, '');
});

test('config refuses what it could not read back, and never shows a secret', async (t) => {
  const box = project(t);
  const file = join(box.tfxHome, 'config.json');
  failed(await box.tfx(['config', 'set', 'offlien', 'true']), /Did you mean "offline"/);
  failed(await box.tfx(['config', 'set', 'offline', 'maybe']), /must be true or false/);
  failed(await box.tfx(['config', 'set', 'policy.tofu.min', 'new']), /"min" must be a version/);
  assert.doesNotMatch(
    failed(await box.tfx(['config', 'set', 'mirror', 'me:hunter2@host']), /URL/).stderr,
    /hunter2/,
  );
  assert.ok(!existsSync(file));

  succeeded(await box.tfx(['config', 'set', 'tofu_mirror', 'http://me:hunter2@127.0.0.1:9/m']));
  succeeded(await box.tfx(['config', 'set', 'mirror_token', 'hunter2']));
  assert.doesNotMatch(succeeded(await box.tfx(['config', 'list', '--json'])).stdout, /hunter2/);
  assert.equal(statSync(file).mode & 0o777, 0o600);

  box.write({ [file]: '{\n"offline": tru\n}' });
  failed(await box.tfx(['config', 'set', 'quiet', 'true']), /config\.json:2: .*invalid JSON/);
  assert.equal(box.read(file), '{\n"offline": tru\n}');
});

test('setup never overwrites a file that is not its own', async (t) => {
  const box = sandbox(t);
  box.write({ [join(box.shims, 'tofu')]: '#!/bin/sh\necho mine\n' });
  failed(await box.tfx(['setup']), /tofu is in the way/);
  assert.equal(box.read(join(box.shims, 'tofu')), '#!/bin/sh\necho mine\n');
});

test('env puts the shims on PATH, whatever the directory is called', async (t) => {
  const box = sandbox(t);
  const home = join(box.root, `it's $(echo a) "home"`);
  const { stdout } = succeeded(await box.tfx(['env'], { env: { TFX_HOME: home } }));
  const found = await box.run('/bin/sh', ['-c', `${stdout}command -v tofu`], {
    env: { TFX_HOME: undefined },
  });
  assert.equal(found.stdout, `${home}/shims/tofu\n`);
});

test(
  'without TFX_HOME, everything lands in the usual places',
  { skip: process.platform !== 'linux' },
  async (t) => {
    const box = await mirrored(t);
    delete box.env.TFX_HOME;
    succeeded(await box.tfx(['use', 'tofu', '1.6.2', '--global']));
    assert.ok(existsSync(join(box.home, '.config/tfx/config.json')));
    assert.equal(
      (await box.run(join(box.home, '.local/share/tfx/shims/tofu'), ['plan'])).stdout,
      'tofu 1.6.2 plan\n',
    );
  },
);

test('a reader that leaves early does not change the exit status', async (t) => {
  const box = project(t, { files: { '.terraform-version': 'nonsense' } });
  for (const [args, status] of [
    [['check'], 1],
    [['list-remote', 'tofu'], 0],
  ]) {
    const { child, done } = box.startTfx(args);
    child.stdout.destroy();
    assert.deepEqual(await done, { status, signal: null, stdout: '', stderr: '' });
  }
});

test('a slip in `tfx ci` fails the eval around it', async (t) => {
  const box = project(t);
  for (const slip of ['ci --stirct', '-C missing ci']) {
    failed(await box.run('sh', ['-c', `eval "$(${TFX_IN_SHELL} ${slip})"`]), /stirct|missing/);
  }
});
