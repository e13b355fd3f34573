// Shows tfx's main job with no internet: a signed mirror on loopback, and a scratch home.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { startMirror } from '../test/support/mirror.js';
import { realProgram } from '../test/support/optional.js';
import { cli, sandbox } from '../test/support/sandbox.js';
import { withCleanUp } from './clean-up.js';

const VERSIONS = { terraform: '1.5.7', tofu: '1.9.1' };
const isReal = Object.entries(VERSIONS).every(([tool, version]) => existsSync(realProgram(tool, version)));

const files = {
  'main.tf': `terraform {
  required_version = ">= 1.5"
}
resource "terraform_data" "greeting" { input = "hello" }
output "greeting" { value = terraform_data.greeting.output }
`,
  '.tfx.json': '{ "policy": { "terraform": { "min": "1.6", "message": "Ask the platform team." } } }\n',
};

// Each with the exit status that it should have.
const STEPS = [
  ['tfx use tofu 1.9', 0],
  ['terraform version', 0],
  ['terraform init', 0],
  ['terraform plan -detailed-exitcode', isReal ? 2 : 0],
  ['terraform apply -auto-approve', 0],
  ['terraform output -json', 0],
  ['tfx which --explain', 0],
  ['tfx use terraform 1.5', 0],
  ['terraform validate', 0],
  ['tfx list', 0],
];

console.log(
  isReal
    ? 'This demo runs the real Terraform and OpenTofu.'
    : 'This demo runs stand-ins that only echo their arguments. For the real engines, run scripts/fetch-engines.sh first.',
);
await withCleanUp(async (t) => {
  const release = (tool, version) => [isReal ? { version, program: realProgram(tool, version) } : version];
  const mirror = await startMirror(
    t,
    Object.fromEntries(Object.entries(VERSIONS).map(([tool, version]) => [tool, release(tool, version)])),
  );
  const box = sandbox(t, {
    env: { ...mirror.env, TF_IN_AUTOMATION: '1', TF_CLI_ARGS: process.stdout.isTTY ? '' : '-no-color' },
    files,
  });
  for (const [line, expected] of STEPS) {
    console.log(`\n$ ${line}`);
    const [name, ...args] = line.split(' ');
    const command = name === 'tfx' ? [process.execPath, [cli, ...args]] : [join(box.shims, name), args];
    const { status } = await box.run(...command, { stdio: ['ignore', 'inherit', 'inherit'] });
    if (status !== 0) console.log(`(exit status ${status})`);
    if (status !== expected) throw new Error(`${line} should have ended with status ${expected}`);
  }
});
