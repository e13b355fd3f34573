import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { ENGINES, needs, realProgram } from '../support/optional.js';
import { sandbox, succeeded } from '../support/sandbox.js';

const MODULE = 'resource "terraform_data" "a" {}\n';
const ENCRYPTED = `terraform {
  encryption {
    key_provider "pbkdf2" "a" { passphrase = "a passphrase for this test" }
    method "aes_gcm" "a" { keys = key_provider.pbkdf2.a }
    plan { method = method.aes_gcm.a }
  }
}
`;

async function setUp(t, files) {
  const box = sandbox(t, { files });
  succeeded(await box.tfx(['setup']));
  box.install = (tool, version) =>
    box.preinstall(tool, version, `#!/bin/sh\nexec '${realProgram(tool, version)}' "$@"\n`);
  return box;
}

describe(
  'a real saved plan',
  { ...needs(...ENGINES.map((each) => realProgram(...each))), concurrency: 2 },
  () => {
    for (const [tool, version] of ENGINES) {
      test(`of ${tool} ${version} is shown and applied by it after a newer one is installed`, async (t) => {
        const box = await setUp(t, { 'a/main.tf': MODULE, '.tfx.json': JSON.stringify({ engine: tool }) });
        box.install(tool, version);
        const run = async (...args) => succeeded(await box.shim('tf', ['-chdir=a', ...args]));
        await run('plan', '-out=saved');
        box.preinstall(tool, '1.99.0');
        assert.match((await run('validate')).stdout, /1\.99\.0/);

        assert.equal(JSON.parse((await run('show', '-json', 'saved')).stdout).terraform_version, version);
        assert.equal((await box.json(['plan-summary', 'saved'], { cwd: 'a' })).add, 1);
        const pinned = await box.shim('tf', ['-chdir=a', 'apply', 'saved'], {
          env: { [`TFX_${tool.toUpperCase()}_VERSION`]: '1.99.0' },
        });
        assert.ok(pinned.stderr.includes(`${version}, but`), pinned.stderr);
        assert.equal((await run('apply', '-parallelism', '2', 'saved')).stderr, '');
        assert.equal(JSON.parse(box.read('a/terraform.tfstate')).terraform_version, version);
      });
    }

    for (const [maker, version, other] of [
      ['terraform', '1.9.8', 'tofu'],
      ['tofu', '1.9.1', 'terraform'],
    ]) {
      test(`of ${maker} does not choose the version of ${other}`, async (t) => {
        const box = await setUp(t, { 'main.tf': MODULE });
        succeeded(await box.run(realProgram(maker, version), ['plan', '-out=saved']));
        box.preinstall(other, '1.99.0');
        const { stdout, stderr } = succeeded(await box.shim(other, ['apply', 'saved']));
        assert.equal(stdout, `${other} 1.99.0 apply saved\n`);
        assert.match(stderr, /a plan never changes the engine/);
      });
    }

    test('that is encrypted gets the usual choice', async (t) => {
      const box = await setUp(t, { 'main.tf': MODULE + ENCRYPTED });
      box.install('tofu', '1.9.1');
      succeeded(await box.shim('tofu', ['plan', '-out=saved']));
      box.preinstall('tofu', '1.99.0');
      assert.equal(succeeded(await box.shim('tofu', ['apply', 'saved'])).stdout, 'tofu 1.99.0 apply saved\n');
    });
  },
);
