// Whether reading modules and migrating a monorepo take time in proportion to their size.
import { evaluate } from '../../dist/hcl/evaluate.js';
import { parseJson } from '../../dist/hcl/json.js';
import { parseNative } from '../../dist/hcl/native.js';
import { LOCK, MAIN, migrationSandbox } from '../../test/support/migration.js';
import { succeeded } from '../../test/support/sandbox.js';

const LARGER_BY = 8;
const SMALL_BYTES = 256 * 1024;
const FEW_ROOTS = 100;

/** What comes first, and what is then repeated to the end of the file. */
const SHAPES = {
  resources: [parseNative, '', 'resource "a_b" "c" {\n  d = "${var.e}-f" # g\n  h = [1, { i = 2 }]\n}\n'],
  'one list': [parseNative, 'a = [', '"b", '],
  'one sum': [parseNative, 'a = 1', ' + 1'],
  'one heredoc': [parseNative, 'a = <<END\n', '  EN ${b} $ %\n'],
  'open strings': [parseNative, '', 'a = "b\n'],
  'open comments': [parseNative, '', '/* '],
  'open heredocs': [parseNative, '', '<<a'],
  'stray brackets': [parseNative, 'a = (', ']'],
  'repeated JSON keys': [parseJson, '{', '"terraform": {"a": "${b}"}, '],
};

async function fastest(rounds, work) {
  let best = Infinity;
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    await work();
    best = Math.min(best, performance.now() - start);
  }
  return best;
}

function timeToRead([parse, head, unit], bytes) {
  const text = head + unit.repeat(bytes / unit.length);
  return fastest(5, () => {
    const { body } = parse(text);
    for (const attribute of body.attributes) evaluate(attribute.expression());
    body.mentions();
  });
}

async function timeToMigrate(t, roots) {
  const box = await migrationSandbox(t, { files: { 'shared/main.tf': MAIN } });
  const files = { 'main.tf': `${MAIN}module "s" {\n  source = "../shared"\n}\n`, [LOCK]: box.read(LOCK) };
  for (let index = 0; index < roots; index++) {
    for (const [name, text] of Object.entries(files)) box.write({ [`r${index}/${name}`]: text });
  }
  return fastest(1, async () => succeeded(await box.migrate('tofu', '-r')));
}

function growthRow(work, [small, large], detail) {
  return {
    ...{ work, against: `${LARGER_BY} times that for an eighth of it`, unit: 'x', must: 3, aim: 1.5 },
    value: large / (small * LARGER_BY),
    detail: `${detail}${large.toFixed(0)} ms against ${small.toFixed(0)} ms`,
  };
}

export default async function modulesBenchmark(t) {
  const scans = [];
  for (const [name, shape] of Object.entries(SHAPES)) {
    const times = [await timeToRead(shape, SMALL_BYTES), await timeToRead(shape, SMALL_BYTES * LARGER_BY)];
    // For a shape that is read in no time, the ratio is noise.
    if (times[1] > 25) scans.push(growthRow('Scan 2 MiB of HCL', times, `worst shape (${name}): `));
  }
  const migrations = [await timeToMigrate(t, FEW_ROOTS), await timeToMigrate(t, FEW_ROOTS * LARGER_BY)];
  return [
    scans.sort((a, b) => b.value - a.value)[0],
    growthRow(`Migrate ${FEW_ROOTS * LARGER_BY} roots`, migrations, ''),
  ];
}
