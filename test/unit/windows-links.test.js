// The file work behind the .exe shims. scripts/try-windows.js runs the shims themselves.
import assert from 'node:assert/strict';
import { readdirSync, renameSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { readLinkRecord, removeLink, renewLink } from '../../dist/shim/setup/windows-links.js';
import { checkout, sandbox } from '../support/sandbox.js';

test('a record of format 1 still says what its link stands for', () => {
  const { format, shim, program } = readLinkRecord(join(checkout, 'test/stored/exe-shim-1/tofu.EXE'));
  assert.deepEqual(
    [format, shim, program],
    [1, 'tofu', 'C:\\Users\\José\\AppData\\Local\\Programs\\tfx\\tfx.exe'],
  );
});

test("a program with no record, or with Scoop's, is not a shim", (t) => {
  const box = sandbox(t, { files: { 'tfx.shim': 'path = "C:\\scoop\\tfx.exe"', 'a.shim': 'null' } });
  for (const name of ['tfx.exe', 'a.exe', 'b.exe']) assert.equal(readLinkRecord(box.path(name)), undefined);
});

test('a link follows a replaced program, and leaves nothing behind', (t) => {
  const box = sandbox(t, { files: { 'tfx.exe': 'old', newer: 'new', 'shims/tofu.exe.1.old': 'older' } });
  const [link, program] = [box.path('shims/tofu.exe'), box.path('tfx.exe')];
  utimesSync(program, 1e9, 1e9);
  renewLink(link, program);
  assert.equal(statSync(link).ino, statSync(program).ino);

  renameSync(box.path('newer'), program);
  renewLink(link, program);
  assert.deepEqual([box.read(link), readdirSync(box.path('shims'))], ['new', ['tofu.exe']]);

  assert.throws(() => renewLink(link, box.path('gone.exe')), /tofu\.exe/);
  assert.equal(box.read(link), 'new');
  removeLink(link);
  assert.deepEqual(readdirSync(box.path('shims')), []);
});
