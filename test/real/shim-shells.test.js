import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'node:test';
import { needs, systemProgram } from '../support/optional.js';
import { testShims } from '../support/shim-behaviour.js';

for (const name of ['dash', 'busybox']) {
  const program = systemProgram(name);
  describe(`the shims under ${name}`, { ...needs(program), concurrency: 2 }, () => {
    testShims((box) => {
      symlinkSync(program, join(box.root, 'sh'));
      return join(box.root, 'sh');
    });
  });
}
