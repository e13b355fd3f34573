// Installs tfx the ways that people do, outside the checkout, and runs its main job.
import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { startMirror } from '../support/mirror.js';
import { needs, realProgram } from '../support/optional.js';
import { checkout, sandbox, start, succeeded } from '../support/sandbox.js';

const program = realProgram('tofu', '1.9.1');

/** npm and git need this machine's own settings, but not those of the npm that is running the tests. */
async function run(cwd, command, ...args) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)/.test(name)),
  );
  return succeeded(await start(command, args, { cwd, env }).done).stdout;
}

async function pack(box, clone) {
  await run(clone, 'npm', 'pack', '--pack-destination', box.root);
  return join(
    box.root,
    readdirSync(box.root).find((name) => name.endsWith('.tgz')),
  );
}

const SOURCES = { 'npm pack': pack, 'a git URL': (box, clone) => `git+file://${clone}` };

for (const [name, source] of Object.entries(SOURCES)) {
  test(`installed from ${name}, tfx runs its main job`, needs(program), async (t) => {
    const mirror = await startMirror(t, { tofu: [{ version: '1.9.1', program }] });
    const box = sandbox(t, { env: mirror.env, files: { 'main.tf': 'resource "terraform_data" "a" {}\n' } });
    const [clone, prefix] = [join(box.root, 'clone'), join(box.root, 'prefix')];
    await run(box.root, 'git', 'clone', '--quiet', checkout, clone);
    await run(box.root, 'npm', 'install', '--global', '--prefix', prefix, await source(box, clone));
    rmSync(clone, { recursive: true });
    assert.deepEqual(readdirSync(join(prefix, 'bin')), ['tfx']);

    const PATH = [join(prefix, 'bin'), dirname(process.execPath), '/usr/bin', '/bin'].join(':');
    const script =
      'eval "$(tfx env)" && tfx use tofu 1.9 && terraform init && terraform plan -detailed-exitcode';
    const { status, stdout, stderr } = await box.run('/bin/sh', ['-c', script], { env: { PATH } });
    assert.equal(status, 2, stderr);
    assert.match(stdout, /OpenTofu will perform/);
    assert.doesNotMatch(stderr, /warning/);
  });
}
