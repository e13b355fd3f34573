// Living on PATH beside other programs.
import assert from 'node:assert/strict';
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startMirror } from '../support/mirror.js';
import { project } from '../support/projects.js';
import { failed, standIn, succeeded } from '../support/sandbox.js';

const INSTALLED = ['terraform 1.5.7', 'tofu 1.9.1'];

test('the shims setting decides which there are, and no command puts another back', async (t) => {
  const files = {
    'c/main.tf': '',
    'a/terragrunt.hcl': '',
    'a/.terraform-version': '1.5.7',
    'b/terragrunt.hcl': 'terraform_binary = "tofu"\n',
  };
  const box = project(t, { files, installed: INSTALLED });
  box.preinstall('terragrunt', '1.0.6', '#!/bin/sh\nexec "$TG_TF_PATH" "$@"\n');
  Object.assign(box.env, (await startMirror(t, { tofu: ['1.6.2'], tflint: ['0.62.1'] })).env);
  succeeded(await box.tfx(['setup']));
  await box.shim('terragrunt', ['plan'], { cwd: 'a' });
  failed(await box.tfx(['config', 'set', 'shims', 'terraform,tofo']), /tofo/);
  succeeded(await box.tfx(['config', 'set', 'shims', 'terraform, terragrunt']));
  for (const line of [
    'setup',
    'use tofu 1.6.2 -C c',
    'install tflint 0.62.1',
    'exec tflint',
    'env',
    'ci -C c',
  ]) {
    succeeded(await box.tfx(line.split(' ')));
    assert.deepEqual(readdirSync(box.shims), ['terraform', 'terragrunt'], line);
  }
  for (const [cwd, engine] of Object.entries({ a: 'terraform 1.5.7', b: 'tofu 1.9.1' }))
    assert.equal(succeeded(await box.shim('terragrunt', ['plan'], { cwd })).stdout, `${engine} plan\n`);
  assert.deepEqual(
    (await box.json(['doctor'], { env: { TFX_OFFLINE: '1' } })).checks
      .slice(0, 3)
      .map(({ status }) => status),
    ['ok', 'ok', 'ok'],
  );
  assert.deepEqual(readdirSync(box.shims), ['terraform', 'terragrunt']);

  box.write({ [join(box.shims, 'tofu')]: '#!/bin/sh\n# mine\n' });
  succeeded(await box.tfx(['setup'], { env: { TFX_SHIMS: 'tf' } }));
  assert.deepEqual(readdirSync(box.shims), ['tf', 'tofu']);
});

test("setup and doctor name a user's own program that a shim hides, and do not run a tf", async (t) => {
  const box = project(t, {
    files: {
      '../bin/tf': '#!/bin/sh\ntouch "$HOME/bin/ran"\n',
      '../bin/terraform': standIn('terraform', '1.5.7'),
    },
  });
  box.env.PATH += `:${box.home}/bin`;
  const hides = `The \`tf\` shim hides ${box.home}/bin/tf.`;
  assert.ok(succeeded(await box.tfx(['setup'])).stderr.includes(hides));
  const { findings } = await box.json(['doctor']);
  assert.deepEqual(
    findings.map(({ code, message }) => [code, message]),
    [['shim-hides-program', hides]],
  );
  assert.deepEqual(readdirSync(join(box.home, 'bin')), ['terraform', 'tf']);

  for (const [, line] of findings[0].fix.matchAll(/`tfx ([^`]+)`/g))
    succeeded(await box.tfx(line.split(' ')));
  assert.deepEqual(readdirSync(box.shims), ['terraform', 'terragrunt', 'tofu']);
  assert.deepEqual((await box.json(['doctor'])).findings, []);
});

test('a tf that is a link to an engine is not worth a word', async (t) => {
  const box = project(t, { files: { '../bin/tofu': standIn('tofu', '1.9.1') } });
  symlinkSync('tofu', join(box.home, 'bin/tf'));
  box.env.PATH += `:${box.home}/bin`;
  assert.doesNotMatch(succeeded(await box.tfx(['setup'])).stderr, /hides/);
});

test('exec tf runs what the tf shim would', async (t) => {
  const files = { 'pinned/.opentofu-version': '1.9.1', 'written/main.tofu': '' };
  const box = project(t, { files, installed: [...INSTALLED, 'tofu 1.6.2'] });
  for (const [words, cwd, engine] of [
    ['tf -- plan', 'pinned', 'tofu 1.9.1'],
    ['tf plan', 'written', 'tofu 1.9.1'],
    ['tf@1.6.2 plan', 'pinned', 'tofu 1.6.2'],
    ['tf -- -chdir=pinned plan', '.', 'tofu 1.9.1 -chdir=pinned'],
    ['tf plan', '.', 'terraform 1.5.7'],
    ['terraform plan', 'pinned', 'terraform 1.5.7'],
  ])
    assert.equal(
      succeeded(await box.tfx(['exec', ...words.split(' ')], { cwd })).stdout,
      `${engine} plan\n`,
      words,
    );
});
