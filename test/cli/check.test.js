import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { relative } from 'node:path';
import { describe, test } from 'node:test';
import { startMirror } from '../support/mirror.js';
import { lockFile, project, requires } from '../support/projects.js';
import { failed, sandbox, succeeded } from '../support/sandbox.js';

const PROVIDER =
  'terraform {\n  required_providers {\n    null = { source = "hashicorp/null", version = ">= 3" }\n  }\n}\n';

const FINDINGS = {
  'warning policy-max .tfx.json:1': [
    { '.tfx.json': '{"policy":{"terraform":{"max":"1.5"}}}' },
    /above the maximum/,
  ],
  'error invalid-policy .tfx.json:1': [
    { '.tfx.json': '{"policy":{"tofu":{"max":"soon"}}}' },
    /must be a version/,
  ],
  'error pin-refused .terraform-version:1': [
    { '.terraform-version': '1.5.7', 'v.tf': requires('>= 1.6') },
    /at v\.tf:2/,
  ],
  'error invalid-spec .terraform-version:1': [{ '.terraform-version': 'newest' }, /not a version/],
  'warning pins-disagree .tool-versions:2': [
    { '.terraform-version': '1.5.7', '.tool-versions': '\nterraform 1.9.8' },
    /\.terraform-version:1 pins "1\.5\.7"/,
  ],
  'error no-version-fits v.tf:2': [{ 'v.tf': requires('> 1.9, < 1.6') }, /nearest releases/],
  'warning pin-floating .terraform-version:1': [
    { '.terraform-version': 'latest' },
    /today it means Terraform 1\.10\.5 on a fresh machine, and 1\.9\.8 on this one/,
  ],
  'warning pin-empty .opentofu-version:1': [{ '.opentofu-version': '\n' }, /pins nothing/],
  'warning provider-unbounded v.tf:3': [{ 'v.tf': PROVIDER }, /null/],
  'warning lock-other-engine .terraform.lock.hcl:1': [
    { '.terraform.lock.hcl': lockFile('tofu'), '.terraform-version': '1.9.8' },
    /tfx migrate terraform/,
  ],
};

describe('check finds', { concurrency: 2 }, () => {
  for (const [expected, [files, message]] of Object.entries(FINDINGS)) {
    test(expected, async (t) => {
      const box = project(t, { files, installed: ['terraform 1.9.8'] });
      const result = await box.tfx(['check', '--json']);
      const { ok, findings } = JSON.parse(result.stdout);
      const shown = findings.map(
        ({ severity, code, file, line }) => `${severity} ${code} ${relative(box.project, file)}:${line}`,
      );
      assert.deepEqual(shown, [expected]);
      assert.match(findings[0].message, message);
      assert.deepEqual([ok, result.status], expected.startsWith('error') ? [false, 1] : [true, 0]);
      assert.equal((await box.tfx(['check', '--strict'])).status, 1);
    });
  }
});

test('a sound project passes even --strict', async (t) => {
  const pins = {
    '../project/.terraform-version': '1.9.8',
    'a/.terraform-version': '1.5.7',
    'a/mise.toml': '[tools]\nterraform = "1.5"',
  };
  const box = project(t, {
    files: { ...pins, 'a/v.tf': PROVIDER, 'a/.terraform.lock.hcl': lockFile('terraform') },
  });
  assert.equal(succeeded(await box.tfx(['check', '--strict', '-C', 'a'])).stdout, 'No findings.\n');
});

const MONOREPO = {
  '.git/info/exclude': 'scratch/\n',
  '.gitignore': 'build/\n/live/old*\n!/live/old-but-kept\n',
  'live/.gitignore': '\uFEFFtmp\r\n',
  'live/app/main.tf': 'module "m" { source = "../../modules/shared" }\n',
  'live/data/main.tofu': '',
  'live/data/.opentofu-version': '1.6.2',
  'live/old-but-kept/main.tf': 'module "m" { source = "../../modules/shared" }\n',
  'live/unit/terragrunt.hcl': '',
  'modules/shared/main.tf': requires('< 1.6'),
  ...Object.fromEntries(
    [
      'build/x',
      'live/old',
      'live/tmp',
      'scratch',
      'live/app/.terraform/modules/m',
      'live/unit/.terragrunt-cache/x',
    ].map((directory) => [`${directory}/main.tf`, '']),
  ),
};

test('-r finds the roots, and skips called modules, downloads and what git ignores', async (t) => {
  const box = project(t, { files: MONOREPO });
  symlinkSync('..', box.path('live/loop'));
  const table = `ROOT               ENGINE     VERSION  FINDINGS
live/app           terraform  1.5.7    -
live/data          tofu       1.6.2    -
live/old-but-kept  terraform  1.5.7    -
live/unit          terraform  1.10.5   -
`;
  const firstColumns = (text) =>
    text
      .split('\n\n')[0]
      .trim()
      .split('\n')
      .map((row) => row.split(/ +/, 3));
  assert.deepEqual(firstColumns(succeeded(await box.tfx(['which', '-r'])).stdout), firstColumns(table));
  assert.equal(succeeded(await box.tfx(['check', '-r'])).stdout, `${table}\nNo findings.\n`);
  assert.equal((await box.json(['which', '-r', '-C', 'live'])).roots.length, 4);
  assert.equal((await box.json(['which', '-r', '-C', 'build'])).roots.length, 1);
  failed(await project(t).tfx(['check', '-r']), /No root module/);
});

test('install -r downloads each version once, and one bad root does not stop the rest', async (t) => {
  const mirror = await startMirror(t, {
    terraform: ['1.5.7', '1.9.8'],
    tofu: ['1.6.2'],
    terragrunt: ['1.0.6'],
  });
  const box = sandbox(t, {
    env: mirror.env,
    files: { ...MONOREPO, 'a-bad/main.tf': '', 'a-bad/.terraform-version': '1.2.3' },
  });
  const { stdout } = failed(await box.tfx(['install', '-r']), /1\.2\.3/);
  assert.match(stdout, /^a-bad +terraform +1\.2\.3 +[a-z]/m);
  const versions = (await box.json(['list'])).installed.map(({ version }) => version);
  assert.deepEqual(versions, ['1.9.8', '1.5.7', '1.6.2', '1.0.6']);
  assert.equal(mirror.downloads().filter((path) => !path.includes('1.2.3')).length, 4);
});

test("an entry left under the other engine's host is found, unless a source names that host", async (t) => {
  const stray = 'provider "registry.terraform.io/acme/thing" {\n  version = "1.0.0"\n}\n';
  const box = project(t, {
    files: { '.opentofu-version': '1.9.1', '.terraform.lock.hcl': lockFile('tofu') + stray },
  });
  for (const [source, codes] of [
    ['registry.terraform.io/acme/thing', []],
    ['acme/thing', ['lock-other-engine']],
  ]) {
    box.write({
      'v.tf': `terraform {\n  required_providers {\n    thing = { source = "${source}", version = "1.0.0" }\n  }\n}\n`,
    });
    assert.deepEqual(
      (await box.json(['check'])).findings.map(({ code }) => code),
      codes,
    );
  }
});

test('constraints that contradict each other are found with no index', async (t) => {
  const box = sandbox(t, { files: { 'a.tf': requires('> 1.9'), 'b.tf': requires('< 1.6') } });
  const codes = async () =>
    JSON.parse((await box.tfx(['check', '--json'])).stdout).findings.map(({ code }) => code);
  assert.deepEqual(await codes(), ['no-version-fits']);
  box.write({ 'b.tf': '' });
  assert.notDeepEqual(await codes(), ['no-version-fits']);
});
