import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import Ajv from 'ajv';
import { TOOLS } from '../../dist/tools/index.js';
import { project, shimmedProject } from '../support/projects.js';
import { checkout, failed, standIn, succeeded } from '../support/sandbox.js';

const settings = (terraform) => JSON.stringify({ policy: { terraform } }, undefined, 1);

const VERDICTS = [
  [{ min: '1.5.7', max: '1.5.7' }, '1.5.7', []],
  [{ min: '1.6' }, '1.5.7', ['policy-min']],
  [{ min: '1.10.0' }, '1.10.0-rc2', ['policy-min']],
  [{ max: '1.9' }, '1.9.8', []],
  [{ max: '1.9' }, '1.10.5', ['policy-max']],
  [{ max: '1' }, '1.10.5', []],
  [{ avoid: ['1.4.6', '1.5'] }, '1.5.7', ['policy-avoid']],
  [{ avoid: ['>= 1.6, < 1.9'] }, '1.9.8', []],
  [{ license: 'open-source' }, '1.5.7', []],
  [{ license: 'open-source' }, '1.6.0-alpha1', ['policy-license']],
  [
    { min: 'new', max: '1.4', avoid: [true], license: 'free' },
    '1.5.7',
    ['policy-max', 'invalid-policy', 'invalid-policy', 'invalid-policy'],
  ],
  [{ min: '1.9', max: '1.5' }, '1.5.7', ['policy-min', 'invalid-policy']],
];

describe('bounds', { concurrency: 2 }, () => {
  for (const [policy, version, codes] of VERDICTS) {
    test(`${JSON.stringify(policy)} on ${version}`, async (t) => {
      const box = project(t, { files: { '.tfx.json': settings(policy), '.terraform-version': version } });
      assert.deepEqual(
        (await box.json(['which'])).warnings.map(({ code }) => code),
        codes,
      );
    });
  }
});

test('a bound written as the number 1.10 is not 1.1', async (t) => {
  const box = project(t, { files: { '.tfx.json': '{"policy":{"terraform":{"max":1.10,},},} // ours' } });
  assert.deepEqual((await box.json(['which'])).warnings, []);
});

test('a breach is one warning, cold and warm, and changes nothing else', async (t) => {
  const files = {
    '.tfx.json': settings({ max: '1.5', message: "Ask\nthe $(team)'s lead." }),
    'a/main.tf': '',
  };
  const box = await shimmedProject(t, { files });
  box.preinstall('terraform', '1.9.8', '#!/bin/sh\necho out; exit 2\n');
  const stderr =
    "tfx: warning: ../.tfx.json:4: Terraform 1.9.8 is above the maximum 1.5. Ask the $(team)'s lead.\n";
  for (let call = 0; call < 2; call++) {
    assert.deepEqual(await box.shim('terraform', ['plan'], { cwd: 'a' }), {
      status: 2,
      signal: null,
      stdout: 'out\n',
      stderr,
    });
  }
  assert.equal(box.nodeStarts(), 1);
  assert.equal((await box.shim('terraform', ['plan'], { cwd: 'a', env: { TFX_QUIET: '1' } })).stderr, '');
});

test('a program found on PATH is judged too', async (t) => {
  const box = await shimmedProject(t, {
    files: { '.tfx.json': settings({ min: '1.5' }), '../bin/terraform': standIn('terraform', '1.4.6') },
  });
  const { stdout, stderr } = await box.shim('terraform', ['plan'], {
    env: { PATH: `${box.env.PATH}:${box.home}/bin` },
  });
  assert.equal(stdout, 'terraform 1.4.6 plan\n');
  assert.match(stderr, /1\.4\.6 is below the minimum 1\.5/);
});

test("the user's policy and every enclosing directory's all apply, in use and install too", async (t) => {
  const files = {
    '.tfx.json': settings({ max: '1.6' }),
    'a/.tfx.json': settings({ avoid: ['1.9.8'] }),
    '../../tfx/config.json': settings({ license: 'open-source' }),
  };
  const box = project(t, { files, installed: ['terraform 1.9.8'] });
  for (const command of [['install'], ['use'], ['use', '--global']]) {
    const { stderr } = succeeded(await box.tfx([...command, 'terraform', '1.9.8'], { cwd: 'a' }));
    assert.equal(stderr.match(/to avoid|above the maximum|open-source license/g).length, 3, stderr);
  }
});

test('a broken settings file is only a warning in the shim', async (t) => {
  const box = await shimmedProject(t, {
    installed: ['terraform 1.5.7'],
    files: { '.terraform-version': '1.5.7' },
  });
  const broken = [
    ['.tfx.json', '{\n"policy": {'],
    ['.tfx.json', '['.repeat(100_000)],
    ['../../tfx/config.json', '[]'],
  ];
  for (const [name, text] of broken) {
    box.write({ '.tfx.json': '', [name]: text });
    const { stdout, stderr } = succeeded(await box.shim('terraform', ['plan']));
    assert.equal(stdout, 'terraform 1.5.7 plan\n');
    assert.match(stderr, /^tfx: warning: \S+\.json:\d: The settings cannot be read.*\n$/);
  }
});

test('a misspelt setting is named with the likely key, and a project cannot name a mirror', async (t) => {
  const text =
    '{"engin": "tofu",\n"policy": {"terrafrom": {}, "tofu": {"minimum": "1"}},\n"mirror": "file:///elsewhere"}';
  const { version, warnings } = await project(t, { files: { '.tfx.json': text } }).json(['which']);
  assert.equal(version, '1.10.5');
  assert.deepEqual(
    warnings.map(({ line, message }) => `${line}: ${message}`),
    [
      '1: Unknown setting "engin" is ignored. Did you mean "engine"?',
      '3: "mirror" is ignored: a project cannot set it. Use `tfx config set`.',
      '2: Unknown setting "terrafrom" is ignored. Did you mean "terraform"?',
      '2: Unknown setting "minimum" is ignored. Did you mean "min"?',
    ],
  );
});

test("a team's message cannot drive a terminal or a CI runner", async (t) => {
  const box = project(t, {
    files: { '.tfx.json': settings({ max: '1.5', message: '\u001b[2J ##vso[task.setvariable]x' }) },
  });
  assert.match((await box.tfx(['which'])).stderr, /\\x1b\[2J # #vso\[/);
});

test('the JSON Schema agrees with tfx', async (t) => {
  const validate = new Ajv().compile(
    JSON.parse(readFileSync(join(checkout, 'schema/tfx.schema.json'), 'utf8')),
  );
  const samples = [
    [
      true,
      {
        $schema: 'x',
        format: 1,
        engine: 'tofu',
        policy: {
          tofu: { min: '1.6', max: '1.12.0', avoid: ['1.7.0'], license: 'open-source', message: 'Hi' },
        },
      },
    ],
    [
      true,
      {
        policy: Object.fromEntries(
          TOOLS.flatMap(({ name, aliases }) => [name, ...aliases]).map((name) => [name, {}]),
        ),
      },
    ],
    [true, { rules: { 'pin-floating': 'off' }, platforms: ['linux_amd64'] }],
    [false, { rules: { 'pin-floating': 'warn' } }],
    [false, { platforms: ['linux/amd64'] }],
    [false, { mirror: 'file:///x' }],
    [false, { format: 2 }],
    [false, { policy: { tofu: { min: 'latest' } } }],
    [false, { policy: { pulumi: {} } }],
  ];
  for (const [isValid, sample] of samples) {
    const { warnings } = await project(t, { files: { '.tfx.json': JSON.stringify(sample) } }).json(['which']);
    assert.deepEqual([validate(sample), warnings.length === 0], [isValid, isValid], JSON.stringify(sample));
  }
});

test("a slip in the user's policy hides none of their other settings", async (t) => {
  const config = '../../tfx/config.json';
  const slip = '"policy": {"terraform": {"min": "1.6" "max": "1.9"}}';
  const box = await shimmedProject(t, { installed: ['terraform 1.9.8', 'tofu 1.6.2', 'tofu 1.9.1'] });
  box.write({ [config]: `{${slip}}` });
  assert.equal(succeeded(await box.shim('terraform', ['plan'])).stdout, 'terraform 1.9.8 plan\n');
  box.write({ [config]: `{${slip}, "engine": "tofu", "tofu_default": "1.6.2"}` });
  assert.equal(succeeded(await box.shim('terraform', ['plan'])).stdout, 'tofu 1.6.2 plan\n');
  box.write({ [config]: `{${slip}, "engine": tofu}` });
  failed(await box.shim('terraform', ['plan']), /config\.json:1: The settings cannot be read/);
});
