// The peak memory of `tfx plan-summary` on 200 MB of each kind of input, against what 20 MB takes.
import assert from 'node:assert/strict';
import { closeSync, openSync, writeSync } from 'node:fs';
import { systemProgram } from '../../test/support/optional.js';
import { cli, sandbox, succeeded } from '../../test/support/sandbox.js';

const resource = { addr: 'module.app.terraform_data.item["key"]', resource_type: 'terraform_data' };
const after = { tags: { team: 'a "quoted" name' }, ports: [80, 443], enabled: true, note: 'x'.repeat(200) };
const DOCUMENT = '{"format_version":"1.2","errored":false,"resource_changes":[';

/** Each is a head, a part that is repeated, a tail, and the additions in that many parts. */
const INPUTS = {
  'a plan -json stream': [
    '{"type":"version"}\n',
    `${JSON.stringify({ '@level': 'info', '@message': 'Plan to create', change: { resource, action: 'create' }, type: 'planned_change' })}\n`,
    '{"type":"change_summary","changes":{"operation":"plan"}}\n',
    (parts) => parts,
  ],
  'one line of show -json': [
    DOCUMENT,
    `${JSON.stringify({ address: resource.addr, mode: 'managed', change: { actions: ['create'], after } })},`,
    '{"change":{"actions":["no-op"]}}]}',
    (parts) => parts,
  ],
  'one string in show -json': [
    `${DOCUMENT}{"change":{"actions":["create"],"after":{"content":"`,
    `${'x'.repeat(76)}\\n`,
    '"}}}]}',
    () => 1,
  ],
};

async function measure(box, [head, part, tail, additions], megabytes) {
  const perBlock = Math.ceil(1e6 / part.length);
  const file = openSync(box.path('plan.json'), 'w');
  writeSync(file, head);
  for (let block = 0; block < megabytes; block++) writeSync(file, part.repeat(perBlock));
  writeSync(file, tail);
  closeSync(file);

  const started = performance.now();
  const args = ['-f', '%M', process.execPath, cli, 'plan-summary', '--json', 'plan.json'];
  const { stdout, stderr } = succeeded(await box.run(systemProgram('time'), args));
  assert.equal(JSON.parse(stdout).add, additions(perBlock * megabytes));
  return { mebibytes: Number(stderr) / 1024, seconds: (performance.now() - started) / 1000 };
}

export default async function planSummary(t) {
  const box = sandbox(t);
  const rows = [];
  for (const [name, input] of Object.entries(INPUTS)) {
    const [small, large] = [await measure(box, input, 20), await measure(box, input, 200)];
    rows.push({
      work: `plan-summary, peak memory on 200 MB: ${name}`,
      against: 'the same on 20 MB',
      value: large.mebibytes / small.mebibytes,
      unit: 'x',
      must: 2,
      aim: 1.3,
      detail: `${large.mebibytes.toFixed(0)} MiB against ${small.mebibytes.toFixed(0)} MiB; ${large.seconds.toFixed(1)} s`,
    });
  }
  return rows;
}
