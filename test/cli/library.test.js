import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import * as tfx from 'tfx-version-manager';
import { LOCK, migrationSandbox } from '../support/migration.js';
import { startMirror } from '../support/mirror.js';
import { checkout, failed, sandbox, succeeded } from '../support/sandbox.js';

const POLICY = { '.tfx.json': '{ "policy": { "tofu": { "min": "1.6.2" } } }' };

async function project(t, files) {
  const mirror = await startMirror(t, { tofu: ['1.6.1', '1.6.2'], terraform: ['1.5.7'] });
  const box = sandbox(t, { env: mirror.env, files: { '.opentofu-version': '1.6', ...files } });
  return { mirror, box, here: { cwd: box.project, env: box.env } };
}

test('resolve gives what `which --json` gives, and sees each change', async (t) => {
  const { mirror, box, here } = await project(t);
  assert.deepEqual(await tfx.resolve(here), await box.json(['which', 'tf']));
  assert.equal((await tfx.resolve({ ...here, tool: 'terraform' })).version, '1.5.7');
  assert.equal((await tfx.resolve({ ...here, spec: '< 1.6.2' })).version, '1.6.1');
  box.write({ '.opentofu-version': '1.6.1' });
  assert.equal((await tfx.resolve(here)).version, '1.6.1');
  assert.deepEqual(mirror.downloads(), []);
});

test('with no tool, a Terragrunt unit gets the engine that it names', async (t) => {
  const { here } = await project(t, {
    'terragrunt.hcl': 'terraform_binary = "tofu"\n',
    '.terraform-version': '1.5.7',
  });
  assert.equal((await tfx.resolve(here)).tool, 'tofu');
});

test('ensureInstalled downloads once for parallel callers, and counts as use', async (t) => {
  const { mirror, box, here } = await project(t);
  const results = await Promise.all([1, 2, 3].map(() => tfx.ensureInstalled(here)));
  const [first] = results;
  assert.equal(results.filter(({ downloaded }) => downloaded).length, 1);
  assert.equal(mirror.downloads().length, 1);
  assert.equal((await box.run(first.path, ['plan'])).stdout, 'tofu 1.6.2 plan\n');
  assert.ok(existsSync(join(dirname(first.path), 'last-used')));
  assert.equal((await tfx.ensureInstalled(here)).downloaded, false);
});

test('notices and warnings go to the caller, and nothing is printed', async (t) => {
  const { box } = await project(t);
  const script = `const { ensureInstalled } = await import('tfx-version-manager');
    const notices = [];
    const { warnings } = await ensureInstalled({ cwd: process.argv[1], onNotice: (text) => notices.push(text) });
    await ensureInstalled({ cwd: process.argv[1], tool: 'terraform' });
    console.log(notices.length > 0, warnings.length);`;
  const options = { cwd: checkout, env: { TFX_VERIFY: 'checksum' } };
  const result = await box.run(process.execPath, ['--input-type=module', '-e', script, box.project], options);
  assert.deepEqual([result.stdout, result.stderr], ['true 1\n', '']);
});

test('checkPolicy judges the resolved version, or a named one', async (t) => {
  const { box, here } = await project(t, POLICY);
  assert.deepEqual(await tfx.checkPolicy(here), { ok: true, tool: 'tofu', version: '1.6.2', findings: [] });
  const { ok, findings } = await tfx.checkPolicy({ ...here, spec: '1.6.1' });
  assert.deepEqual([ok, findings.map(({ file }) => file)], [false, [box.path('.tfx.json')]]);
});

test('migrateLock rewrites the lock file alone', async (t) => {
  const box = await migrationSandbox(t);
  const options = { cwd: box.project, env: box.env, engine: 'tofu' };
  const preview = await tfx.migrateLock({ ...options, dryRun: true });
  assert.deepEqual([preview.text, box.read(LOCK)], [box.lockOf('tofu'), box.lockOf('terraform')]);
  assert.deepEqual(JSON.parse(JSON.stringify(preview)), await tfx.migrateLock(options));
  assert.equal(box.read(LOCK), box.lockOf('tofu'));
  assert.ok(!existsSync(box.path('.opentofu-version')));
  assert.equal((await tfx.migrateLock(options)).changed, false);
});

test('failures are TfxErrors with codes', async (t) => {
  const { box, here } = await project(t);
  for (const [code, call] of Object.entries({
    'unknown-tool': () => tfx.resolve({ ...here, tool: 'tofo' }),
    'invalid-spec': () => tfx.ensureInstalled({ ...here, spec: '../x' }),
    'invalid-option': () => tfx.resolve({ ...here, spec: 1.6 }),
    'no-version-fits': () => tfx.checkPolicy({ ...here, spec: '9' }),
    'file-system': () => tfx.resolve({ ...here, cwd: box.path('missing') }),
    'unknown-engine': () => tfx.migrateLock(here),
  })) {
    await assert.rejects(call, (error) => error instanceof tfx.TfxError && error.code === code, code);
  }
});

test('the example runs the engine, unless the policy objects', async (t) => {
  const { box } = await project(t, POLICY);
  const embed = () => box.run(process.execPath, [join(checkout, 'examples/embed.js'), '.', 'plan']);
  assert.equal(succeeded(await embed()).stdout, 'tofu 1.6.2 plan\n');
  box.write({ '.opentofu-version': '1.6.1' });
  assert.equal(failed(await embed(), /1\.6\.2/).stdout, '');
});
