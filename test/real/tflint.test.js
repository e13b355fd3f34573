import assert from 'node:assert/strict';
import { test } from 'node:test';
import { resolve } from 'tfx-version-manager';
import { startMirror } from '../support/mirror.js';
import { needs, realProgram } from '../support/optional.js';
import { sandbox, succeeded } from '../support/sandbox.js';

const VERSION = '0.62.1';
const program = realProgram('tflint', VERSION);
const env = { TFLINT_DISABLE_VERSION_CHECK: '1' };
const requiring = (text) => `tflint {\n  required_version = "${text}"\n}\n`;

test('the real TFLint installs, and lints through its shim', needs(program), async (t) => {
  const mirror = await startMirror(t, { tflint: [{ version: VERSION, program }, '0.63.0'] });
  const files = { '.tflint.hcl': requiring('~> 0.62.0'), 'main.tf': 'variable "unused" {}\n' };
  const box = sandbox(t, { env: { ...mirror.env, ...env }, files });
  const { stderr } = succeeded(await box.tfx(['install', 'tflint']));
  assert.match(stderr, /TFLint 0\.62\.1 was released with no PGP signature/);
  assert.doesNotMatch(stderr, /warning/);
  const args = ['--format=compact', '--only=terraform_unused_declarations'];
  const direct = await box.run(program, args);
  assert.match(direct.stdout, /variable "unused" is declared but not used/);
  assert.deepEqual(await box.shim('tflint', args), direct);
});

test('tfx takes a version exactly where TFLint accepts it', needs(program), async (t) => {
  const texts = [
    '>= 0.50',
    '> 0.62.1',
    '~> 0.61',
    '~> 0.61.0',
    '~> 0',
    '0.62',
    'v0.62.1',
    '!= 0.62.1',
    '>= 0.6, < 0.62.2',
    '> 0.62.1-rc1',
  ];
  const refusing = requiring('< 0.1');
  const cases = [
    ...texts.map((text) => ({ 'a/.tflint.hcl': requiring(text) })),
    { 'a/.tflint.json': '{ "tflint": { "required_version": "< 0.1" } }' },
    { '.tflint.hcl': refusing },
    { '../.tflint.hcl': refusing },
    { '../.tflint.hcl': refusing, 'a/.tflint.hcl': '' },
  ];
  const verdicts = new Set();
  for (const files of cases) {
    const box = sandbox(t, { env, files: { ...files, 'a/main.tf': '' } });
    box.preinstall('tflint', VERSION);
    const { stderr } = await box.run(program, [], { cwd: 'a' });
    const isAccepted = !stderr.includes('Unsupported TFLint version');
    const chosen = await resolve({ cwd: box.path('a'), env: box.env, tool: 'tflint' }).catch(() => undefined);
    assert.equal(chosen?.version === VERSION, isAccepted, JSON.stringify(files) + stderr);
    verdicts.add(isAccepted);
  }
  assert.equal(verdicts.size, 2);
});
