import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { test } from 'node:test';
import { writeArchive } from '../../scripts/standalone/archive.js';
import { needs, systemProgram } from '../support/optional.js';
import { sandbox, succeeded } from '../support/sandbox.js';

for (const [format, unpacker, option] of [
  ['tar.gz', systemProgram('tar'), '-xf'],
  ['zip', systemProgram('unzip'), '-o'],
]) {
  test(
    `a ${format} is the same for one program, and dates another differently`,
    needs(unpacker),
    async (t) => {
      async function release(program) {
        const box = sandbox(t, { files: { 'in/tfx': program, 'in/LICENSE': 'MIT' } });
        await writeArchive(box.path('archive'), format, box.path('in'), ['tfx', 'LICENSE']);
        succeeded(await box.run(unpacker, [option, 'archive']));
        const { mode, mtimeMs } = statSync(box.path('tfx'));
        return { bytes: readFileSync(box.path('archive')), mode, mtimeMs };
      }
      const first = await release('one');
      assert.equal(first.mode & 0o777, 0o755);
      assert.deepEqual(await release('one'), first);
      assert.ok(Math.abs((await release('two')).mtimeMs - first.mtimeMs) > 2000);
    },
  );
}
