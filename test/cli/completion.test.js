import assert from 'node:assert/strict';
import { test } from 'node:test';
import { COMMAND_GROUPS } from '../../dist/commands/index.js';
import { complete } from '../../dist/commands/completion/complete.js';
import { createContext } from '../../dist/base/context.js';
import { startMirror } from '../support/mirror.js';
import { failed, sandbox, succeeded } from '../support/sandbox.js';

/** The cursor is at the end of `line`. */
async function offers(box, line) {
  const words = line.split(' ');
  const result = await complete(
    createContext({ env: box.env, cwd: box.project }),
    Object.values(COMMAND_GROUPS).flat(),
    words.slice(0, -1),
    words.at(-1),
  );
  return Array.isArray(result) ? result.map(({ word }) => word) : result;
}

test('every command and flag is offered, and nothing hidden', async (t) => {
  const box = sandbox(t);
  const visible = Object.values(COMMAND_GROUPS)
    .flat()
    .filter(({ hidden }) => !hidden);
  assert.deepEqual(
    await offers(box, ''),
    visible.map(({ name }) => name),
  );
  for (const { name, options = [] } of visible) {
    const flags = options.map((option) => /--[\w-]+/.exec(option.flags)[0]);
    assert.deepEqual(await offers(box, `${name} --`), [...flags, '--quiet', '--json', '--help']);
  }
});

test('arguments are offered by their place', async (t) => {
  const box = sandbox(t);
  box.preinstall('tofu', '1.6.2');
  const expected = {
    'use te': ['terraform', 'terragrunt', 'terramate'],
    '-C use use --global opentofu 1': ['1.6.2'],
    'tofu use 1': ['1.6.2'],
    'tofu li': ['list', 'list-remote'],
    'uninstall tofu ': ['1.6.2'],
    'use tofu 1.6.2 ': [],
    'use tofu@1': ['tofu@1.6.2'],
    'exec tofu@1': ['tofu@1.6.2'],
    'exec tofu -- -': 'files',
    'which -C ': 'folders',
    'env --shell f': ['fish'],
    'ci --service a': ['azure'],
    'config s': ['set'],
    'config set auto': ['auto_install'],
    'config set verify ': ['signature', 'checksum'],
    'config set tofu_default 1': ['1.6.2'],
    'import tenv m': ['mise'],
    'help pru': ['prune'],
    'nonsense ': [],
  };
  for (const [line, words] of Object.entries(expected))
    assert.deepEqual(await offers(box, line), words, line);
});

test('released versions come from the cache, never from the network', async (t) => {
  const mirror = await startMirror(t, { tofu: ['1.6.2', '1.7.0-rc1', '1.7.0'] });
  const box = sandbox(t, { env: mirror.env });
  box.preinstall('tofu', '1.6.2');
  const ask = async (current) =>
    succeeded(await box.tfx(['__complete', `--current=${current}`, '--', 'use', 'tofu'])).stdout;
  assert.equal(await ask('1'), '1.6.2\tinstalled\n');
  assert.deepEqual(mirror.requests, []);
  succeeded(await box.tfx(['list-remote', 'tofu']));
  assert.equal(await ask('1'), '1.7.0\t\n1.6.2\tinstalled\n');
  assert.equal(await ask('1.7.0-'), '1.7.0-rc1\t\n');
  assert.equal(mirror.requests.length, 1);
});

test("completion takes the user's shell, and refuses one without a script", async (t) => {
  const box = sandbox(t, { env: { SHELL: '/bin/zsh' } });
  assert.match(succeeded(await box.tfx(['completion'])).stdout, /^#compdef tfx/);
  failed(await box.tfx(['completion', 'cmd']), /bash, zsh, fish, powershell/);
  failed(await box.tfx(['completion', 'fsh']), /Did you mean/);
});
