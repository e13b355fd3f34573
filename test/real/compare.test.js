// `--compare` with the real engines.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { needs, realProgram } from '../support/optional.js';
import { project } from '../support/projects.js';
import { failed, succeeded } from '../support/sandbox.js';
import { snapshot } from '../support/snapshot.js';

const VERSIONS = [
  ['terraform', '1.5.7'],
  ['terraform', '1.9.8'],
  ['tofu', '1.9.1'],
];
const programs = needs(...VERSIONS.map((each) => realProgram(...each)));

const resource = (name, input) => `resource "terraform_data" "${name}" {\n  input = ${input}\n}\n`;

function pinned(t, files) {
  const box = project(t, { files: { '.terraform-version': '1.5.7\n', ...files } });
  for (const [tool, version] of VERSIONS)
    box.preinstall(tool, version, `#!/bin/sh\nexec '${realProgram(tool, version)}' "$@"\n`);
  box.terraform = async (args, options) =>
    succeeded(await box.tfx(['exec', 'terraform', '--', ...args], options));
  box.leftovers = () => readdirSync(join(box.tfxHome, 'cache/verify'));
  return box;
}

/** A backend that keeps one state, and lists what it was asked to do. */
async function startBackend(t) {
  const backend = { methods: [], state: undefined };
  const server = createServer(async (request, response) => {
    backend.methods.push(request.method);
    const body = Buffer.concat(await request.toArray());
    if (request.method === 'POST') backend.state = body;
    response.writeHead(request.method === 'GET' && !backend.state ? 404 : 200);
    response.end(request.method === 'GET' ? backend.state : undefined);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.after(() => server.close());
  return Object.assign(backend, { url: `http://127.0.0.1:${server.address().port}/state` });
}

test('equal plans let the move go ahead, and the backend is only read', programs, async (t) => {
  const backend = await startBackend(t);
  const box = pinned(t, {
    'main.tf': `terraform {\n  backend "http" {}\n}\nvariable "a" {}\nvariable "b" {}\n${resource('x', '[var.a, var.b]')}output "o" {\n  value = terraform_data.x.output\n}\n`,
    'b.tfvars': 'b = "two"\n',
  });
  const settings = ['address', 'lock_address', 'unlock_address'].map(
    (name) => `-backend-config=${name}=${backend.url}`,
  );
  await box.terraform(['init', ...settings]);
  await box.terraform(['apply', '-auto-approve', '-var=a=1', '-var=b=2']);
  backend.methods.length = 0;

  const lacking = failed(await box.tfx(['upgrade', 'terraform', '1.9.8', '--compare']), /./);
  assert.match(lacking.stderr + lacking.stdout, /No value for required variable[^]*TF_VAR_/);
  assert.equal(box.read('.terraform-version'), '1.5.7\n');

  const env = { TF_VAR_a: 'one', TF_CLI_ARGS_plan: '-var-file=b.tfvars -detailed-exitcode -lock=true' };
  const data = snapshot(box.path('.terraform'));
  succeeded(await box.tfx(['upgrade', 'terraform', '1.9.8', '--compare'], { env }));
  assert.equal(box.read('.terraform-version'), '1.9.8\n');
  const fromVariable = { ...env, TF_DATA_DIR: 'unused', TF_CLI_ARGS_init: settings.join(' ') };
  succeeded(await box.tfx(['migrate', 'tofu', '1.9.1', '--compare', '--dry-run'], { env: fromVariable }));

  assert.deepEqual([...new Set(backend.methods)], ['GET']);
  assert.deepEqual(snapshot(box.path('.terraform')), data);
  assert.deepEqual(box.leftovers(), []);
});

test(
  'a .tofu file that hides a .tf file is caught, in the selected workspace, and no value is shown',
  programs,
  async (t) => {
    const output = (value) => `output "o" {\n  value = { "${value}" = 1 }\n}\n`;
    const box = pinned(t, {
      'main.tf': resource('same', '"kept"'),
      'x.tf': resource('changed', '"secret-1"') + resource('lost', '1') + output('secret-2'),
    });
    await box.terraform(['workspace', 'new', 'prod']);
    await box.terraform(['apply', '-auto-approve']);
    box.write({ 'x.tofu': resource('changed', '"secret-3"') + output('secret-4') });
    const before = snapshot(box.project);

    const result = await box.tfx(['migrate', 'tofu', '1.9.1', '--compare']);
    const text = failed(result, /./).stderr + result.stdout;
    assert.match(text, /terraform_data\.changed: no change becomes update \(input, output\)/);
    assert.match(text, /terraform_data\.lost: no change becomes delete\n/);
    assert.match(text, /output\.o: no change becomes update\n/);
    assert.doesNotMatch(text, /secret|terraform_data\.same/);
    assert.deepEqual(snapshot(box.project), before);
    assert.deepEqual(box.leftovers(), []);
  },
);

test(
  'an object that only the new engine would move to another address is a difference',
  programs,
  async (t) => {
    const box = pinned(t, { 'x.tf': resource('a', '1') });
    await box.terraform(['apply', '-auto-approve']);
    const moved = `${resource('b', '1')}moved {\n  from = terraform_data.a\n  to = terraform_data.b\n}\n`;
    const compare = () => box.tfx(['migrate', 'tofu', '1.9.1', '--compare', '--dry-run']);
    box.write({ 'x.tofu': moved });
    failed(await compare(), /terraform_data\.b: no change becomes move from terraform_data\.a\n/);
    box.write({ 'x.tf': moved });
    succeeded(await compare());
  },
);

test('what cannot be planned without a risk of writing is refused', programs, async (t) => {
  const box = pinned(t, { 'main.tf': resource('x', '1'), 'unit/terragrunt.hcl': '', 'unit/main.tf': '' });
  const codes = async (options) => {
    const { stdout } = await box.tfx(['migrate', 'tofu', '1.9.1', '--compare', '--json'], options);
    return JSON.parse(stdout).roots[0].findings.map(({ code }) => code);
  };
  assert.ok((await codes({ env: { TF_CLI_ARGS_init: '-force-copy' } })).includes('compare-failed'));
  assert.ok((await codes({ cwd: 'unit' })).includes('compare-failed'));
});

test(
  'a local state above the project is used, and a .tofu file that names another is caught',
  programs,
  async (t) => {
    const backend = (path) => `terraform {\n  backend "local" {\n    path = "${path}"\n  }\n}\n`;
    const box = pinned(t, { 'main.tf': resource('x', '1'), 'backend.tf': backend('../states/one') });
    await box.terraform(['init']);
    await box.terraform(['apply', '-auto-approve']);
    box.write({ 'backend.tofu': backend('../states/two') });
    const before = snapshot(box.path('../states'));
    failed(
      await box.tfx(['migrate', 'tofu', '1.9.1', '--compare']),
      /terraform_data\.x: no change becomes create/,
    );
    assert.deepEqual(snapshot(box.path('../states')), before);
  },
);

test('a local state under a name of its own is the one that is planned against', programs, async (t) => {
  const backend = 'terraform {\n  backend "local" {\n    path = "terraform.tfstate.prod"\n  }\n}\n';
  const box = pinned(t, { 'main.tf': backend, 'x.tf': resource('lost', '1') });
  await box.terraform(['init']);
  await box.terraform(['apply', '-auto-approve']);
  box.write({ 'x.tofu': '' });
  const result = await box.tfx(['migrate', 'tofu', '1.9.1', '--compare', '--dry-run']);
  failed(result, /terraform_data\.lost: no change becomes delete\n/);
});
