import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startMirror } from '../support/mirror.js';
import { failed, sandbox, standIn, succeeded, writeFiles } from '../support/sandbox.js';
import { snapshot } from '../support/snapshot.js';

const terraform = standIn('terraform', '1.5.7');
const tofu = standIn('tofu', '1.6.2');

// Each layout holds a version and names it as the default. Paths start at the home directory.
const LAYOUTS = {
  tenv: { '.tenv/OpenTofu/1.6.2/tofu': tofu, '.tenv/OpenTofu/version': '1.6.2' },
  'tenv, under TENV_ROOT': { 'x/OpenTofu/1.6.2/tofu': tofu, 'x/OpenTofu/version': '1.6.2', $: 'TENV_ROOT' },
  tfenv: { '.tfenv/versions/1.5.7/terraform': terraform, '.tfenv/version': '\uFEFF1.5.7 \r\n' },
  'tfenv, from Homebrew': {
    '.config/tfenv/versions/1.5.7/terraform': terraform,
    '.config/tfenv/version': '1.5.7\n',
  },
  'tfenv, under TFENV_CONFIG_DIR': {
    'x/versions/1.5.7/terraform': terraform,
    'x/version': '1.5.7',
    $: 'TFENV_CONFIG_DIR',
  },
  tofuenv: { '.tofuenv/versions/1.6.2/tofu': tofu, '.tofuenv/version': '1.6.2\n' },
  tfswitch: {
    '.terraform.versions/terraform_1.5.7': terraform,
    '.terraform.versions/terraform_72D7468F.asc': 'a key',
    '.terraform.versions/RECENT': '{}',
    '.tfswitch.toml': 'version = "1.5.7"\n',
  },
  'tfswitch, with its own directory': {
    'x/.terraform.versions/opentofu_1.6.2': tofu,
    '.tfswitch.toml': 'install = "$HOME/x"\nproduct = "opentofu"\ndefault-version = "1.6.2"\n',
  },
  asdf: {
    '.asdf/installs/terraform/1.5.7/bin/terraform': terraform,
    '.tool-versions': 'nodejs 20.1.0\nterraform 1.5.7\n',
  },
  mise: {
    '.local/share/mise/installs/aqua-opentofu-opentofu/1.6.2/tofu': tofu,
    '.config/mise/config.toml': '[tools]\n"aqua:opentofu/opentofu" = "1.6"\n',
  },
};

for (const [name, { $: variable, ...files }] of Object.entries(LAYOUTS)) {
  test(`import from ${name}: reads only, repeats, and outlives the manager`, async (t) => {
    const box = sandbox(t);
    if (variable) box.env[variable] = join(box.home, 'x');
    writeFiles(box.home, files);
    const [tool, version] = Object.values(files).includes(tofu) ? ['tofu', '1.6.2'] : ['terraform', '1.5.7'];
    // Without the default, this newer version would be chosen.
    box.preinstall(tool, '1.9.0');
    const before = snapshot(box.home);

    const { versions, defaults, warnings } = await box.json(['import']);
    assert.deepEqual(
      versions.map((each) => [each.tool, each.version, each.manager, each.outcome]),
      [[tool, version, name.split(',')[0], 'imported']],
    );
    assert.deepEqual([defaults.map(({ outcome }) => outcome), warnings], [['imported'], []]);
    assert.deepEqual(snapshot(box.home), before);

    const imported = snapshot(box.tfxHome);
    assert.match(succeeded(await box.tfx(['import'])).stdout, /already installed\n.*your default already/);
    assert.deepEqual(snapshot(box.tfxHome), imported);

    for (const path of Object.keys(files)) rmSync(join(box.home, path));
    assert.equal(succeeded(await box.shim(tool, ['plan'])).stdout, `${tool} ${version} plan\n`);
    assert.match((await box.tfx(['list'])).stdout, /imported, not verified by tfx/);
  });
}

test('import follows the links that tfenv and tfswitch put on PATH', async (t) => {
  const box = sandbox(t);
  writeFiles(box.home, {
    'Cellar/tofuenv/1.0.7/bin/tofuenv': '#!/bin/sh\n',
    'Cellar/tofuenv/1.0.7/versions/1.6.2/tofu': tofu,
    '.terraform.versions/terraform_1.5.7': terraform,
    '.terraform.versions/terraform_1.9.8': standIn('terraform', '1.9.8'),
  });
  const bin = join(box.root, 'bin');
  mkdirSync(bin);
  symlinkSync(join(box.home, 'Cellar/tofuenv/1.0.7/bin/tofuenv'), join(bin, 'tofuenv'));
  symlinkSync(join(box.home, '.terraform.versions/terraform_1.5.7'), join(bin, 'terraform'));
  const report = await box.json(['import'], { env: { PATH: `${bin}:${box.env.PATH}` } });
  assert.deepEqual(
    report.versions.map(({ version }) => version),
    ['1.9.8', '1.5.7', '1.6.2'],
  );
  assert.deepEqual(
    report.defaults.map(({ spec }) => spec),
    ['1.5.7'],
  );
  assert.deepEqual(
    report.warnings.map(({ code }) => code),
    ['shim-shadowed'],
  );
});

test('a dry run installs and sets nothing', async (t) => {
  const box = sandbox(t);
  writeFiles(box.home, LAYOUTS.tenv);
  assert.match(
    succeeded(await box.tfx(['import', '--dry-run'])).stdout,
    /tofu +1\.6\.2 +from tenv +would be/,
  );
  for (const name of ['versions', 'config.json', 'shims'])
    assert.ok(!existsSync(join(box.tfxHome, name)), name);
});

test("import replaces neither the user's default nor a verified install", async (t) => {
  const box = sandbox(t);
  writeFiles(box.home, LAYOUTS.tenv);
  box.preinstall('tofu', '1.6.2');
  succeeded(await box.tfx(['config', 'set', 'tofu_default', '1.8']));
  assert.match(succeeded(await box.tfx(['import'])).stdout, /your default stays 1\.8/);
  assert.equal((await box.json(['config', 'get', 'tofu_default'])).value, '1.8');
  assert.equal((await box.json(['list'])).installed[0].verification, 'signature');
});

test('of two defaults the later counts, unless a manager is named', async (t) => {
  const box = sandbox(t);
  writeFiles(box.home, { ...LAYOUTS.tfenv, '.tenv/Terraform/version': '1.4' });
  utimesSync(join(box.home, '.tenv/Terraform/version'), 1e9, 1e9);
  const both = await box.json(['import', '--dry-run']);
  assert.deepEqual([both.defaults[0].spec, both.warnings[0].code], ['1.5.7', 'import-defaults-differ']);
  // To tenv, 1.4 is 1.4.0.
  assert.equal((await box.json(['import', 'tenv'])).defaults[0].spec, '1.4.0');
  failed(await box.tfx(['import', 'tenb']), /Did you mean "tenv"/);
});

test('what is broken or has no counterpart is named, and the rest is imported', async (t) => {
  const box = sandbox(t);
  writeFiles(box.home, {
    ...LAYOUTS.tfenv,
    '.tenv/Terraform/1.5.7/terraform': '',
    '.tenv/Terraform/1.4.0/terraform': terraform,
    '.tenv/Terraform/version': 'what?',
    '.tenv/remote.yaml': '',
    '.tfswitch.toml': 'bin = ',
  });
  const { versions, defaults, warnings } = await box.json(['import']);
  assert.deepEqual(
    [...versions, ...defaults].map(({ manager }) => manager),
    ['tfenv', 'tfenv'],
  );
  assert.deepEqual(
    warnings.map(({ code }) => code),
    ['import-unreadable', 'import-skipped', 'import-skipped', 'invalid-spec', 'import-unsupported'],
  );
});

test('a wrapper that works only where it is gives way to the next copy', async (t) => {
  const box = sandbox(t);
  writeFiles(box.home, {
    ...LAYOUTS.tfenv,
    '.tenv/Terraform/1.5.7/terraform': '#!/bin/sh\nexec "$0.real" "$@"\n',
    '.tenv/Terraform/1.5.7/terraform.real': terraform,
  });
  const { versions, warnings } = await box.json(['import']);
  assert.deepEqual([versions[0].manager, warnings[0].code], ['tfenv', 'import-skipped']);
  assert.equal((await box.shim('terraform')).stdout, 'terraform 1.5.7\n');
});

test("tenv's word order works", async (t) => {
  const mirror = await startMirror(t, { tofu: ['1.6.1', '1.6.2'], terraform: ['1.5.7'] });
  const box = sandbox(t, { env: mirror.env });
  const stdout = async (line) => succeeded(await box.tfx(line.split(' '))).stdout;
  assert.equal(await stdout('tf list-remote --stable'), await stdout('list-remote terraform'));
  assert.equal(await stdout('version'), await stdout('--version'));
  await stdout('-C . tofu use -w 1.6');
  assert.equal(box.read('.opentofu-version').trim(), '1.6.2');
  assert.match(await stdout('opentofu detect'), /1\.6\.2.tofu\n$/);
  assert.match(await stdout('tofu'), /\.opentofu-version/);
  await stdout('tofu use --global 1.6.1');
  await stdout('tofu reset');
  assert.equal(await stdout('config get tofu_default'), '');
  await stdout('tofu uninstall 1.6.1');
  assert.doesNotMatch(await stdout('tofu list'), /1\.6\.1/);
  failed(await box.tfx(['tofu', 'instal']), /Did you mean install/);
});

for (const prefix of ['TENV', 'TFENV', 'TOFUENV']) {
  test(`${prefix}_ARCH and ${prefix}_AUTO_INSTALL keep working`, async (t) => {
    const platform = `${process.platform}_386`;
    const mirror = await startMirror(t, { terraform: [{ version: '1.5.7', platforms: [platform] }] });
    const env = { ...mirror.env, [`${prefix}_ARCH`]: '386', [`${prefix}_AUTO_INSTALL`]: 'false' };
    const box = sandbox(t, { env, files: { '.terraform-version': '1.5.7' } });
    succeeded(await box.tfx(['setup']));
    failed(await box.shim('terraform', ['plan']), /automatic installs are off/);
    succeeded(await box.shim('terraform', ['plan'], { env: { TFX_AUTO_INSTALL: '1' } }));
    const receipt = readFileSync(join(box.tfxHome, 'versions/terraform/1.5.7/receipt.json'), 'utf8');
    assert.equal(JSON.parse(receipt).platform, platform);
  });
}
