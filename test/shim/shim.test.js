import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { sandbox, succeeded } from '../support/sandbox.js';
import { testShims } from '../support/shim-behaviour.js';

describe('the shims', { concurrency: 2 }, () => testShims());

test('the shims run under the bash that this run of the tests is for', async (t) => {
  const box = sandbox(t);
  succeeded(await box.tfx(['setup']));
  const [firstLine] = box.read(join(box.shims, 'terraform')).split('\n');
  assert.ok(firstLine.endsWith(`${process.env.TFX_TEST_BASH ?? '/bash'} -p`), firstLine);
});
