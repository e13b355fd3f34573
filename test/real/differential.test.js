// Generates modules, and compares tfx's verdict on each with that of the real engines.
// TFX_TEST_SEED and TFX_TEST_RUNS explore further.
import assert from 'node:assert/strict';
import test from 'node:test';
import fc from 'fast-check';
import { readRequirements } from '../../dist/project/module/requirements.js';
import { Recorder } from '../../dist/base/recorder.js';
import { findTool } from '../../dist/tools/index.js';
import { ENGINES, needs, realProgram, systemProgram } from '../support/optional.js';
import { sandbox, succeeded } from '../support/sandbox.js';

const SAMPLING = {
  seed: Number(process.env.TFX_TEST_SEED ?? 20),
  numRuns: Number(process.env.TFX_TEST_RUNS ?? 40),
};
const oneOf = fc.constantFrom;
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));

const term = joined(
  oneOf('>=', '>=', '>=', '>', '<', '<=', '~>', '~>', '!=', '!=', '=', ''),
  oneOf('', ' ', '  ', ' v'),
  oneOf('0', '1', '2', '1.5', '1.9', '1.11', '1.5.7', '1.9.1', '1.09.8', '1.9.8.0', '1.11.5+x', '1.15.5'),
);
const constraint = fc.array(term, { minLength: 1, maxLength: 2 }).map((terms) => terms.join(' , '));
const spelling = oneOf(
  (text) => `"${text}"`,
  (text) => `(\n"${text}" /* why */\n)`,
  (text) => `<<-E\n    ${text}\n    E`,
  (text) => `1 + 1 == 2 ? "${text}" : "0.0.1"`,
  (text) => `"%{ if !true }0.0.1%{ else }\${"${text}"}%{ endif }"`,
  (text) => `["0.0.1", "${text.replaceAll('.', '\\u002e')}"][1]`,
  () => 'null',
);
const TRAP = 'terraform { required_version = "0.0.1" }';
const decoy = oneOf(
  () => '',
  () => `/*\n${TRAP}\n*/\n# ${TRAP}\n`,
  (name) => `locals {\n  ${name} = <<E\n}\n\${"}"}$\${\n${TRAP}\nE\n}\n`,
  (name) => `locals {\n  ${name} = { terraform = { required_version = "0.0.1" } }\n}\n`,
);
const stem = oneOf('main', 'v', 'Z', 'override', 'a_override', 'Z_override', '.hidden');
const extension = oneOf('.tf', '.tf', '.tf.json', '.tofu', '.tofu.json');

const file = fc
  .tuple(stem, extension, fc.array(constraint, { maxLength: 2 }), spelling, decoy, oneOf('\n', '\r\n'))
  .map(([name, ending, constraints, spell, distract, lineEnd]) => {
    if (ending.endsWith('.json')) {
      return [
        name + ending,
        `{${constraints.map((text) => `"terraform": {"required_version": "${text}"}`)}}`,
      ];
    }
    const blocks = constraints.map((text) => `terraform {\n  required_version = ${spell(text)}\n}\n`);
    const lead = name.includes('override') ? '' : distract(`x${name}${ending}`.replaceAll('.', '_'));
    return [name + ending, (lead + blocks.join('')).replaceAll('\n', lineEnd)];
  });
const filesIn = (directory, maxLength) =>
  fc
    .array(file, { maxLength })
    .map((files) => [
      [`${directory}empty.tf`, '\n'],
      ...files.map(([name, text]) => [directory + name, text]),
    ]);
const call = (source) => `module "m" {\n  source = "${source}"\n}\n`;
const wiring = oneOf(
  {},
  { 'call.tf': call('./a') },
  { 'call.tf': call('./a'), 'a/call.tf.json': '{"module": {"n": {"source": "../b"}}}' },
  { 'call.tf': call('./a'), 'call_override.tf': call('./b') },
  { 'call.tf': call('./a'), 'call.tofu': call('./b') },
  { 'tests/x.tftest.hcl': 'run "r" {\n  module {\n    source = "./b"\n  }\n}\n' },
);
const project = fc
  .tuple(filesIn('', 3), filesIn('a/', 1), filesIn('b/', 1), wiring)
  .map(([root, a, b, calls]) => ({ ...Object.fromEntries([...root, ...a, ...b]), ...calls }));

async function compare(box, [tool, version], files = {}) {
  const env = { TF_DATA_DIR: `${box.root}/data-${version}` };
  const { status, stderr } = await box.run(
    realProgram(tool, version),
    ['init', '-backend=false', '-no-color'],
    { env },
  );
  if (status !== 0)
    assert.match(stderr, /Unsupported \w+ Core version|doesn't meet the\s+version requirements/);
  const { requirements, warnings } = readRequirements(new Recorder(env), box.project, findTool(tool));
  const accepted = requirements.every((it) => it.accepts(version));
  assert.deepEqual(
    [accepted, warnings],
    [status === 0, []],
    `${tool} ${version} on ${JSON.stringify(files)}`,
  );
  return accepted;
}

const programs = needs(...ENGINES.map((engine) => realProgram(...engine)));

test('tfx accepts a generated module exactly where the engine does', programs, async (t) => {
  const verdicts = [];
  for (const files of fc.sample(project, SAMPLING)) {
    const box = sandbox(t, { files });
    verdicts.push(...(await Promise.all(ENGINES.map((engine) => compare(box, engine, files)))));
  }
  const accepted = verdicts.filter(Boolean).length;
  t.diagnostic(`${verdicts.length} verdicts agree, of which ${accepted} accept`);
  assert.ok(
    accepted > verdicts.length / 5 && accepted < (verdicts.length * 4) / 5,
    'both verdicts are common',
  );
});

test('tfx agrees with Terraform 0.11', needs(realProgram('terraform', '0.11.14')), async (t) => {
  const forms = oneOf(
    (text) => `terraform = {\n  required_version = "${text}"\n}\n`,
    (text) => `"terraform"\n{\n  "required_version" = "${text}",\n}\n`,
  );
  const old = fc
    .tuple(forms, oneOf('>= 0.11', '~> 0.11.0', '< 0.11', '>= 0.12'))
    .map(([form, text]) => form(text));
  const names = oneOf('a.tf', 'b.tf', 'a_override.tf', 'a/v.tf');
  for (const some of fc.sample(fc.dictionary(names, old, { minKeys: 1 }), { ...SAMPLING, numRuns: 15 })) {
    const files = { ...some, 'call.tf': call('./a'), 'a/empty.tf': '\n' };
    await compare(sandbox(t, { files }), ['terraform', '0.11.14'], files);
  }
});

test(
  'tfx finds the modules that a real init downloaded',
  { ...programs, ...needs(systemProgram('git')) },
  async (t) => {
    const box = sandbox(t, {
      files: { '../library/sub/v.tf': 'terraform {\n  required_version = ">= 1.9.5"\n}\n' },
    });
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Add'], ['tag', 'v1']]) {
      succeeded(
        await box.run('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
          cwd: '../library',
        }),
      );
    }
    box.write({ 'main.tf': call('./a'), 'a/main.tf': call(`git::file://${box.home}/library//sub?ref=v1`) });
    assert.deepEqual(await Promise.all(ENGINES.map((engine) => compare(box, engine))), [
      false,
      true,
      true,
      false,
      true,
    ]);
  },
);
