// `tfx lock -r` against a loop of `providers lock`, with packages that hold a real provider.
import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { lockSandbox, PROVIDERS, withRoots } from '../../test/support/locking.js';
import { LOCK, PLATFORMS } from '../../test/support/migration.js';
import { condaPath, realProgram, systemProgram } from '../../test/support/optional.js';
import { succeeded, TFX } from '../../test/support/sandbox.js';
import { median, ratioRow } from './measure.js';

const ROOTS = Array.from({ length: 50 }, (_, index) => `roots/${index}`);
const ROUNDS = 3;
const LARGER_BY = 8;
const PROGRAM =
  'plugins/registry.terraform.io/hashicorp/null/3.2.4/linux_amd64/terraform-provider-null_v3.2.4';

async function estate(t, filler) {
  const providers = PROVIDERS.map((it) => ({ ...it, filler, only: 'terraform' }));
  const box = await lockSandbox(t, { providers });
  /** Milliseconds, from an empty cache. Whoever does the work must arrive at the same files. */
  async function time(work) {
    rmSync(box.tfxHome, { recursive: true, force: true });
    withRoots(box, ROOTS);
    const start = performance.now();
    await work();
    const elapsed = performance.now() - start;
    for (const root of ROOTS) assert.equal(box.read(`${root}/${LOCK}`), box.lockOf());
    return elapsed;
  }
  return { box, time };
}

async function measureTfx({ box, time }) {
  const report = join(box.root, 'peak');
  const args = ['-f', '%M', '-o', report, ...TFX, 'lock', '-r', '--platform', PLATFORMS.join()];
  const [times, peaks] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    times.push(
      await time(async () => succeeded(await box.run(systemProgram('time'), args, { cwd: 'roots' }))),
    );
    peaks.push(Number(readFileSync(report, 'utf8')) / 1024);
  }
  return { milliseconds: median(times), peakMib: Math.max(...peaks) };
}

function measureEngine({ box, time }) {
  const args = ['providers', 'lock', ...PLATFORMS.map((it) => `-platform=${it}`)];
  return time(async () => {
    for (const cwd of ROOTS) succeeded(await box.run(realProgram('terraform', '1.15.5'), args, { cwd }));
  });
}

export default async function lockBenchmark(t) {
  const program = readFileSync(condaPath('terraform-provider-null', '3.2.4', PROGRAM));
  const usual = await estate(t, program);
  const ours = await measureTfx(usual);
  const theirs = await measureEngine(usual);
  const larger = await measureTfx(await estate(t, Buffer.concat(Array(LARGER_BY).fill(program))));
  return [
    ratioRow(
      `lock -r: ${ROOTS.length} roots, ${PROVIDERS.length} providers, ${PLATFORMS.length} platforms`,
      "Terraform 1.15.5's providers lock in each",
      [ours.milliseconds, theirs],
      { must: 0.1, aim: 0.05 },
    ),
    {
      work: `Its peak memory with packages ${LARGER_BY} times as large`,
      against: `packages of ${(program.length / 2 ** 20).toFixed(0)} MiB unpacked`,
      ...{ value: larger.peakMib / ours.peakMib, unit: 'x', must: 1.25, aim: 1.1 },
      detail: `${larger.peakMib.toFixed(0)} MiB against ${ours.peakMib.toFixed(0)} MiB`,
    },
  ];
}
