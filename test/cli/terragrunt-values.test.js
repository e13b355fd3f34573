// The ways in which a unit can spell its constraint, its source and its engine.
import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import test from 'node:test';
import { component, generate, include, requires, source } from '../support/estate.js';
import { installing } from '../support/installing.js';
import { project } from '../support/projects.js';
import { succeeded } from '../support/sandbox.js';

const INSTALLED = ['terraform 1.5.7', 'terraform 1.9.8', 'tofu 1.9.1', 'terragrunt 1.0.6'];
const constraint = (expression) => `terraform_version_constraint = ${expression}\n`;
const FILE = 'file(find_in_parent_folders("engine.txt"))';
const SHARED = 'read_terragrunt_config(find_in_parent_folders("shared.hcl")).locals';
const PATH = 'split("/", get_terragrunt_dir())';

const FILES = {
  '.git/HEAD': '',
  'root.hcl': 'locals {\n  modules = "${get_repo_root()}/modules"\n}\n',
  'shared.hcl': 'locals {\n  engine = "1.5.7"\n  unknown = run_cmd("x")\n}\n',
  'engine.txt': '1.5.7\r\n',
  'engine.json': '{ "terraform": "1.5.7" }',
  'engine.yaml': 'terraform: 1.5.7\nnumber: 1.10\n',
  'modules/app/main.tf': requires('~> 1.5.0'),
};

/** Each unit lies in `<name>/app`. */
async function checkUnits(t, units, more) {
  const files = Object.entries(units).map(([name, text]) => [`${name}/app/terragrunt.hcl`, text]);
  const box = project(t, {
    files: { ...FILES, ...Object.fromEntries(files), ...more },
    installed: INSTALLED,
  });
  const { roots } = await box.json(['check', '-r']);
  return Object.fromEntries(
    roots.map(({ root, engine, version, findings, notes }) => [
      relative(box.project, root).replace('/app', ''),
      [engine, version, ...[...findings, ...notes].map(({ code, line }) => `${code}:${line}`)].join(' '),
    ]),
  );
}

const each = (units, value) => Object.fromEntries(Object.keys(units).map((name) => [name, value]));

test('a value that can be worked out counts, and gets no remark', async (t) => {
  const units = {
    bare: constraint(FILE),
    chomp: constraint(`"= \${chomp(${FILE})}"`),
    trimspace: constraint(`trimspace(${FILE})`),
    trim: constraint(`trim(${FILE}, "\\r\\n")`),
    json: constraint('jsondecode(file("../../engine.json")).terraform'),
    merge: constraint(`merge({ engine = "1.9.8" }, ${SHARED}, { other = 1 }).engine`),
    lookup: constraint(`lookup(${SHARED}, "absent", "1.5.7")`),
    element: source(`"../../modules/\${element(${PATH}, length(${PATH}) - 1)}"`),
    reverse: source(`"../../modules/\${reverse(${PATH})[0]}"`),
    found: source('"${find_in_parent_folders("modules")}//app"'),
    exposed: include('root') + source('"${include.root.locals.modules}//app"'),
    yaml: constraint('yamldecode(file("../../engine.yaml")).terraform'),
    fallback: constraint(`try(${SHARED}.absent, file("absent"), "1.5.7")`),
    borrowed: 'generate = read_terragrunt_config("../../generates.hcl").generate\n',
    encoded: generate('${jsonencode({ terraform = { required_version = "~> 1.5.0" } })}\n', {
      path: 'v.tf.json',
    }),
    constant: source('true ? "../../modules/app" : "../../modules/other"'),
    included: 'include {\n  path = "../../generates.hcl"\n}\n',
    loop: generate(`%{ for a in run_cmd("x") }\nprovider "a" {}\n%{ endfor }\n${requires('1.5.7')}`),
    windows: `\uFEFF${generate(requires('1.5.7'))}`.replaceAll('\n', '\r\n'),
  };
  const more = { 'modules/other/main.tf': '', 'generates.hcl': generate(requires('~> 1.5.0')) };
  assert.deepEqual(await checkUnits(t, units, more), each(units, 'terraform 1.5.7'));
});

test('a value that is hidden by an unknown one is never guessed', async (t) => {
  const units = {
    merged: constraint('merge({ a = "1.5.7" }, { a = run_cmd("x") }).a'),
    locals: constraint(`merge({ unknown = "1.5.7" }, ${SHARED}).unknown`),
    lookup: constraint(`lookup(${SHARED}, "unknown", "1.5.7")`),
    json: constraint('jsondecode("{").terraform'),
    number: constraint('yamldecode(file("../../engine.yaml")).number'),
    tried: constraint(`try(${SHARED}.unknown, "1.5.7")`),
  };
  assert.deepEqual(await checkUnits(t, units), {
    ...each(units, 'terraform 1.9.8 constraint-unknown:1'),
    modules: 'terraform 1.5.7',
  });
});

test("a unit's engine follows terraform_binary, and a program that tfx does not manage gets a note", async (t) => {
  const binary = (expression) => `terraform_binary = ${expression}\n`;
  const units = {
    included: include('root'),
    fallback: binary('get_env("UNSET", "tofu")'),
    path: binary('"/usr/local/bin/tofu"'),
    wrapper: binary('"./wrapper.sh"'),
  };
  assert.deepEqual(await checkUnits(t, units, { 'root.hcl': binary('"tofu"') }), {
    included: 'tofu 1.9.1',
    fallback: 'tofu 1.9.1',
    path: 'tofu 1.9.1 terragrunt-unknown:1',
    wrapper: 'terraform 1.9.8 terragrunt-unknown:1',
    modules: 'terraform 1.5.7',
  });
});

test('ci sets up Terragrunt for a stack that is not generated yet, with -r or without', async (t) => {
  const files = {
    ...FILES,
    'live/terragrunt.stack.hcl': component('unit', '../units/app', 'app'),
    'units/app/terragrunt.hcl': source('"${get_repo_root()}/modules/app"'),
  };
  const { box } = await installing(t, { terraform: ['1.5.7', '1.9.8'], terragrunt: ['0.67.16'] });
  box.write(files);
  for (const args of [['ci'], ['ci', '-r']]) {
    const { stdout, stderr } = succeeded(await box.tfx(args, { cwd: 'live' }));
    assert.match(stdout + stderr, /terraform\W+1\.5\.7/i);
    assert.match(stdout + stderr, /terragrunt\W+0\.67\.16/i);
  }
});

test("a stack's unit falls back on its default for a value that it is not given", async (t) => {
  const files = {
    ...FILES,
    'live/terragrunt.stack.hcl': component('unit', '../units/app', 'app', 'values = { other = 1 }\n'),
    'units/app/terragrunt.hcl': constraint('try(values.engine, "1.5.7")'),
    'generated/terragrunt.hcl': constraint('try(values.engine, "1.5.7")'),
    'generated/terragrunt.values.hcl': 'other = 1\n',
  };
  const box = project(t, { files, installed: INSTALLED });
  for (const cwd of ['live', 'generated'])
    assert.equal((await box.json(['which'], { cwd })).version, '1.5.7');
});

test('a stack that is used twice counts with the values of each use', async (t) => {
  const use = (name, allowed) =>
    component('stack', '../stacks/env', name, `values = { allowed = "${allowed}" }\n`);
  const files = {
    ...FILES,
    'live/terragrunt.stack.hcl': use('dev', '>= 0.60') + use('prod', '< 1.0'),
    'stacks/env/terragrunt.stack.hcl': component(
      'unit',
      '${get_repo_root()}/units/app',
      'app',
      'values = values\n',
    ),
    'units/app/terragrunt.hcl': 'terragrunt_version_constraint = values.allowed\n',
  };
  const box = project(t, { files, installed: [...INSTALLED, 'terragrunt 0.67.16'] });
  assert.equal((await box.json(['which', 'terragrunt'], { cwd: 'live' })).version, '0.67.16');
});

test('constraints whose values are not shown are still told apart', async (t) => {
  const unit = (variable) => `terragrunt_version_constraint = get_env("${variable}")\n`;
  const files = {
    ...FILES,
    'live/terragrunt.stack.hcl': component('unit', '../units/a', 'a') + component('unit', '../units/b', 'b'),
    'units/a/terragrunt.hcl': unit('NARROW'),
    'units/b/terragrunt.hcl': unit('WIDE'),
  };
  const box = project(t, { files, installed: [...INSTALLED, 'terragrunt 0.67.16'] });
  const env = { NARROW: '< 1.0', WIDE: '>= 0.60' };
  assert.equal((await box.json(['which', 'terragrunt'], { cwd: 'live', env })).version, '0.67.16');
});

test('a unit that names the tf shim by another path runs its engine', async (t) => {
  const files = {
    ...FILES,
    'app/terragrunt.hcl': `terraform_binary = "../tools/tf"\n${constraint('"1.5.7"')}`,
  };
  const box = project(t, { files, installed: INSTALLED });
  succeeded(await box.tfx(['setup']));
  symlinkSync(join(box.tfxHome, 'shims'), box.path('tools'));
  const env = { _TFX_TERRAGRUNT_FOLDER: box.project };
  const { stdout } = succeeded(await box.shim('tf', ['plan'], { cwd: 'app', env }));
  assert.equal(stdout, 'terraform 1.5.7 plan\n');
});
