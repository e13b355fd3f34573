// The real engines judge what `upgrade` writes.
import assert from 'node:assert/strict';
import test from 'node:test';
import { needs, realProgram } from '../support/optional.js';
import { failed, sandbox, succeeded } from '../support/sandbox.js';
import { calls, requires } from '../support/upgrading.js';

const MOVES = [
  ['terraform', '.terraform-version', '1.5.7', '1.15.5'],
  ['tofu', '.opentofu-version', '1.9.1', '1.11.5'],
];

for (const [engine, pin, old, target] of MOVES) {
  const programs = needs(realProgram(engine, old), realProgram(engine, target));
  test(
    `${engine} ${target} accepts the fixed root, and ${old} still accepts its neighbour`,
    programs,
    async (t) => {
      const patchesOnly = requires(`~> ${old.replace(/\d+$/, '0')}`);
      const box = sandbox(t, {
        files: {
          '.git/HEAD': '',
          [`moves/${pin}`]: `${old}\n`,
          'moves/main.tf': patchesOnly + calls('../shared'),
          'moves/v.tf.json': JSON.stringify({ terraform: { required_version: `>= 1.3, <= ${old}` } }),
          [`stays/${pin}`]: `${old}\n`,
          'stays/main.tf': calls('../shared'),
          'shared/main.tf': `${patchesOnly}resource "terraform_data" "a" {}\n`,
        },
      });
      for (const version of [old, target])
        box.preinstall(engine, version, `#!/bin/sh\nexec '${realProgram(engine, version)}' "$@"\n`);
      const run = (cwd, ...args) => box.shim('terraform', args, { cwd });
      const upgrade = (...args) => box.tfx(['upgrade', '-C', 'moves', ...args]);
      const settledOn = async (cwd) => {
        succeeded(await run(cwd, 'plan', '-detailed-exitcode'));
        return JSON.parse((await run(cwd, 'version', '-json')).stdout).terraform_version;
      };
      succeeded(await box.tfx(['setup']));
      for (const root of ['moves', 'stays']) {
        succeeded(await run(root, 'init'));
        succeeded(await run(root, 'apply', '-auto-approve'));
      }

      failed(await upgrade(target), /3 things block/);
      failed(await upgrade(target, '--force', '--verify'), /Unsupported \w+ Core version/);
      assert.match(
        succeeded(await upgrade(target, '--fix', '--verify', '--compare')).stderr,
        /Both plan the same/,
      );
      assert.deepEqual([await settledOn('moves'), await settledOn('stays')], [target, old]);
      succeeded(await upgrade('--undo'));
      assert.equal(await settledOn('moves'), old);
    },
  );
}
