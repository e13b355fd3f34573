// Whether reading modules, checking a Terragrunt estate and migrating a monorepo take time in proportion to
// their size, and what the scanner's fast path saves.
import { evaluate } from '../../dist/hcl/evaluate.js';
import { parseJson } from '../../dist/hcl/json.js';
import { parseNative } from '../../dist/hcl/native.js';
import { component, generate, include, requires, source } from '../../test/support/estate.js';
import { LOCK, MAIN, migrationSandbox } from '../../test/support/migration.js';
import { sandbox, succeeded, TFX } from '../../test/support/sandbox.js';
import { ratioRow, timeInTurns } from './measure.js';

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

/** The fast path takes only the usual types of block, so another name for them turns it off. */
function fastPathRow(t) {
  const jobs = ['resource', 'resourc_'].map((type) => {
    const block = `${type} "aws_instance" "a" {\n  ami  = var.ami # b\n  tags = { Name = "\${var.prefix}-a" }\n}\n`;
    const box = sandbox(t, {
      files: { 'main.tf': requires('~> 1.5') + block.repeat((125 * 1024) / block.length) },
    });
    box.preinstall('terraform', '1.5.7');
    return { argv: [...TFX, 'which'], cwd: box.project, env: box.env };
  });
  return ratioRow(
    'tfx which in a module of 125 KB',
    "the same without the scanner's fast path",
    timeInTurns(jobs, 21),
    { aim: 0.9 },
  );
}

/** One unit in ten comes from a stack, and one in ten has an include that cannot be worked out. */
function estateCheck(t, units) {
  const box = sandbox(t, {
    files: { '.git/HEAD': '', 'module/main.tf': '', 'root.hcl': generate(requires('~> 1.5')) },
  });
  box.preinstall('terraform', '1.5.7');
  box.preinstall('terragrunt', '1.0.6');
  const unit = include('root') + source('"${get_repo_root()}/module"');
  const kinds = [
    ['terragrunt.stack.hcl', component('unit', '../unit2', 'app')],
    ['terragrunt.hcl', 'include {\n  path = run_cmd("where")\n}\n'],
  ];
  for (let index = 0; index < units; index++) {
    const [name, text] = kinds[index % 10] ?? ['terragrunt.hcl', unit];
    box.write({ [`live/unit${index}/${name}`]: text });
  }
  return { argv: [...TFX, 'check', '-r'], cwd: box.project, env: box.env };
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
  const estates = timeInTurns([estateCheck(t, 2000), estateCheck(t, 200)], 3);
  return [
    scans.sort((a, b) => b.value - a.value)[0],
    growthRow(`Migrate ${FEW_ROOTS * LARGER_BY} roots`, migrations, ''),
    ratioRow('check -r on 2,000 Terragrunt units', 'the same on 200', estates, { must: 10 }),
    fastPathRow(t),
  ];
}
