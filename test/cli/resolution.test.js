import assert from 'node:assert/strict';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { lockFile, project, requires } from '../support/projects.js';
import { failed, standIn, succeeded } from '../support/sandbox.js';

const CONFIG = '../../tfx/config.json';
const TOFU_PIN = { '.opentofu-version': '1.6.2' };
const BOTH_PINS = { ...TOFU_PIN, '.terraform-version': '1.5.7' };
const under = (directory, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${directory}/${name}`, text]));
const terraformLock = { '.terraform.lock.hcl': lockFile('terraform') };

/** Each case is `name: [expected, { files, installed, env, cwd, shim, warns }]`. */
function cases(title, table) {
  describe(title, { concurrency: 2 }, () => {
    for (const [name, [expected, { cwd, shim = 'terraform', warns = [], ...options }]] of Object.entries(
      table,
    )) {
      test(name, async (t) => {
        const box = project(t, options);
        mkdirSync(box.path(cwd ?? '.'), { recursive: true });
        const { tool, version, warnings } = await box.json(['which', shim], { cwd });
        assert.deepEqual([`${tool} ${version}`, warnings.map(({ code }) => code)], [expected, warns]);
      });
    }
  });
}

cases('the engine', {
  'is Terraform unless someone asks': [
    'terraform 1.10.5',
    { installed: ['tofu 1.6.2'], env: { TFX_TOFU_VERSION: '1.6.2' } },
  ],
  'follows TFX_ENGINE before all else': [
    'terraform 1.10.5',
    { files: TOFU_PIN, env: { TFX_ENGINE: 'terraform' } },
  ],
  'follows the nearest lone pin': [
    'tofu 1.6.2',
    { files: { '.terraform-version': '1.5.7', ...under('a', TOFU_PIN) }, cwd: 'a/b' },
  ],
  'looks past a directory that pins both': [
    'tofu 1.6.2',
    { files: { '.tfx.json': '{"engine":"opentofu"}', ...under('a', BOTH_PINS) }, cwd: 'a' },
  ],
  'follows .tfx.json before a pin beside it': [
    'terraform 1.10.5',
    { files: { ...TOFU_PIN, '.tfx.json': '{"engine":"terraform"}' } },
  ],
  "follows the user's config last": ['tofu 1.12.0', { files: { [CONFIG]: '{"engine":"tofu"}' } }],
  'is not switched by a pin in the home directory': ['terraform 1.10.5', { files: under('..', TOFU_PIN) }],
  'is switched by one where home is the working directory': [
    'tofu 1.6.2',
    { files: under('..', TOFU_PIN), cwd: '..' },
  ],
  'or the top of a repository': ['tofu 1.6.2', { files: under('..', { ...TOFU_PIN, '.git/HEAD': '' }) }],
  'stays for a Terraform lock below a switch': [
    'terraform 1.10.5',
    { files: { ...TOFU_PIN, ...under('a', terraformLock) }, cwd: 'a', warns: ['not-migrated'] },
  ],
  "stays for a Terraform lock despite the user's config": [
    'terraform 1.10.5',
    { files: { [CONFIG]: '{"engine":"tofu"}', ...terraformLock }, warns: ['not-migrated'] },
  ],
  'is switched by a pin beside that lock': ['tofu 1.6.2', { files: { ...TOFU_PIN, ...terraformLock } }],
  'is never Terraform behind tofu': [
    'tofu 1.12.0',
    { files: { '.terraform-version': '1.5.7' }, shim: 'tofu', env: { TFX_ENGINE: 'terraform' } },
  ],
  'behind tf follows the lock file': [
    'tofu 1.12.0',
    { files: { '.terraform.lock.hcl': lockFile('tofu') }, shim: 'tf' },
  ],
  'behind tf follows .tofu files': ['tofu 1.12.0', { files: { 'main.tofu': '' }, shim: 'tf' }],
  'behind terraform follows neither': [
    'terraform 1.10.5',
    { files: { 'main.tofu': '', '.terraform.lock.hcl': lockFile('tofu') } },
  ],
  'survives a slip elsewhere in .tfx.json': [
    'tofu 1.12.0',
    { files: { '.tfx.json': '{"policy": {{, "engine": "tofu"}' }, warns: ['invalid-settings'] },
  ],
  ...Object.fromEntries(
    ['.terragrunt-cache/x/y', '.terraform/modules/m'].map((cwd) => [
      `ignores pins and settings in ${cwd}`,
      [
        'terraform 1.5.7',
        { files: { '.terraform-version': '1.5.7', ...under(cwd, { ...TOFU_PIN, '.tfx.json': '{' }) }, cwd },
      ],
    ]),
  ),
});

const pinned = (spec, options = {}) => ({
  ...options,
  files: { '.terraform-version': spec, ...options.files },
});
const module = (constraint) => ({ 'main.tf': requires(constraint) });
const withDefault = (spec) => ({ [CONFIG]: JSON.stringify({ terraform_default: spec }) });

cases('the version', {
  'follows our variable, then tfenv’s': [
    'terraform 1.4.6',
    pinned('1.5.7', { env: { TFX_TERRAFORM_VERSION: '1.4.6', TFENV_TERRAFORM_VERSION: '1.6.6' } }),
  ],
  'follows tfenv’s variable before a pin': [
    'terraform 1.6.6',
    pinned('1.5.7', { env: { TFX_TERRAFORM_VERSION: '', TFENV_TERRAFORM_VERSION: '1.6' } }),
  ],
  'follows tenv’s variable': ['tofu 1.7.0', { shim: 'tofu', env: { TOFUENV_TOFU_VERSION: '1.7.0' } }],
  'of an exact pin stands, though refused': [
    'terraform 1.5.7',
    pinned('1.5.7', { files: module('>= 1.6'), warns: ['pin-refused'] }),
  ],
  'of a range prefers what is installed': [
    'terraform 1.5.0',
    pinned('1.5', { installed: ['terraform 1.5.0', 'terraform 1.9.8'] }),
  ],
  'of a range is narrowed by the module': [
    'terraform 1.6.6',
    pinned('latest', { files: module('< 1.9'), installed: ['terraform 1.9.8'] }),
  ],
  'of a constraint reads it as Terraform does': ['terraform 1.10.5', pinned('~> 1.5')],
  'of a prefix is not fooled by 1.10': ['terraform 0.12.31', pinned('0.x')],
  'of latest-pre may be a prerelease': ['terraform 1.11.0-beta1', pinned('latest-pre')],
  'of a regex is stable if it can be': ['terraform 1.10.5', pinned('latest:^1\\.1')],
  'of a regex is a prerelease if it must be': ['terraform 1.10.0-rc10', pinned('latest:rc')],
  'of min: is the oldest match': ['terraform 1.5.0', pinned('min:^1\\.5')],
  'of min-required is the oldest release, whatever is installed': [
    'terraform 1.5.0',
    pinned('min-required', { files: module('>= 1.5'), installed: ['terraform 1.5.7'] }),
  ],
  'of min-required needs no index once installed': [
    'terraform 1.5.0',
    pinned('min-required', {
      files: module('>= 1.5'),
      installed: ['terraform 1.5.0'],
      env: { TFX_TERRAFORM_MIRROR: 'file:///nowhere' },
    }),
  ],
  'is the default where that fits': [
    'terraform 1.5.0',
    { files: { ...withDefault('1.5.0'), ...module('>= 1.5') }, installed: ['terraform 1.9.8'] },
  ],
  'is not the default where that is refused': [
    'terraform 1.9.8',
    { files: { ...withDefault('1.5.0'), ...module('>= 1.6') }, installed: ['terraform 1.9.8'] },
  ],
  'needs no index to pass over a default range': [
    'terraform 1.9.8',
    {
      files: { ...withDefault('1.5'), ...module('>= 1.9') },
      installed: ['terraform 1.9.8'],
      env: { TFX_TERRAFORM_MIRROR: 'file:///nowhere' },
    },
  ],
  "of min-required needs no index for an engine's first release": [
    'tofu 1.6.0',
    {
      files: { '.opentofu-version': 'min-required', ...module('>= 1.3') },
      installed: ['tofu 1.6.0'],
      env: { TFX_TOFU_MIRROR: 'file:///nowhere' },
    },
  ],
  "heeds a unit's local source": [
    'terraform 1.5.7',
    {
      files: {
        'live/terragrunt.hcl': 'terraform { source = "..//mod" }',
        ...under('mod', module('~> 1.5.0')),
      },
      cwd: 'live',
    },
  ],
  'heeds an include that a variable names': [
    'terraform 1.5.7',
    {
      files: {
        'base.hcl': 'terraform_version_constraint = "< 1.6"',
        'a/terragrunt.hcl': 'include { path = find_in_parent_folders(get_env("ROOT", "root.hcl")) }',
      },
      cwd: 'a',
      env: { ROOT: 'base.hcl' },
    },
  ],
  'warns of an include that may hide a constraint': [
    'terraform 1.10.5',
    {
      files: {
        'base.hcl': 'terraform_version_constraint = "< 1.6"',
        'a/terragrunt.hcl': 'include { path = run_cmd("x") }',
      },
      cwd: 'a',
      warns: ['include-unknown'],
    },
  ],
  'takes a pin in the home directory for a default': [
    'terraform 1.5.0',
    { files: { '../.terraform-version': '1.5.0' } },
  ],
  'and lets the module overrule that too': [
    'terraform 1.10.5',
    { files: { '../.terraform-version': '1.5.0', ...module('>= 1.6') } },
  ],
  'is otherwise the newest stable one installed': [
    'terraform 1.6.6',
    { installed: ['terraform 1.5.7', 'terraform 1.6.6', 'terraform 1.10.0-rc2'] },
  ],
  'heeds the Terragrunt file': [
    'terraform 1.5.7',
    { files: { 'terragrunt.hcl': 'terraform_version_constraint = "< 1.6"', ...module('>= 1.5') } },
  ],
  'of Terragrunt heeds its own constraint': [
    'terragrunt 0.67.16',
    { shim: 'terragrunt', files: { 'terragrunt.hcl': 'terragrunt_version_constraint = "< 1"' } },
  ],
  'may be an OpenTofu that ignores required_version': [
    'tofu 1.12.0',
    { shim: 'tofu', files: module('~> 1.5.0') },
  ],
});

test('when nothing fits, the error lists each constraint and the nearest releases', async (t) => {
  const box = project(t, {
    files: { 'main.tf': `module "m" { source = "./m" }\n${requires('>= 1.7')}`, 'm/v.tf': requires('< 1.9') },
  });
  const { stderr, stdout } = failed(await box.tfx(['which']), /No Terraform release fits/);
  assert.match(
    stderr,
    /main\.tf:3: required_version = ">= 1\.7"\n +m\/v\.tf:2: required_version = "< 1\.9"\n +The nearest releases are 1\.9\.8, 1\.6\.6\./,
  );
  assert.equal(stdout, '');
  assert.match((await box.tfx(['which', '--explain'])).stdout, /release index +none fits/);
});

test('downloaded modules count, and are set aside when nothing else would let init -upgrade run', async (t) => {
  const Modules = [{ Key: 'm', Source: 'registry.terraform.io/acme/m/null', Dir: '.terraform/modules/m' }];
  const call = 'module "m" { source = "acme/m/null" }\n';
  const files = {
    'main.tf': call,
    '.terraform/modules/modules.json': JSON.stringify({ Modules }),
    '.terraform/modules/m/v.tf': requires('< 1.6'),
  };
  const box = project(t, { files });
  assert.equal(await box.which(), 'terraform 1.5.7');
  box.write({ 'main.tf': call + requires('~> 1.9.0') });
  const { version, warnings } = await box.json(['which']);
  assert.deepEqual([version, warnings[0].code], ['1.9.8', 'downloaded-modules-set-aside']);
});

test('an engine that cannot be understood is an error, not a guess', async (t) => {
  failed(
    await project(t, { files: { '.tfx.json': '{\n"engine": "tofo"}' } }).tfx(['which']),
    /\.tfx\.json:2: "engine" must be terraform or tofu/,
  );
  failed(
    await project(t, { files: { '.tfx.json': "{engine: 'tofu'}" } }).tfx(['which']),
    /\.tfx\.json:1: .*invalid JSON/,
  );
  failed(
    await project(t, { env: { TFX_TERRAFORM_VERSION: 'x y' } }).tfx(['which']),
    /TFX_TERRAFORM_VERSION: "x y"/,
  );
});

test('a program on PATH counts as installed, and loses a tie', async (t) => {
  const box = project(t, {
    installed: ['terraform 1.5.7'],
    files: { '../bin/terraform': standIn('terraform', '1.6.6') },
  });
  box.env.PATH += `:${box.home}/bin`;
  const found = await box.json(['which']);
  assert.deepEqual(
    [found.path, found.installed, found.source.kind],
    [`${box.home}/bin/terraform`, true, 'path'],
  );
  assert.equal(await box.which('terraform', { env: { TFX_PATH_BINARIES: 'false' } }), 'terraform 1.5.7');
  box.preinstall('terraform', '1.6.6');
  assert.equal((await box.json(['which'])).source.kind, 'installed');
  box.write({ '.terraform-version': 'system' });
  assert.equal((await box.json(['which'])).path, found.path);
  failed(
    await box.tfx(['which'], { env: { PATH: '/bin' } }),
    /system's Terraform is asked for by \.terraform-version:1, but PATH has none/,
  );
});

test('a terraform that is really tofu counts as OpenTofu', async (t) => {
  const box = project(t, { files: { '../opt/tofu': standIn('tofu', '1.7.0'), '../bin/keep': '' } });
  symlinkSync('../opt/tofu', join(box.home, 'bin/terraform'));
  box.env.PATH += `:${box.home}/bin`;
  assert.deepEqual([await box.which(), await box.which('tofu')], ['terraform 1.10.5', 'tofu 1.7.0']);
});

test("other managers' shims and relative PATH entries are never run", async (t) => {
  const box = project(t);
  const telltale = (comment = '') => `#!/bin/sh\n# ${comment}\n: >'${box.root}/ran'\necho Terraform v1.9.8\n`;
  box.write({
    ...{ 'bin/terraform': telltale(), terraform: telltale(), '../asdf/shims/terraform': telltale() },
    ...{
      '../tfenv/terraform': telltale('tfenv'),
      '../tenv/terraform': telltale(),
      '../tenv/tenv': telltale(),
      '../mise/mise': telltale(),
    },
  });
  symlinkSync('mise', join(box.home, 'mise/terraform'));
  const PATH = [
    'bin',
    '.',
    '',
    ...['asdf/shims', 'tfenv', 'tenv', 'mise'].map((name) => join(box.home, name)),
  ].join(':');
  assert.equal(await box.which('terraform', { env: { PATH } }), 'terraform 1.10.5');
  assert.ok(!existsSync(join(box.root, 'ran')));
});

test('which --explain shows each place consulted, and marks the winners', async (t) => {
  const box = project(t, {
    installed: ['tofu 1.6.0', 'tofu 1.9.1'],
    files: { '.opentofu-version': '~> 1.6', 'a/main.tf': requires('< 1.9') },
  });
  const { stdout } = succeeded(await box.tfx(['which', '--explain'], { cwd: 'a' }));
  assert.equal(
    stdout.replace(box.tfxHome, 'HOME'),
    `terraform runs OpenTofu 1.6.0 (pinned by ../.opentofu-version:1 as "~> 1.6")
HOME/versions/tofu/1.6.0/tofu

engine      TFX_ENGINE              not set
            ./                      no engine, no pin
         >  ../.opentofu-version:1  pins OpenTofu alone
version     TFX_TOFU_VERSION        not set
            TOFUENV_TOFU_VERSION    not set
            ./                      no pin
         >  ../.opentofu-version:1  ~> 1.6
            main.tf:2               required_version = "< 1.9"
         >  on this machine         1.9.1, 1.6.0; 1.6.0 is the newest that fits
`,
  );
  assert.equal((await box.tfx([], { cwd: 'a' })).stdout.split('\n')[0], stdout.split('\n')[0]);
});
