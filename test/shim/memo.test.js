import assert from 'node:assert/strict';
import {
  chownSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { MAX_MEMOS } from '../../dist/shim/memo/memo.js';
import { lockFile, requires, shimmedProject } from '../support/projects.js';
import { checkout, NPM_ONLY, sandbox, standIn, succeeded } from '../support/sandbox.js';

const INSTALLED = ['terraform 1.5.7', 'terraform 1.9.8', 'tofu 1.6.2'];
const longAgo = (path) => utimesSync(path, 1_700_000_000.123, 1_700_000_000.123);

/** Dates the home directory, all in it and its parent, since a time that is only seconds old proves nothing. */
function settle({ home }, time = 1_700_000_000.123) {
  for (const name of ['..', '.', ...readdirSync(home, { recursive: true })])
    utimesSync(join(home, name), time, time);
}

async function setUp(t, files) {
  const box = await shimmedProject(t, { installed: INSTALLED, files });
  box.memos = join(box.tfxHome, 'cache/memos');
  box.memoFiles = () =>
    readdirSync(box.memos)
      .filter((name) => name !== 'times')
      .map((name) => join(box.memos, name));
  /** What ran, whether Node was started to find out, and whether it warned of more than a change of version. */
  box.call = async (args, options) => {
    const [ran, stderr] = await box.observe(args, options);
    return stderr.replace(/^.* last ran .*\n/, '') ? `${ran} warned` : ran;
  };
  return box;
}

describe('the memo', { concurrency: 2 }, () => {
  test('serves every command, and each -chdir apart', async (t) => {
    const box = await setUp(t, { '.terraform-version': '1.5.7', 'a/.opentofu-version': '1.6.2' });
    assert.equal(await box.call(), 'terraform 1.5.7 cold');
    assert.equal(await box.call(['-chdir=a', 'plan']), 'tofu 1.6.2 cold');
    assert.equal(await box.call(['apply', '-chdir=a']), 'terraform 1.5.7 warm');
    assert.equal(await box.call(['-chdir=a', 'fmt']), 'tofu 1.6.2 warm');
  });

  test('covers a program on PATH', async (t) => {
    const box = await setUp(t, { '../bin/terraform': standIn('terraform', '1.10.5') });
    longAgo(box.path('../bin/terraform'));
    box.env.PATH += `:${box.home}/bin`;
    assert.deepEqual(
      [await box.call(), await box.call()],
      ['terraform 1.10.5 cold', 'terraform 1.10.5 warm'],
    );
    box.write({ '../bin/terraform': standIn('terraform', '1.11.0') });
    assert.equal(await box.call(), 'terraform 1.11.0 cold');
  });

  test("warns of the other engine's lock on init alone", async (t) => {
    const box = await setUp(t, {
      '.opentofu-version': '1.6.2',
      '.terraform.lock.hcl': lockFile('terraform'),
    });
    const cold = await box.shim('terraform', ['init']);
    assert.match(cold.stderr, /^tfx: warning: .*pins will be lost.*tfx migrate tofu.*\n$/);
    assert.deepEqual(await box.shim('terraform', ['init']), cold);
    assert.deepEqual([await box.call(), box.nodeStarts()], ['tofu 1.6.2 warm', 1]);
  });

  test('outlives an edit that cannot matter, but not one that can', async (t) => {
    const box = await setUp(t, { '.terraform-version': '1.5.7', 'main.tf': 'locals {}\n' });
    await box.call();
    box.write({ 'main.tf': 'locals { a = 1 }\n', 'README.md': '' });
    assert.equal(await box.call(), 'terraform 1.5.7 warm');
    box.write({ 'main.tf': requires('> 1.6') });
    assert.equal(await box.call(), 'terraform 1.5.7 cold warned');
  });

  test('sees a pin change that keeps its size and its time', async (t) => {
    const box = await setUp(t);
    for (const version of ['1.5.7', '1.9.8']) {
      box.write({ '.terraform-version': version });
      longAgo(box.path('.terraform-version'));
      assert.deepEqual(
        [await box.call(), await box.call()],
        [`terraform ${version} cold`, `terraform ${version} warm`],
      );
    }
  });

  test('sees a large file overwritten at the same size, with an older time or a newer one', async (t) => {
    const box = await setUp(t, { '.git/HEAD': '' });
    const edits = [
      ['locals {}', 0, '1.9.8'],
      [requires('< 1.6'), -0.01, '1.5.7'],
      [requires('> 1.6'), -0.02, '1.9.8'],
      [requires('< 1.6'), -0.01, '1.5.7'],
    ];
    for (const [text, seconds, version] of edits) {
      box.write({ 'main.tf': text.padEnd(20_000) });
      utimesSync(box.path('main.tf'), 1_700_000_000.5 + seconds, 1_700_000_000.5 + seconds);
      assert.deepEqual(
        [await box.call(), await box.call()],
        [`terraform ${version} cold`, `terraform ${version} warm`],
      );
      assert.ok(statSync(box.memoFiles()[0]).size < 20_000, 'the file goes by its time');
    }
  });

  for (const size of [0, 20_000]) {
    test(`is not fooled by a twin of ${size} bytes with the very same time`, async (t) => {
      const twins = { 'blue/main.tf': 'locals {}\n', 'green/main.tf': requires('< 1.6') };
      const box = await setUp(t, { '.git/HEAD': '', 'app/keep': '' });
      for (const [name, text] of Object.entries(twins)) {
        box.write({ [name]: text.padEnd(size) });
        longAgo(box.path(name));
      }
      longAgo(box.project);
      const twice = async (cwd) => [await box.call(['plan'], { cwd }), await box.call(['plan'], { cwd })];

      symlinkSync('../blue/main.tf', box.path('app/main.tf'));
      assert.deepEqual(await twice('app'), ['terraform 1.9.8 cold', 'terraform 1.9.8 warm']);
      rmSync(box.path('app/main.tf'));
      symlinkSync('../green/main.tf', box.path('app/main.tf'));
      assert.deepEqual(await twice('app'), ['terraform 1.5.7 cold', 'terraform 1.5.7 warm']);

      assert.deepEqual(await twice('blue'), ['terraform 1.9.8 cold', 'terraform 1.9.8 warm']);
      renameSync(box.path('blue'), box.path('old'));
      renameSync(box.path('green'), box.path('blue'));
      assert.deepEqual(await twice('blue'), ['terraform 1.5.7 cold', 'terraform 1.5.7 warm']);
    });
  }

  test('sees the upgrade of a program behind a wrapper on PATH', async (t) => {
    const box = await setUp(t, {
      '../bin/terraform': '#!/bin/sh\nexec "$HOME"/opt/real "$@"\n',
      '../opt/real': standIn('terraform', '1.10.5'),
    });
    ['../bin/terraform', '../opt/real'].map(box.path).forEach(longAgo);
    box.env.PATH += `:${box.home}/bin`;
    assert.deepEqual(
      [await box.call(), await box.call()],
      ['terraform 1.10.5 cold', 'terraform 1.10.5 warm'],
    );
    box.write({ '../opt/real': standIn('terraform', '1.4.6') });
    assert.equal(await box.call(), 'terraform 1.9.8 cold');
  });

  test('is ignored when torn or scrambled', async (t) => {
    const box = await setUp(t, { '.terraform-version': '1.5.7' });
    await box.call();
    const [memo] = box.memoFiles();
    const whole = readFileSync(memo);
    for (const damaged of [0, 1, whole.length >> 1, whole.length - 12, whole.length - 3]
      .map((end) => whole.subarray(0, end))
      .concat(Buffer.alloc(99), Buffer.from('echo (('))) {
      writeFileSync(memo, damaged);
      assert.equal(await box.call(['plan'], { env: { POSIXLY_CORRECT: '1' } }), 'terraform 1.5.7 cold');
    }
    rmSync(join(box.memos, 'times'), { recursive: true });
    assert.deepEqual([await box.call(), await box.call()], ['terraform 1.5.7 cold', 'terraform 1.5.7 warm']);
  });

  test(
    "is ignored when it is another user's",
    { skip: process.getuid() !== 0 && 'needs root' },
    async (t) => {
      const box = await setUp(t, { '.terraform-version': '1.5.7' });
      await box.call();
      assert.deepEqual(
        [box.memos, ...box.memoFiles()].map((path) => statSync(path).mode & 0o077),
        [0, 0],
      );
      for (const path of [...box.memoFiles(), box.memos]) {
        writeFileSync(box.memoFiles()[0], "_tfx_run='exit 9'");
        chownSync(path, 65534, 65534);
        assert.equal(await box.call(), 'terraform 1.5.7 cold');
      }
    },
  );

  test("holds no credential from the user's config, yet sees it change", async (t) => {
    const box = await setUp(t);
    for (const [index, version] of ['1.5.7', '1.9.8'].entries()) {
      const config = box.path('../../tfx/config.json');
      box.write({ [config]: JSON.stringify({ mirror_token: 'hunter2', terraform_default: version }) });
      settle(box);
      utimesSync(config, 1_700_000_000.5 - index, 1_700_000_000.5 - index);
      assert.deepEqual(
        [await box.call(), await box.call()],
        [`terraform ${version} cold`, `terraform ${version} warm`],
      );
      assert.doesNotMatch(box.read(box.memoFiles()[0]), /hunter2/);
    }
  });

  test('follows a linked config to a twin that has a credential and the same time', async (t) => {
    const box = await setUp(t);
    const versions = ['1.5.7', '1.9.8'];
    for (const version of versions) {
      box.write({
        [`../${version}.json`]: JSON.stringify({ mirror_token: 'a', terraform_default: version }),
      });
      longAgo(box.path(`../${version}.json`));
    }
    for (const version of versions) {
      rmSync(join(box.tfxHome, 'config.json'), { force: true });
      symlinkSync(box.path(`../${version}.json`), join(box.tfxHome, 'config.json'));
      settle(box);
      assert.deepEqual(
        [await box.call(), await box.call()],
        [`terraform ${version} cold`, `terraform ${version} warm`],
      );
    }
  });

  test('sees a large file edited in the second of its memo, and files come to a called module', async (t) => {
    const large = (text) => text.padEnd(100_000);
    const box = await setUp(t, {
      '.git/HEAD': '',
      'main.tf': 'module "m" { source = "./m" }\n',
      'm/large.tf': large('locals {}'),
    });
    const ran = async () => (await box.call()).split(' ')[1];
    for (const [constraint, version] of [
      ['< 1.6', '1.5.7'],
      ['> 1.6', '1.9.8'],
    ]) {
      box.write({ 'm/large.tf': large(requires(constraint)) });
      assert.deepEqual([await ran(), await ran()], [version, version]);
    }
    box.write({ 'm/large.tf': large('locals {}') });
    settle(box);
    assert.deepEqual([await box.call(), await box.call()], ['terraform 1.9.8 cold', 'terraform 1.9.8 warm']);
    assert.ok(statSync(box.memoFiles()[0]).size < 10_000, 'the file goes by its time');
    box.write({ 'm/new.tf': requires('< 1.6') });
    assert.equal(await ran(), '1.5.7');
  });

  test('sees a change to any one of many files that share a time, whatever their names', async (t) => {
    const names = ['a', 'b', 'c', 'd e', '{f,g}', '${', 'h..i'].map((name) => `${name}.tf`);
    const plain = 'locals {}'.padEnd(20_000);
    const box = await setUp(t, Object.fromEntries(names.map((name) => [name, plain])));
    for (const name of names) {
      settle(box);
      await box.call();
      assert.equal(await box.call(), 'terraform 1.9.8 warm');
      box.write({ [name]: requires('< 1.6') });
      assert.equal(await box.call(), 'terraform 1.5.7 cold', name);
      box.write({ [name]: plain });
    }
  });

  test('serves files dated 0, and does not trust that date', async (t) => {
    const box = await setUp(t, { '../bin/terraform': standIn('terraform', '1.4.6') });
    box.env.PATH += `:${box.home}/bin`;
    for (const version of ['1.5.7', '1.9.8', '1.4.6']) {
      box.write({ 'main.tf': requires(version).padEnd(20_000) });
      settle(box, 0);
      assert.deepEqual(
        [await box.call(), await box.call()],
        [`terraform ${version} cold`, `terraform ${version} warm`],
      );
    }
  });

  test('is done without where it cannot be written', async (t) => {
    const box = await setUp(t, { '.terraform-version': '1.5.7', '../../tfx/cache': 'a file' });
    assert.deepEqual([await box.call(), await box.call()], ['terraform 1.5.7 cold', 'terraform 1.5.7 cold']);
  });

  test('does not pile up', async (t) => {
    const box = await setUp(t, { 'a/main.tf': '' });
    await box.call();
    for (let index = 0; index < MAX_MEMOS; index++) writeFileSync(join(box.memos, `old-${index}`), '');
    await box.call(['plan'], { cwd: 'a' });
    assert.ok(box.memoFiles().length < MAX_MEMOS * 0.6);
    assert.equal(await box.call(['plan'], { cwd: 'a' }), 'terraform 1.9.8 warm');
  });

  test('records each use, for prune', async (t) => {
    const box = await setUp(t);
    const marker = join(box.tfxHome, 'versions/terraform/1.9.8/last-used');
    await box.call();
    longAgo(marker);
    assert.equal(await box.call(), 'terraform 1.9.8 warm');
    assert.ok(statSync(marker).mtimeMs > 1_700_000_001_000);
  });

  test('ends when tfx or Node is upgraded in place', NPM_ONLY, async (t) => {
    const box = sandbox(t, { files: { '.terraform-version': '1.5.7' } });
    box.preinstall('terraform', '1.5.7');
    const [copy, node] = [join(box.root, 'copy'), join(box.root, 'bin/node')];
    for (const name of ['bin', 'package.json', 'dist/cli.cjs', 'dist/launcher.cjs', 'dist/build-id']) {
      cpSync(join(checkout, name), join(copy, name), { recursive: true });
    }
    // A Node that is built with shared libraries finds them beside itself.
    const libraries = join(realpathSync(process.execPath), '../../lib');
    if (existsSync(libraries)) symlinkSync(libraries, join(box.root, 'lib'));
    cpSync(process.execPath, node, { dereference: true, preserveTimestamps: true });
    succeeded(await box.run(node, [join(copy, 'bin/tfx.js'), 'setup']));

    const launcher = join(copy, 'dist/launcher.cjs');
    writeFileSync(launcher, `${readFileSync(launcher, 'utf8')}\nconsole.error('cold');`);
    const twoCalls = async () => [
      (await box.shim('terraform', [])).stderr,
      (await box.shim('terraform', [])).stderr,
    ];
    assert.deepEqual(await twoCalls(), ['cold\n', '']);
    writeFileSync(join(copy, 'dist/build-id'), 'another');
    assert.deepEqual(await twoCalls(), ['cold\n', '']);
    longAgo(node);
    assert.deepEqual(await twoCalls(), ['cold\n', '']);
    // As in a reproducible image.
    utimesSync(node, 0, 0);
    assert.deepEqual(await twoCalls(), ['cold\n', '']);
  });
});
