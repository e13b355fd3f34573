// The real Terragrunt as the oracle: what it runs and renders, against what tfx says beforehand.
import assert from 'node:assert/strict';
import { readdirSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { describe, test } from 'node:test';
import { Recorder } from '../../dist/base/recorder.js';
import { readSource } from '../../dist/tools/source-file.js';
import { Evaluation } from '../../dist/tools/terragrunt/evaluation.js';
import { readTerragruntUnit } from '../../dist/tools/terragrunt/unit.js';
import { ESTATE, ESTATE_VERSIONS, GENERATED_UNITS, include, WRITTEN_UNITS } from '../support/estate.js';
import { needs, realProgram } from '../support/optional.js';
import { sandbox, standIn, succeeded } from '../support/sandbox.js';

const TERRAGRUNT = realProgram('terragrunt', '1.0.6');

/** Logs each plan, with the directory and the plugin cache that it got. */
const loggingEngine = (tool, version) =>
  standIn(tool, version).replace(
    '  *)',
    `  plan) echo "$PWD|${tool} ${version}|\${TF_PLUGIN_CACHE_DIR-none}" >>"$HOME/plans" ;;\n  *)`,
  );

async function setUp(t, files) {
  const box = sandbox(t, { files, env: { TG_NON_INTERACTIVE: 'true', TFX_OFFLINE: '1' } });
  box.env.PATH += `:${dirname(TERRAGRUNT)}`;
  for (const [tool, versions] of Object.entries(ESTATE_VERSIONS)) {
    for (const version of versions) box.preinstall(tool, version, loggingEngine(tool, version));
  }
  succeeded(await box.run('git', ['init', '-q']));
  succeeded(await box.tfx(['setup']));
  box.planAll = async (cwd, env) => {
    box.write({ '../plans': '' });
    succeeded(await box.shim('terragrunt', ['run', '--all', '--', 'plan'], { cwd, env }));
    const lines = box.read('../plans').trim().split('\n');
    return lines.map((line) => {
      const [directory, runs, cache] = line.split('|');
      return { unit: relative(box.path(cwd), directory.split('/.terragrunt-cache')[0]), runs, cache };
    });
  };
  box.render = async (cwd) =>
    JSON.parse(succeeded(await box.shim('terragrunt', ['render', '--json'], { cwd })).stdout);
  return box;
}

describe('an estate under the real Terragrunt', needs(TERRAGRUNT), () => {
  test('tfx names the engine and version that each unit then runs, and the source that it renders', async (t) => {
    const box = await setUp(t, ESTATE);
    const answers = async () => {
      const { roots } = await box.json(['which', '-r'], { cwd: 'live' });
      assert.deepEqual(
        roots.flatMap(({ findings }) => findings),
        [],
      );
      const rows = roots.map(({ root, engine, version }) => [
        relative(box.path('live'), root),
        `${engine} ${version}`,
      ]);
      return Object.fromEntries(rows.filter(([unit]) => unit !== 'stack' && !unit.endsWith('/inner')));
    };
    const before = await answers();
    const plans = await box.planAll('live');
    const ran = Object.fromEntries(plans.map(({ unit, runs }) => [unit, runs]));
    assert.deepEqual(ran, { ...WRITTEN_UNITS, ...GENERATED_UNITS });
    assert.deepEqual(before, WRITTEN_UNITS);
    assert.deepEqual(await answers(), ran);

    // The first unit answers the version call at the top, so Terragrunt sets up a cache for all.
    const cached = plans.filter(({ cache }) => cache !== 'none');
    assert.deepEqual(
      cached.map(({ unit }) => unit),
      ['a-pinned'],
    );

    const units = [
      'named-include',
      'to-repo-root',
      'by-name/three',
      'from-config',
      'stack/.terragrunt-stack/app',
    ];
    for (const directory of units.map((unit) => box.path(`live/${unit}`))) {
      const rendered = await box.render(directory);
      const { sourceDirectory, engineRequirements } = readTerragruntUnit(new Recorder({}), directory);
      assert.equal(sourceDirectory, realpathSync(resolve(directory, rendered.terraform.source)));
      assert.equal(engineRequirements[0].text.split('"')[1], rendered.terraform_version_constraint);
    }
  });

  test('a plugin cache that the user or the unit set stays, and a download directory holds no root', async (t) => {
    const ownCache =
      'extra_arguments "cache" {\n commands = ["plan"]\n env_vars = { TF_PLUGIN_CACHE_DIR = "/units" }\n}\n';
    const unit = (more = '') => `terraform {\n  source = "../module"\n${more}}\n`;
    const box = await setUp(t, {
      ...{ 'module/main.tf': '', 'a/.opentofu-version': '1.11.5' },
      ...{ 'a/terragrunt.hcl': unit(), 'b/terragrunt.hcl': unit(), 'c/terragrunt.hcl': unit(ownCache) },
    });
    const caches = async (env) =>
      (await box.planAll('.', env)).map(({ unit, cache }) => [unit, cache]).sort();
    assert.deepEqual((await caches()).slice(1), [
      ['b', 'none'],
      ['c', '/units'],
    ]);
    const same = join(box.home, '.cache/terragrunt/providers');
    assert.deepEqual((await caches({ TF_PLUGIN_CACHE_DIR: same })).slice(0, 2), [
      ['a', same],
      ['b', same],
    ]);

    succeeded(await box.shim('terragrunt', ['plan'], { cwd: 'b', env: { TG_DOWNLOAD_DIR: box.path('dl') } }));
    assert.ok(readdirSync(box.path('dl'), { recursive: true }).some((name) => name.endsWith('main.tf')));
    const { roots } = await box.json(['which', '-r']);
    assert.deepEqual(
      roots.map(({ root }) => root),
      [...'abc'].map(box.path),
    );
  });

  test('each function gives what Terragrunt renders, in a unit and in a file that it includes', async (t) => {
    const expressions = (argument) => [
      ...['get_terragrunt_dir()', 'get_original_terragrunt_dir()', 'get_repo_root()'],
      ...['get_path_to_repo_root()', 'get_path_from_repo_root()', `get_parent_terragrunt_dir(${argument})`],
      ...[`path_relative_to_include(${argument})`, `path_relative_from_include(${argument})`],
      ...['find_in_parent_folders("live.hcl")', 'find_in_parent_folders("absent", "fallback")'],
      ...[
        'file("note.txt")',
        'chomp(file("note.txt"))',
        'trimspace(file("note.txt"))',
        'fileexists("absent")',
      ],
      ...['templatefile("note.tpl", { a = "b" })', 'get_env("UNSET", "fallback")', 'get_env("TFX_OFFLINE")'],
      'read_terragrunt_config(find_in_parent_folders("live.hcl")).locals.where',
      'read_terragrunt_config("absent.hcl", { a = "b" }).a',
      ...['join("-", split("/", "a/b/"))', 'replace("a.b.c", ".", "/")', 'format("%s-%v", "a", 1)'],
      ...['coalesce("", "a")', 'lookup({ a = "b" }, "a", "c")', 'try("a", "b")', 'tostring(1)'],
      ...['lower("Ab")', 'upper("Ab")', 'trimprefix("v1", "v")', 'trimsuffix("a.hcl", ".hcl")'],
      ...['dirname("a/b/")', 'dirname("a")', 'dirname("a/../b/c")', 'basename("a/b/")', 'basename("/")'],
      ...['trim("?!a?b!", "!?")', 'trim("!", "!")', 'length(["a", "b"])', 'reverse(["a", "b"])[0]'],
      ...['element(["a", "b"], 3)', 'lookup({ a = "b" }, "c", "d")', 'jsondecode("{\\"a\\": [1]}").a[0]'],
      'merge({ where = "a" }, read_terragrunt_config(find_in_parent_folders("live.hcl")).locals, {}).where',
      'abspath("${get_terragrunt_dir()}/../")',
      ...[
        'try({ a = 1 }.b, file("absent"), "c")',
        'can({ a = 1 }.a)',
        'can(find_in_parent_folders("absent"))',
      ],
      ...['try(read_terragrunt_config("absent.hcl").a, "b")', 'jsonencode({ b = ["<&"], a = { c = null } })'],
      ...[
        'slice(["a", "b", "c"], 1, 2)[0]',
        'contains(["a"], "a")',
        'contains(["1"], 1)',
        'substr("abc", 1, 1)',
      ],
      ...['substr("abc", 1, -1)', 'startswith("ab", "a")', 'endswith("ab", "a")'],
      ...['1.5.7', '~> 1.5', 'tofu', "'1.10'"].map((text) => `yamldecode("a: ${text}").a`),
    ];
    const inputs = (prefix, argument) =>
      `inputs = {\n${expressions(argument)
        .map((text, index) => `  ${prefix}${index} = ${text}\n`)
        .join('')}}\n`;
    const box = await setUp(t, {
      ...{ 'root.hcl': inputs('included', ''), 'note.txt': ' top\n', 'note.tpl': 'top ${a}' },
      'live/live.hcl': 'locals {\n  where = get_terragrunt_dir()\n}\n',
      'live/eu/app/terragrunt.hcl': include('root') + include('live') + inputs('own', '"live"'),
      ...{ 'live/eu/app/note.txt': ' unit\r\n', 'live/eu/app/note.tpl': 'unit ${a}' },
    });
    const recorder = new Recorder(box.env);
    const unit = readTerragruntUnit(recorder, box.path('live/eu/app'));
    const values = ['live/eu/app/terragrunt.hcl', 'root.hcl'].flatMap((name) => {
      const file = readSource(recorder, box.path(name));
      const found = new Evaluation(recorder, unit).valueOf(file, file.body.attributes[0]);
      return [...found];
    });
    assert.deepEqual(Object.fromEntries(values), (await box.render('live/eu/app')).inputs);
  });
});
