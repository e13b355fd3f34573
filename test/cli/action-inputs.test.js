// The inputs of action.yml, given to the command that its steps run. test/real/action.test.js runs the steps.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ciMachine, githubJob } from '../support/ci-runner.js';
import { failed, succeeded, TFX, writeFiles } from '../support/sandbox.js';

function act(job, inputs, ...flags) {
  const env = Object.entries(inputs).map(([name, value]) => [
    `INPUT_${name.toUpperCase().replace('-', '_')}`,
    value,
  ]);
  return job.step(TFX[0], [...TFX.slice(1), 'github-action', ...flags], { env: Object.fromEntries(env) });
}

test("versions mean what they mean to the official actions, and to tfx in tfx's own input", async (t) => {
  const { box } = await ciMachine(t, {
    'tofu/.opentofu-version': '1.9.1',
    'unit/terragrunt.hcl': 'terraform_binary = "tofu"\n',
    'v.txt': '\uFEFF1.6.2\r\n',
  });
  const official = {
    ...{ '1.6.x': '1.6.6', '^1.6': '1.9.8', '~1.6.0': '1.6.6', '<1.9.0': '1.8.5', latest: '1.9.8' },
    ...{ 'v1.6.0': '1.6.0', 1.6: '1.6.6', '>=1.5.0 <1.6.0': '1.5.7', '1.5.x || 1.6.x': '1.6.6' },
    ...{ '~> 1.8': '1.8.5', '>= 1.6, < 1.8': '1.6.6' },
  };
  for (const [inputs, expected] of [
    ...Object.entries(official).map(([text, version]) => [
      { terraform_version: text },
      `terraform-${version}`,
    ]),
    [{ version: '~> 1.8' }, 'terraform-1.9.8'],
    [{ engine: 'opentofu', version: '~1.6.0' }, 'tofu-1.6.2'],
    [{ version: '1.6', 'working-directory': 'tofu' }, 'tofu-1.6.2'],
    [{ version: '1.6', 'working-directory': 'unit' }, 'tofu-1.6.2'],
    [{ tofu_version: '1.9.1', tofu_version_file: 'v.txt' }, 'tofu-1.6.2'],
    [{ tofu_version: '1.9.1', tofu_version_file: 'absent' }, 'tofu-1.9.1'],
  ]) {
    const { outputs } = succeeded(await act(githubJob(box), { cache: 'true', ...inputs }, '--cache-key'));
    assert.ok(outputs['cache-key'].endsWith(expected), `${JSON.stringify(inputs)}: ${outputs['cache-key']}`);
  }
});

test('in place of both official actions, in either order, each engine keeps its name', async (t) => {
  const { box } = await ciMachine(t);
  const steps = [
    ['terraform', '1.5.7'],
    ['tofu', '1.6.2'],
  ];
  for (const order of [steps, steps.toReversed()]) {
    const job = githubJob(box);
    for (const [engine, version] of order) {
      const { outputs } = succeeded(await act(job, { [`${engine}_version`]: version }));
      assert.deepEqual([outputs.engine, outputs.version], [engine, version]);
    }
    assert.equal((await job.sh('terraform; tofu')).stdout, 'terraform 1.5.7\ntofu 1.6.2\n');
  }
});

test('a wrong input is an error, not the latest version', async (t) => {
  const { box } = await ciMachine(t, {}, {});
  for (const [inputs, message] of [
    [{ terraform_version: 'newest' }, /not a version/],
    [{ terraform_version: '1.6', version: '1.5' }, /Both version and terraform_version/],
    [{ strict: 'yes please' }, /strict must be true or false/],
    [{ 'working-directory': 'absent' }, /no such file/],
    [{ cli_config_credentials_token: 'a\nB=c' }, /one word/],
    [{ cli_config_credentials_token: 'a', cli_config_credentials_hostname: 'https://x' }, /not a host name/],
  ]) {
    const result = failed(await act(githubJob(box), inputs), message);
    assert.match(result.stdout, /^::error /m);
    assert.deepEqual(result.variables, {});
  }
});

test('a token reaches later steps without a change to the CLI configuration, or a trace in the log', async (t) => {
  const { box } = await ciMachine(t);
  const existing = 'plugin_cache_dir = "/cache"';
  writeFiles(box.home, { '.terraformrc': existing });
  const inputs = {
    cli_config_credentials_token: 's3cret',
    cli_config_credentials_hostname: 'my-tfe.example',
  };

  const recent = succeeded(await act(githubJob(box), inputs));
  assert.equal(recent.variables.TF_TOKEN_my__tfe_example, 's3cret');
  assert.equal(recent.variables.TF_CLI_CONFIG_FILE, undefined);

  const old = succeeded(await act(githubJob(box), { ...inputs, terraform_version: '1.1.9' }));
  const copy = old.variables.TF_CLI_CONFIG_FILE;
  assert.equal(
    readFileSync(copy, 'utf8'),
    `${existing}\ncredentials "my-tfe.example" {\n  token = "s3cret"\n}\n`,
  );
  assert.equal(statSync(copy).mode & 0o077, 0);
  assert.equal(readFileSync(join(box.home, '.terraformrc'), 'utf8'), existing);
  for (const { stdout, stderr, summary } of [recent, old])
    assert.doesNotMatch(stdout + stderr + summary, /s3cret/);
});

test('checksums are held against the zip archive, even after a tar.gz was installed', async (t) => {
  const { box, mirror } = await ciMachine(t);
  const zip = mirror.release('tofu', '1.9.1').archives.filter((name) => name.endsWith('.zip'));
  const sums = zip.map((name) =>
    createHash('sha256')
      .update(readFileSync(mirror.path(name)))
      .digest('hex'),
  );
  succeeded(await act(githubJob(box), { engine: 'tofu' }));
  succeeded(await act(githubJob(box), { engine: 'tofu', checksums: sums.join('\n') }));
  failed(
    await act(githubJob(box), { engine: 'tofu', checksums: '0'.repeat(64) }),
    /none of the listed checksums/,
  );
});

test('provider_acceptance_tests points the test framework at the engine', async (t) => {
  const { box } = await ciMachine(t);
  const inputs = { tofu_version: 'latest', provider_acceptance_tests: 'true' };
  const { variables, outputs } = succeeded(await act(githubJob(box), inputs));
  assert.equal(variables.TF_ACC, '1');
  assert.equal(variables.TF_ACC_TERRAFORM_PATH, outputs.path);
  assert.equal(variables.TF_ACC_PROVIDER_HOST, 'registry.opentofu.org');
});

test('version alone changes the engine of no directory', async (t) => {
  const { box } = await ciMachine(t, {
    ...{ 'a/main.tf': '', 'a/.opentofu-version': '1.9.1' },
    ...{ 'b/main.tf': '', 'b/.terraform-version': '1.5.7' },
  });
  const job = githubJob(box);
  succeeded(await act(job, { version: '1.6', 'working-directory': 'a' }));
  assert.equal((await job.sh('cd a; terraform; cd ../b; terraform')).stdout, 'tofu 1.6.2\nterraform 1.5.7\n');

  failed(await act(githubJob(box), { version: '1.6', recursive: 'true' }), /both engines/);
  box.write({ 'b/.tfx.json': '{ "engine": "tofu" }' });
  const { outputs } = succeeded(await act(githubJob(box), { version: '1.6', recursive: 'true' }));
  assert.deepEqual([outputs.engine, outputs.version], ['tofu', '1.6.2']);
});

test('a step that came from setup-opentofu without a version gets OpenTofu', async (t) => {
  const { box } = await ciMachine(t);
  for (const inputs of [{ tofu_wrapper: 'false' }, { tofu_version_file: 'absent' }])
    assert.equal(succeeded(await act(githubJob(box), inputs)).outputs.engine, 'tofu');
});
