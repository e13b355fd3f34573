// An image that root built and another user runs, and a store that nobody may write to.
import assert from 'node:assert/strict';
import { chmodSync, chownSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { startMirror } from '../support/mirror.js';
import { requires, shimmedProject } from '../support/projects.js';
import { failed, succeeded } from '../support/sandbox.js';
import { snapshot } from '../support/snapshot.js';

const USER = { uid: 54321, gid: 54321 };

/** `asUser` holds the options for a call by someone who owns the project and a home, and nothing else. */
async function image(t) {
  const mirror = await startMirror(t, { terraform: ['1.5.7', '1.9.8'], terragrunt: ['1.0.6'] });
  chmodSync(mirror.directory, 0o755);
  const files = { 'main.tf': requires('~> 1.5'), 'newer/.terraform-version': '1.9.8' };
  const box = await shimmedProject(t, { files });
  Object.assign(box.env, mirror.env);
  for (const line of ['install terraform 1.5.7', 'install terragrunt 1.0.6', 'config set timeout 20'])
    succeeded(await box.tfx(line.split(' ')));
  await box.observe();
  const home = join(box.root, 'user');
  mkdirSync(home);
  for (const path of [home, box.project]) chownSync(path, USER.uid, USER.gid);
  chmodSync(box.root, 0o755);
  chmodSync(join(box.root, 'node-starts'), 0o666);
  return Object.assign(box, { asUser: { ...USER, env: { HOME: home } } });
}

async function servesWhatItHolds(box) {
  const before = snapshot(box.tfxHome);
  assert.deepEqual(await box.observe(['plan'], box.asUser), ['terraform 1.5.7 cold', '']);
  assert.deepEqual(await box.observe(['plan'], box.asUser), ['terraform 1.5.7 warm', '']);
  assert.equal((await box.shim('terragrunt', ['plan'], box.asUser)).stdout, 'terragrunt 1.0.6 plan\n');
  for (const line of ['exec tf plan', 'list', 'list-remote', 'env', 'install', 'check'])
    assert.doesNotMatch(succeeded(await box.tfx(line.split(' '), box.asUser)).stderr, /warning/, line);
  failed(
    await box.shim('terraform', ['plan'], { ...box.asUser, cwd: 'newer' }),
    /Cannot write to .*versions.*: permission denied/,
  );
  assert.deepEqual(snapshot(box.tfxHome), before);
}

const AS_ROOT = { skip: process.getuid() !== 0 && 'needs root, to run as another user' };

describe('a store that cannot be written', { ...AS_ROOT, concurrency: 2 }, () => {
  test("serves another user, with memos in that user's own cache", async (t) => {
    const box = await image(t);
    await servesWhatItHolds(box);
    box.preinstall('terraform', '1.6.6');
    const [ran, said] = await box.observe(['plan'], box.asUser);
    assert.equal(ran, 'terraform 1.6.6 cold');
    assert.match(said, /last ran Terraform 1\.5\.7, and now runs 1\.6\.6/);
    assert.deepEqual(await box.observe(['plan'], box.asUser), ['terraform 1.6.6 warm', '']);

    succeeded(await box.tfx(['setup']));
    for (const line of ['setup', 'doctor', 'use terraform 1.5.7', 'ci'])
      succeeded(await box.tfx(line.split(' '), box.asUser));
  });

  test('serves its owner in the same way', async (t) => {
    const box = await image(t);
    succeeded(await box.run('chown', ['-R', `${USER.uid}`, box.tfxHome]));
    succeeded(await box.run('chmod', ['-R', 'a-w', box.tfxHome]));
    await servesWhatItHolds(box);
  });
});

test(
  "someone else's private .config stops no shim, but a private mise directory does",
  AS_ROOT,
  async (t) => {
    const box = await image(t);
    box.write({ '../.config/mise/config.toml': '[tools]\nterraform = "1.5.7"\n' });
    chmodSync(box.path('../.config'), 0o700);
    assert.deepEqual(await box.observe(['plan'], box.asUser), ['terraform 1.5.7 cold', '']);
    assert.deepEqual(await box.observe(['plan'], box.asUser), ['terraform 1.5.7 warm', '']);
    chmodSync(box.path('../.config'), 0o755);
    chmodSync(box.path('../.config/mise'), 0o700);
    failed(await box.shim('terraform', ['plan'], box.asUser), /\.config.mise.*: permission denied/);
  },
);
