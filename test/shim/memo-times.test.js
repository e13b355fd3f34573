import assert from 'node:assert/strict';
import { renameSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { longAgo, memoProject, settle } from '../support/memos.js';
import { requires } from '../support/projects.js';
import { standIn } from '../support/sandbox.js';

describe("the memo, among files' times,", { concurrency: 2 }, () => {
  test('sees a pin change that keeps its size and its time', async (t) => {
    const box = await memoProject(t);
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
    const box = await memoProject(t, { '.git/HEAD': '' });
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
      const box = await memoProject(t, { '.git/HEAD': '', 'app/keep': '' });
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

  test('follows a linked config to a twin that has a credential and the same time', async (t) => {
    const box = await memoProject(t);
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
    const box = await memoProject(t, {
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
    const box = await memoProject(t, Object.fromEntries(names.map((name) => [name, plain])));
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
    const box = await memoProject(t, { '../bin/terraform': standIn('terraform', '1.4.6') });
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
});
