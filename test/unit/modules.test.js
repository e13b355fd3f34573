import assert from 'node:assert/strict';
import { symlinkSync, truncateSync } from 'node:fs';
import { relative } from 'node:path';
import test from 'node:test';
import { lockedEngine } from '../../dist/project/lockfile/engine.js';
import { readRequirements } from '../../dist/project/module/requirements.js';
import { readTerragruntUnit } from '../../dist/tools/terragrunt/unit.js';
import { Recorder } from '../../dist/base/recorder.js';
import { terraform, tofu } from '../../dist/tools/index.js';
import { sandbox } from '../support/sandbox.js';

const requires = (constraint) => `terraform {\n  required_version = "${constraint}"\n}\n`;
const calls = (name, source, more = '') => `module "${name}" {\n  source = "${source}"\n${more}\n}\n`;
const manifest = (...rows) =>
  JSON.stringify({ Modules: rows.map(([Key, Source, Dir, Version]) => ({ Key, Source, Dir, Version })) });

function read(box, engine = terraform, env = {}) {
  const { requirements, warnings } = readRequirements(new Recorder(env), box.project, engine);
  return {
    requirements,
    places: requirements.map(({ file, line }) => `${relative(box.project, file)}:${line}`),
    codes: warnings.map(({ code }) => code),
    among: (...versions) => versions.filter((version) => requirements.every((it) => it.accepts(version))),
  };
}
const readFiles = (t, files, engine, env) => read(sandbox(t, { files }), engine, env);

test('OpenTofu 1.12 ignores required_version in .tf files, and overrides only add to it', (t) => {
  const among = (files) => readFiles(t, files, tofu).among('1.11.5', '1.12.0-beta1', '1.13.0');
  assert.deepEqual(among({ 'main.tf': requires('< 1.6') }), ['1.12.0-beta1', '1.13.0']);
  assert.deepEqual(among({ 'main.tofu': requires('< 1.13') }), ['1.11.5', '1.12.0-beta1']);
  assert.deepEqual(among({ 'a.tofu': requires('>= 1.13'), 'override.tofu': requires('> 1') }), [
    '1.11.5',
    '1.13.0',
  ]);
});

test('a language block needs OpenTofu 1.12, and sets its own constraint', (t) => {
  const native = { 'main.tf': 'language {\n  compatible_with {\n    opentofu = "< 1.13"\n  }\n}\n' };
  const json = { 'main.tf.json': '{"language": {"compatible_with": {"opentofu": "< 1.13"}}}' };
  for (const files of [native, json]) {
    assert.deepEqual(readFiles(t, files, tofu).among('1.11.5', '1.12.1', '1.13.0'), ['1.12.1']);
    assert.deepEqual(readFiles(t, files).among('1.12.1'), []);
  }
});

test('OpenTofu before 1.8 reads the .tf twin, and is held to a .tofu file that has none', (t) => {
  const twins = { 'v.tf': requires('~> 1.6.0'), 'v.tofu': requires('>= 1.9') };
  assert.deepEqual(readFiles(t, twins, tofu).among('1.6.2', '1.7.3', '1.8.0', '1.9.1'), ['1.6.2', '1.9.1']);
  assert.deepEqual(readFiles(t, { 'v.tofu': requires('>= 1.9') }, tofu).among('1.6.2', '1.9.1'), ['1.9.1']);
});

test('old releases of Terraform keep their own rules', (t) => {
  const among = (files) => readFiles(t, files).among('0.11.14', '0.12.31', '0.13.7', '1.2.5');
  assert.deepEqual(among({ 'a.tf': requires('>= 1'), 'b.tf': requires('> 0.1') }), ['0.11.14', '1.2.5']);
  assert.deepEqual(among({ 'a.tf': requires('>= 1'), 'override.tf': requires('< 1') }), [
    '0.11.14',
    '0.13.7',
  ]);
  assert.deepEqual(among({ 'a.tf': requires('>= 0.12.0-beta1') }), ['0.12.31', '0.13.7']);
});

test('a requirement has its text and line, however the file was saved', (t) => {
  const text = `# note\n${requires('>= 1.6')}`;
  const saved = [
    text.replaceAll('\n', '\r\n'),
    text.replaceAll('\n', '\r'),
    Buffer.from(`\uFEFF${text}`, 'utf16le'),
  ];
  for (const content of saved) {
    const { requirements, places } = readFiles(t, { 'main.tf': content });
    assert.deepEqual([requirements[0].text, places], ['required_version = ">= 1.6"', ['main.tf:3']]);
  }
});

test('what cannot be read is a warning, and the rest still counts', (t) => {
  const cases = {
    'constraint-malformed': requires('^1.5'),
    'constraint-unknown': requires('${var.v}'),
    'module-source-unknown': calls('m', './${var.m}'),
    'module-unreadable': `/*\n${requires('1.0.0')}`,
    'module-cycle': calls('m', './'),
  };
  for (const [code, text] of Object.entries(cases)) {
    const { codes, places } = readFiles(t, { 'a.tf': text, 'b.tf': requires('>= 1') });
    assert.deepEqual([codes, places], [[code], ['b.tf:2']]);
  }
  const box = sandbox(t, { files: { 'a.tf': '', 'b.tf': requires('>= 1'), 'c.tf': 'module "m" {{{ "' } });
  truncateSync(box.path('a.tf'), 17 * 1024 * 1024);
  assert.deepEqual([read(box).codes, read(box).places], [['file-too-large'], ['b.tf:2']]);
});

test('a module that is reached in 2^40 ways is read once, and a chain has a limit', (t) => {
  const chain = (length) => {
    const link = (n) => calls('a', `../m${n + 1}`) + calls('b', `../m${n + 1}`);
    const links = Array.from({ length }, (_, n) => [`m${n}/main.tf`, link(n)]);
    return {
      'main.tf': calls('m', './m0'),
      ...Object.fromEntries(links),
      [`m${length}/v.tf`]: requires('1'),
    };
  };
  assert.deepEqual(readFiles(t, chain(40)).places, ['m40/v.tf:2']);
  assert.equal(readFiles(t, chain(70)).codes[0], 'module-too-deep');
});

test('../ in a linked module starts from where the link points', (t) => {
  const files = {
    'main.tf': calls('m', './link'),
    'far/m/a.tf': calls('n', '../n'),
    'far/n/v.tf': requires('1'),
  };
  const box = sandbox(t, { files: { ...files, 'n/v.tf': requires('2') } });
  symlinkSync('far/m', box.path('link'));
  assert.deepEqual(read(box).places, ['far/n/v.tf:2']);
});

test('a downloaded module counts while it is called with the same source and version', (t) => {
  const installed = {
    'data/modules/modules.json': manifest(
      ['vpc', 'registry.terraform.io/acme/vpc/aws', 'data/modules/vpc', '3.1.0'],
      ['local.git', 'git::https://github.com/acme/net.git//sub?ref=v1', 'data/modules/git/sub'],
    ),
    'data/modules/vpc/main.tf': calls('inner', './inner'),
    'data/modules/vpc/inner/v.tf': requires('>= 1.3'),
    'data/modules/git/sub/v.tf': requires('>= 1.4'),
    'local/main.tf': calls('git', 'github.com/acme/net//sub?ref=v1'),
  };
  const found = (main, env = { TF_DATA_DIR: 'data' }) =>
    readFiles(t, { ...installed, 'main.tf': main }, terraform, env).requirements.map((it) => [
      it.text,
      it.downloaded,
    ]);
  const vpc = calls('vpc', 'acme/vpc/aws', 'version = "~> 3.0"');
  assert.deepEqual(found(vpc), [['required_version = ">= 1.3"', true]]);
  assert.deepEqual(found(calls('first', './local') + calls('local', './local')), [
    ['required_version = ">= 1.4"', true],
  ]);
  assert.deepEqual(found(vpc, {}), []);
  for (const changed of ['', vpc.replace('3.0', '4.0'), vpc.replace('acme', 'other')])
    assert.deepEqual(found(changed), []);
  const damaged = readFiles(t, { 'main.tf': vpc, '.terraform/modules/modules.json': '{"Modules": 3' });
  assert.deepEqual(damaged.codes, ['module-unreadable']);
});

test('a file that cannot matter is not put on the record by its content', (t) => {
  const files = { 'v.tf': requires('1'), 'out.tf': 'output "a" { value = "${path.module}/${module.a.b}" }' };
  const [box, recorder] = [sandbox(t, { files }), new Recorder({})];
  readRequirements(recorder, box.project, terraform);
  assert.deepEqual(
    recorder.observations.filter((it) => it.type === 'content').map((it) => it.path),
    [box.path('v.tf')],
  );
});

test("a Terragrunt unit's own settings beat those that it includes", (t) => {
  const root =
    'locals { v = "1.6" }\nterraform_version_constraint = "~> ${local.v}"\nterragrunt_version_constraint = "< 1"\n';
  const unitOf = (files) => {
    const box = sandbox(t, {
      files: { 'root.hcl': root, 'common/a.hcl': 'terraform_binary = "tofu"', ...files },
    });
    const unit = readTerragruntUnit(new Recorder({}), box.path('live/app'));
    return (
      unit &&
      [...unit.engineRequirements, ...unit.terragruntRequirements]
        .map((it) => it.text.split('"')[1])
        .concat(unit.binary !== undefined)
    );
  };
  const native = (text) => unitOf({ 'live/app/terragrunt.hcl': text });
  const include = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n';
  assert.deepEqual(native(include), ['~> 1.6', '< 1', false]);
  assert.deepEqual(native(`${include}terraform_version_constraint = "1.9.1"`), ['1.9.1', '< 1', false]);
  assert.deepEqual(
    native('include { path = "${dirname(find_in_parent_folders("root.hcl"))}/common/a.hcl" }'),
    [true],
  );
  assert.deepEqual(native(include.replace('}', 'merge_strategy = "no_merge"\n}')), [false]);
  assert.deepEqual(native(''), [false]);
  const json = '{"include": {"root": {"path": "${find_in_parent_folders(\\"root.hcl\\")}"}}}';
  assert.deepEqual(unitOf({ 'live/app/terragrunt.hcl.json': json }), ['~> 1.6', '< 1', false]);
  assert.equal(unitOf({ 'live/app/main.tf': '' }), undefined);
});

test('a lock file belongs to the engine whose host it uses for sources without one', (t) => {
  const owner = (writer, addresses, main = '') => {
    const header = `# This file is maintained automatically by "${writer} init".\n`;
    const lock = header + addresses.map((address) => `provider "${address}" {\n}\n`).join('');
    return lockedEngine(
      new Recorder({}),
      sandbox(t, { files: { '.terraform.lock.hcl': lock, 'main.tf': main } }).project,
    );
  };
  const [old, open] = ['registry.terraform.io/a/b', 'registry.opentofu.org/a/c'];
  const explicit = `terraform {\n required_providers {\n b = { source = "${old}" }\n }\n}`;
  assert.equal(owner('terraform', [old]), terraform);
  assert.equal(owner('terraform', [open]), tofu);
  assert.equal(owner('tofu', [old]), terraform);
  assert.equal(owner('tofu', [old], explicit), tofu);
  assert.equal(owner('terraform', [old, open], explicit), tofu);
  assert.equal(owner('terraform', ['example.com/a/b']), undefined);
});

test('a provider is unbounded unless some module or the lock file holds it back', async (t) => {
  const providers = (lines) => `terraform {\n  required_providers {\n${lines}\n  }\n}\n`;
  const files = {
    'main.tf':
      providers(
        'a = { source = "Acme/a", version = ">= 1" }\nb = { source = "acme/b" }\nc = "~> 2.0"\nd = ">= 1"',
      ) +
      `${calls('m', './m')}resource "aws_vpc" "x" {}\nresource "terraform_data" "x" {}\ndata "z_y" "x" { provider = c.west }`,
    'm/main.tf': providers(
      'other = { source = "acme/b", version = "< 3", configuration_aliases = [other.x] }',
    ),
    '.terraform.lock.hcl': 'provider "registry.terraform.io/hashicorp/d" {\n  version = "1.0.0"\n}\n',
  };
  const box = sandbox(t, { files });
  box.preinstall('terraform', '1.9.8');
  const report = JSON.parse((await box.tfx(['check', '--json'])).stdout);
  const findings = report.findings.filter(({ code }) => code === 'provider-unbounded');
  assert.deepEqual(
    findings.map(({ message, line }) => [message.split(' ')[1], line]),
    [
      ['acme/a', 3],
      ['hashicorp/aws', 13],
    ],
  );
});
