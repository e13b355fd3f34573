// test/stored/ holds files as earlier releases wrote them. Never edit them: add a directory for a new format.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { checkout, sandbox, standIn, succeeded } from '../support/sandbox.js';

function homeOfFormat1(t) {
  const box = sandbox(t);
  const values = { ROOT: box.root, PACKAGE: checkout, NODE: process.execPath };
  const stored = (name) =>
    readFileSync(join(checkout, 'test/stored/format-1', `${name}.txt`), 'utf8').replace(
      /@([A-Z]{4,})@/g,
      (_, key) => values[key],
    );
  const directoryHash = createHash('sha256').update(box.project).digest('hex').slice(0, 16);
  box.write({
    '../../tfx/shims/tofu': stored('shim'),
    '../../tfx/config.json': stored('config'),
    '../../tfx/versions/tofu/1.6.2/receipt.json': stored('receipt'),
    '../../tfx/versions/tofu/1.6.2/tofu': standIn('tofu', '1.6.2'),
    [`../../tfx/migrations/00000001-${directoryHash}.applied.json`]: stored('backup'),
  });
  return { box, backup: JSON.parse(stored('backup')) };
}

test('a shim, config and receipt of format 1 still serve', async (t) => {
  const { box } = homeOfFormat1(t);
  box.preinstall('tofu', '1.9.1');
  for (let call = 0; call < 2; call++) {
    assert.deepEqual(await box.shim('tofu', ['plan']), {
      status: 0,
      signal: null,
      stdout: 'tofu 1.6.2 plan\n',
      stderr: '',
    });
  }
  const { version, verification } = (await box.json(['list'])).installed.find(({ active }) => active);
  assert.deepEqual([version, verification], ['1.6.2', 'signature']);
});

test('a migration backup of format 1 can still be undone', async (t) => {
  const { box, backup } = homeOfFormat1(t);
  for (const { path, after } of backup.files) box.write({ [path]: Buffer.from(after, 'base64') });
  succeeded(await box.tfx(['migrate', '--undo']));
  assert.match(box.read('.terraform.lock.hcl'), /^provider "registry\.terraform\.io\/acme\/a"/);
  assert.ok(!existsSync(box.path('.opentofu-version')));
});
