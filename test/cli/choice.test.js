import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startMirror } from '../support/mirror.js';
import { project, requires, shimmedProject } from '../support/projects.js';
import { failed, sandbox, succeeded } from '../support/sandbox.js';

const TOFU = { '.tfx.json': '{"engine": "tofu"}' };
const calls = (source) => `module "m" {\n  source = "${source}"\n}\n`;
const indexRequests = (mirror) => mirror.requests.filter((path) => /(index|api)\.json$/.test(path)).length;

/** Runs the shim until a call starts no Node, which is how a memo shows. */
async function memoised(box, options) {
  for (let tries = 0; tries < 5; tries++) {
    const before = box.nodeStarts();
    const { stdout } = succeeded(await box.shim('terraform', ['plan'], options));
    if (box.nodeStarts() === before) return stdout;
  }
  assert.fail('every call started Node');
}

test('OpenTofu prefers a release that meets a constraint which 1.12 would ignore', async (t) => {
  const files = {
    ...TOFU,
    'main.tf': requires('~> 1.9.0'),
    'ranged/main.tf': requires('< 1.8'),
    'ranged/.opentofu-version': 'latest',
    'for-terraform/main.tf': requires('~> 1.5.0'),
    'unreleased/main.tf': requires('= 1.9.8'),
    'hidden/main.tf': requires('~> 1.6.0'),
    'hidden/main.tofu': requires('>= 1.9'),
  };
  const box = await shimmedProject(t, { files, installed: ['tofu 1.12.0'] });
  const expected = { '.': '1.9.1', ranged: '1.7.0', 'for-terraform': '1.12.0', hidden: '1.12.0' };
  for (const [cwd, version] of Object.entries(expected))
    assert.equal(await box.which('terraform', { cwd }), `tofu ${version}`, cwd);
  assert.equal(await memoised(box, { cwd: 'unreleased' }), 'tofu 1.12.0 plan\n');
  assert.equal(
    await box.which('terraform', { env: { TFX_MIRROR: `file://${box.root}/gone` } }),
    'tofu 1.12.0',
  );
  assert.deepEqual((await box.json(['list-remote', 'tofu', '--allowed'])).versions, ['1.12.0', '1.9.1']);
});

test('a cached index is fetched again, once, before nothing fits', async (t) => {
  const mirror = await startMirror(t, { terraform: ['1.5.7', '1.9.8'] });
  const box = sandbox(t, { env: mirror.env, files: { 'main.tf': requires('>= 1.9') } });
  succeeded(await box.tfx(['setup']));
  succeeded(await box.tfx(['list-remote', 'terraform']));
  const forget = () =>
    box.run('sh', ['-c', `sed -i.old 's/"1.9.8"/"1.5.7"/' "$TFX_HOME"/cache/indexes/*.json`]);

  await forget();
  assert.equal((await box.json(['which'])).version, '1.9.8');
  await forget();
  assert.equal(succeeded(await box.shim('terraform', ['plan'])).stdout, 'terraform 1.9.8 plan\n');
  assert.equal(indexRequests(mirror), 3);

  box.write({ 'main.tf': requires('>= 2') });
  failed(await box.shim('terraform', ['plan']), /No Terraform release fits/);
  assert.equal(indexRequests(mirror), 4);
  box.write({ 'main.tf': requires('>= 2, < 1') });
  failed(await box.tfx(['which']), /No Terraform release fits/);
  assert.equal(indexRequests(mirror), 4, 'no release could meet these');
});

test('a typed latest, or any range under FORCE_REMOTE, asks the index', async (t) => {
  const mirror = await startMirror(t, { terraform: ['1.5.7', '1.9.8'] });
  const box = sandbox(t, { env: mirror.env, files: { '.terraform-version': 'latest' } });
  box.preinstall('terraform', '1.5.7');
  const exec = async (spec, env) =>
    succeeded(await box.tfx(['exec', `terraform${spec}`, '--', 'plan'], { env })).stdout.split(' ')[1];
  assert.equal(await exec('@>= 1'), '1.5.7');
  assert.equal(await exec(''), '1.5.7');
  assert.equal(await exec('@latest', { TFX_OFFLINE: '1' }), '1.5.7');
  const which = async (env) => (await box.json(['which'], { env })).version;
  assert.equal(await which({ TENV_FORCE_REMOTE: 'false' }), '1.5.7');
  assert.equal(await which({ TENV_FORCE_REMOTE: 'true' }), '1.9.8');
  assert.equal(await which({ TFENV_FORCE_REMOTE: '1' }), '1.9.8');
  assert.equal(await exec('@latest'), '1.9.8');
});

test('min-required is memoised where only the index can tell which release is the oldest', async (t) => {
  const files = { '.terraform-version': 'min-required', 'main.tf': requires('> 1.5.7') };
  const box = await shimmedProject(t, { files, installed: ['terraform 1.6.6'] });
  assert.equal(await memoised(box), 'terraform 1.6.6 plan\n');
});

test('a child module gets what min-required means in the root that calls it', async (t) => {
  const box = project(t, {
    files: {
      '.terraform-version': 'min-required',
      'main.tf': requires('>= 1.9.8') + calls('./parts/m'),
      'parts/m/main.tf': requires('>= 0.12'),
      'envs/prod/main.tf': requires('>= 1.6') + calls('../../modules/n'),
      'modules/n/main.tf': '',
      'modules/uncalled/main.tf': requires('>= 1.5'),
    },
  });
  const expected = { 'parts/m': '1.9.8', 'modules/n': '1.6.6', 'modules/uncalled': '1.5.0' };
  for (const [cwd, version] of Object.entries(expected))
    assert.equal(await box.which('terraform', { cwd }), `terraform ${version}`, cwd);
});

test('so it does when a variable or the default says min-required, but not when that is typed', async (t) => {
  const files = { 'main.tf': requires('>= 1.9.8') + calls('./m'), 'm/main.tf': requires('>= 1.5') };
  const box = project(t, { files });
  for (const variable of ['TFENV_TERRAFORM_VERSION', 'TFX_TERRAFORM_DEFAULT']) {
    const env = { [variable]: 'min-required' };
    assert.equal(await box.which('terraform', { cwd: 'm', env }), 'terraform 1.9.8', variable);
  }
  box.preinstall('terraform', '1.5.0');
  assert.equal((await box.json(['install', 'min-required'], { cwd: 'm' })).version, '1.5.0');
});

test("Terragrunt's dated tags can be pinned, and no range takes one", async (t) => {
  const installed = ['terragrunt alpha-2025031901', 'terragrunt alpha2025022701'];
  const box = project(t, { installed });
  for (const name of installed) {
    box.write({ '.terragrunt-version': name.split(' ')[1] });
    assert.equal(await box.which('terragrunt'), name);
  }
  for (const range of ['latest-pre', 'min:.*', '< 2']) {
    box.write({ '.terragrunt-version': range });
    assert.doesNotMatch(await box.which('terragrunt'), /alpha/);
  }
});

test('offline, a constraint that a release could meet gets the error about being offline', async (t) => {
  const files = { 'terragrunt.hcl': 'terragrunt_version_constraint = "= 0.23.40"\n' };
  const box = sandbox(t, { files, env: { TFX_OFFLINE: '1', TFX_MIRROR: 'http://127.0.0.1:9' } });
  failed(await box.tfx(['which', 'terragrunt']), /offline/);
});

test('which --explain names stated versions, and a variable that overrules every unit', async (t) => {
  const files = { '.git/HEAD': '', 'terragrunt.hcl': '', Dockerfile: 'FROM hashicorp/terraform:1.5.7\n' };
  const box = project(t, { files, installed: ['terraform 1.9.8'] });
  const { stdout } = succeeded(await box.tfx(['which', '--explain']));
  assert.match(stdout, /runs Terraform 1\.9\.8[^]*Dockerfile:1 +states 1\.5\.7/);
  for (const name of ['TG_TF_PATH', 'TERRAGRUNT_TFPATH']) {
    const result = await box.tfx(['which', 'terragrunt', '--explain'], { env: { [name]: '/opt/other' } });
    assert.match(result.stdout, new RegExp(`${name} .*/opt/other`));
  }
});
