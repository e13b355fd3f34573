import assert from 'node:assert/strict';
import { rmSync, utimesSync } from 'node:fs';
import test from 'node:test';
import { LOCK, MAIN, migrationSandbox } from '../support/migration.js';
import { HOSTS, lockText } from '../support/registries.js';
import { failed, succeeded } from '../support/sandbox.js';

const EXPLICIT = MAIN.replace('"acme/', `"${HOSTS.terraform}/acme/`);
const REMOVED = 'removed {\n  from = a.b\n}\n';

async function unitSandbox(t, source, more = '') {
  const files = { 'terragrunt.hcl': `terraform {\n  source = "${source}"\n}\n${more}` };
  const box = await migrationSandbox(t, { files });
  rmSync(box.path('main.tf'));
  return box;
}

test("a unit's local module is checked and fixed like its own files", async (t) => {
  const box = await unitSandbox(t, '../modules//net');
  const old = 'terraform {\n  required_version = "~> 1.5.0"\n}\n';
  box.write({ '../modules/net/main.tf': EXPLICIT, '../modules/net/old.tf': old + REMOVED });
  failed(await box.migrate('tofu'), /old\.tf:4: Without `lifecycle`[^]*old\.tf:2: required_version/);
  box.write({ '../modules/net/old.tf': old });
  succeeded(await box.migrate('tofu', '--fix'));
  assert.deepEqual([box.read('../modules/net/main.tf'), box.read(LOCK)], [MAIN, box.lockOf('tofu')]);
});

test("a unit's remote module is read from its last working copy, and never edited", async (t) => {
  const box = await unitSandbox(t, 'tfr:///acme/net/aws', 'terraform_version_constraint = "~> 1.5.0"\n');
  assert.match(
    succeeded(await box.migrate('tofu', '--fix', '--dry-run')).stderr,
    /terragrunt\.hcl:2: .*unchecked\. Run `terragrunt init`/,
  );
  const [stale, last] = ['a', 'b'].map((name) => `.terragrunt-cache/${name}/hash/net`);
  for (const [copy, main] of Object.entries({ [stale]: REMOVED, [last]: EXPLICIT })) {
    box.write({ [`${copy}/main.tf`]: main });
    for (const name of ['terragrunt.hcl', LOCK]) box.write({ [`${copy}/${name}`]: box.read(name) });
  }
  utimesSync(box.path(`${stale}/terragrunt.hcl`), 1, 1);
  assert.match(succeeded(await box.migrate('tofu', '--fix')).stderr, /names registry.*downloaded module/);
  assert.equal(box.read(`${last}/main.tf`), EXPLICIT);
  assert.equal(box.read(LOCK), lockText('tofu', [box.entriesOf('tofu')[1], box.entriesOf('terraform')[0]]));
});
