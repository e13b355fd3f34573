import assert from 'node:assert/strict';
import test from 'node:test';
import { FEATURES } from '../../dist/migrate/compat/features.js';
import { widen } from '../../dist/migrate/fixes.js';
import { missingFeatures, findFeatureUses } from '../../dist/migrate/compat/feature-uses.js';
import { createContext } from '../../dist/base/context.js';
import { terraform, tofu } from '../../dist/tools/index.js';
import { parseConstraint } from '../../dist/version/constraint.js';
import { FEATURE_SAMPLES } from '../support/feature-samples.js';
import { sandbox } from '../support/sandbox.js';

function usesIn(t, files, engine, env = {}) {
  const box = sandbox(t, { files, env });
  return findFeatureUses(createContext({ env: box.env, cwd: box.project }), box.project, engine);
}
const titlesIn = ({ uses }) => uses.map(({ feature }) => feature.title);
const codesIn = ({ findings }) => findings.map(({ code }) => code);

test('every feature in the table is found in its sample', (t) => {
  assert.deepEqual(
    Object.keys(FEATURE_SAMPLES),
    FEATURES.map(({ title }) => title),
  );
  for (const [title, files] of Object.entries(FEATURE_SAMPLES))
    assert.ok(titlesIn(usesIn(t, files, tofu)).includes(title), title);
});

test('look-alikes are not features', (t) => {
  const text = `# removed { from = a.b }
locals {
  convert   = "urldecode(x) $\${tofu.workspace}"
  ephemeral = { enabled = local.convert, a = var.tofu.workspace }
}
variable "a" {
  type = string
  validation {
    condition = length(var.a.b) > 0
  }
}
resource "a_b" "c" {
  enabled = true
  action {}
}`;
  assert.deepEqual(usesIn(t, { 'main.tf': text }, tofu), { uses: [], findings: [] });
});

test('features are found in JSON, with their lines', (t) => {
  const json =
    '{\n"output": {"a": {"value": "${urldecode(\\"a\\")}"}},\n"terraform": {"encryption": {}},\n"removed": [{"from": "a.b"}]}';
  const found = usesIn(t, { 'main.tf.json': json }, terraform);
  assert.deepEqual(
    missingFeatures(found, terraform, '1.15.5').map(({ line }) => line),
    [3, 2],
  );
  assert.match(found.findings[0].message, /OpenTofu only forgets .* Terraform destroys/);
});

test('a cloud block needs a host name only under OpenTofu', (t) => {
  const files = { 'main.tf': 'terraform {\n  cloud {}\n}\n' };
  assert.deepEqual(codesIn(usesIn(t, files, tofu)), ['cloud-without-hostname']);
  assert.deepEqual(codesIn(usesIn(t, files, tofu, { TF_CLOUD_HOSTNAME: 'example.com' })), []);
  assert.deepEqual(codesIn(usesIn(t, files, terraform)), []);
});

test('a .tofu file is reported in both directions', (t) => {
  const files = { 'a.tf': '', 'a.tofu': '' };
  assert.deepEqual(codesIn(usesIn(t, files, tofu)), ['file-newly-read']);
  assert.match(missingFeatures(usesIn(t, files, terraform), terraform, '1.15.5')[0].file, /a\.tofu$/);
});

test('widening keeps what it can of a constraint', () => {
  const cases = {
    '~> 1.5.0': '>= 1.5.0',
    '1.5.7': '>= 1.5.7',
    '>= 1.12, < 2': '>= 1.9.1, < 2',
    '> 1.3, != 1.9.1, != 1.4.0, <= 1.6': '> 1.3, != 1.4.0',
    '< 1.6': '< 2.0',
    '>= 1.0.0-rc1': '>= 1.0.0',
  };
  for (const [before, after] of Object.entries(cases))
    assert.deepEqual(widen(parseConstraint(before), '1.9.1'), parseConstraint(after));
});
