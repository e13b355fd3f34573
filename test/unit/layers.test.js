import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { checkout } from '../support/sandbox.js';

test('imports run down the table in docs/architecture.md, and never up', () => {
  const page = readFileSync(join(checkout, 'docs/architecture.md'), 'utf8');
  const rows = page
    .split('\n## ')[0]
    .match(/^\| `[^|]+/gm)
    .slice(1);
  const levelOf = (path) =>
    rows.findIndex((row) => row.includes(`\`${path.replace(/\/.*/, '/').replace(/\.js$/, '.ts')}\``));
  const files = readdirSync(join(checkout, 'src'), { recursive: true }).filter((name) =>
    name.endsWith('.ts'),
  );
  const upward = files.flatMap((file) => {
    assert.notEqual(levelOf(file), -1, `${file} is not in the table`);
    const imports = [
      ...readFileSync(join(checkout, 'src', file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g),
    ];
    const targets = imports.map(([, target]) => join(dirname(file), target));
    return targets
      .filter((target) => levelOf(target) < levelOf(file))
      .map((target) => `${file} imports ${target}`);
  });
  assert.deepEqual(upward, []);
});
