import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { condaPath, needs, realProgram } from '../support/optional.js';
import { sandbox, succeeded } from '../support/sandbox.js';

const mise = condaPath('mise', '2026.4.3', 'bin', 'mise');
const programs = [
  realProgram('terraform', '1.5.7'),
  realProgram('tofu', '1.9.1'),
  realProgram('terragrunt', '0.67.16'),
];

test('import reads what the real mise wrote', needs(mise, ...programs), async (t) => {
  const box = sandbox(t, { env: { MISE_OFFLINE: '1' } });
  for (const args of [
    ['link', 'terraform@1.5.7', condaPath('terraform', '1.5.7')],
    ['link', 'aqua:opentofu/opentofu@1.9.1', condaPath('opentofu', '1.9.1')],
    ['link', 'terragrunt@0.67.16', condaPath('terragrunt', '0.67.16')],
    ['use', '--global', 'terraform@1.5'],
  ]) {
    succeeded(await box.run(mise, args));
  }
  // Both managers must prefer mise's own config to this file.
  box.write({ '../.tool-versions': 'terraform 1.4.0\n' });
  assert.match(succeeded(await box.run(mise, ['current', 'terraform'])).stdout, /^1\.5\.7/);
  const { versions, defaults, warnings } = await box.json(['import']);
  assert.deepEqual(
    versions.map(({ version }) => version),
    ['1.5.7', '1.9.1', '0.67.16'],
  );
  assert.deepEqual([defaults.map(({ spec }) => spec), warnings], [['1.5'], []]);

  for (const name of ['.local', '.config', '.tool-versions'])
    rmSync(join(box.home, name), { recursive: true });
  assert.match(succeeded(await box.shim('terraform', ['version'])).stdout, /^Terraform v1\.5\.7/);
});
