// Real plans in all three forms, held against each engine's own -detailed-exitcode.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { describe, test } from 'node:test';
import { ENGINES, condaPath, needs, realProgram } from '../support/optional.js';
import { SCENARIOS, SECRET } from '../support/plan-scenarios.js';
import { failed, sandbox, succeeded } from '../support/sandbox.js';

const LOCAL = condaPath('terraform-provider-local', '2.5.2', 'plugins');
const RANDOM = condaPath('terraform-provider-random', '3.7.2', 'plugins');
const EMPTY_STATE = '{"version":4,"terraform_version":"1.0.0","serial":1,"lineage":"x","outputs":{}}';
const provider = (name) =>
  `terraform {\nrequired_providers {\n${name} = { source = "registry.terraform.io/hashicorp/${name}" }\n}\n}\n`;

function project(t, tool, version) {
  const pin = tool === 'tofu' ? '.opentofu-version' : '.terraform-version';
  const box = sandbox(t, { files: { [pin]: version, 'other.tfstate': EMPTY_STATE } });
  box.preinstall(tool, version, `#!/bin/sh\nexec '${realProgram(tool, version)}' "$@"\n`);
  const engine = (...args) => box.run(realProgram(tool, version), args);
  return {
    ...box,
    engine,
    /** Writes stream.json, tfplan and show.json, and gives the engine's exit status. */
    async plan(...flags) {
      const { status, stdout } = await engine('plan', '-json', '-detailed-exitcode', '-out=tfplan', ...flags);
      box.write({ 'stream.json': stdout, 'show.json': (await engine('show', '-json', 'tfplan')).stdout });
      return status;
    },
    async summary(file, options) {
      const result = await box.tfx(['plan-summary', file, '--json', '--detailed-exitcode'], options);
      assert.ok(!(result.stdout + result.stderr).includes(SECRET), `${file} leaked a value`);
      return result;
    },
  };
}

async function agrees(box, file, engineStatus, counts) {
  const { status, stdout, stderr } = await box.summary(file);
  assert.equal(status, engineStatus, `${file}: ${stderr}`);
  const { applyable, ...found } = JSON.parse(stdout);
  assert.equal(applyable, engineStatus === 2, file);
  assert.deepEqual(Object.fromEntries(Object.entries(found).filter(([, count]) => count > 0)), counts, file);
}

const FORMS = ['stream.json', 'show.json', 'tfplan'];

for (const [tool, version] of ENGINES) {
  describe(`${tool} ${version}`, { ...needs(realProgram(tool, version)), concurrency: 2 }, () => {
    for (const [name, scenario] of Object.entries(SCENARIOS)) {
      if (scenario.notIn === version) continue;
      test(name, async (t) => {
        const { before, after = before, flags = [], counts, errored, hiddenInJsonOf } = scenario;
        const box = project(t, tool, version);
        if (before) {
          box.write({ 'main.tf': before });
          succeeded(await box.engine('apply', '-auto-approve'));
        }
        box.write({ 'main.tf': typeof after === 'function' ? after(tool) : after });
        const status = await box.plan(...flags);
        assert.equal(status === 1, Boolean(errored));
        for (const file of FORMS) {
          if (!errored) await agrees(box, file, status, counts);
          else if (file !== 'show.json' || hiddenInJsonOf !== version) {
            failed(await box.summary(file), /ended in an error/);
          }
        }
      });
    }

    test('drift alone is applied only by a refresh-only plan', needs(LOCAL), async (t) => {
      const box = project(t, tool, version);
      box.write({
        'main.tf': provider('local'),
        'f.tf': 'resource "local_file" "f" {\nfilename = "f"\ncontent = "x"\n}',
      });
      succeeded(await box.engine('init', `-plugin-dir=${LOCAL}`));
      succeeded(await box.engine('apply', '-auto-approve'));
      rmSync(box.path('f'));

      assert.equal(await box.plan('-refresh-only'), 2);
      for (const file of ['show.json', 'tfplan']) await agrees(box, file, 2, { drift: 1 });
      assert.match((await box.summary('stream.json')).stderr, /does not say whether .* -refresh-only/);

      rmSync(box.path('f.tf'));
      assert.equal(await box.plan(), 0);
      for (const file of FORMS) await agrees(box, file, 0, { drift: 1 });

      rmSync(box.path('.terraform'), { recursive: true });
      failed(await box.summary('tfplan'), /Run `init`/);
    });

    test('a saved plan can be piped, and nothing that is cut off passes', async (t) => {
      const box = project(t, tool, version);
      box.write({ 'main.tf': SCENARIOS.create.after });
      await box.plan();
      assert.equal((await box.summary('-', { input: readFileSync(box.path('tfplan')) })).status, 2);
      for (const file of FORMS) {
        const input = readFileSync(box.path(file)).subarray(0, -20);
        failed(await box.summary('-', { input }), /cut off/);
      }
      failed(
        await box.summary('-', { input: (await box.engine('apply', '-json', 'tfplan')).stdout }),
        /an apply/,
      );
      failed(await box.summary('-', { input: (await box.engine('show', '-json')).stdout }), /a state/);
    });
  });
}

for (const [tool, version] of [ENGINES[2], ENGINES[4]]) {
  test(
    `${tool} ${version}: an ephemeral resource is no change`,
    needs(realProgram(tool, version), RANDOM),
    async (t) => {
      const box = project(t, tool, version);
      box.write({ 'main.tf': `${provider('random')}ephemeral "random_password" "p" {\nlength = 8\n}\n` });
      succeeded(await box.engine('init', `-plugin-dir=${RANDOM}`));
      const status = await box.plan();
      for (const file of FORMS) await agrees(box, file, status, {});
    },
  );
}

test('an encrypted plan is shown by OpenTofu', needs(realProgram('tofu', '1.11.5')), async (t) => {
  const box = project(t, 'tofu', '1.11.5');
  const encryption = `terraform {
    encryption {
      key_provider "pbkdf2" "k" { passphrase = "${SECRET}" }
      method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
      plan { method = method.aes_gcm.m }
    }
  }`;
  box.write({ 'main.tf': SCENARIOS.create.after, 'encryption.tf': encryption });
  await agrees(box, 'tfplan', await box.plan(), { add: 2 });
  rmSync(box.path('encryption.tf'));
  failed(await box.summary('tfplan'), /It is encrypted/);
});

test(
  'a plan saved by another version says so',
  needs(realProgram('terraform', '1.5.7'), realProgram('terraform', '1.9.8')),
  async (t) => {
    const box = project(t, 'terraform', '1.9.8');
    box.write({ 'main.tf': SCENARIOS.create.after });
    succeeded(await box.run(realProgram('terraform', '1.5.7'), ['plan', '-out=tfplan']));
    failed(await box.summary('tfplan'), /Terraform 1\.9\.8 cannot show[^]*Another engine or version/);
  },
);
