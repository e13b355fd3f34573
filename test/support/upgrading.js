// A repository with pins, and a mirror with a few releases of each tool.
import { startMirror } from './mirror.js';
import { sandbox } from './sandbox.js';

const RELEASES = {
  terraform: ['1.5.5', '1.5.7', '1.6.6', '1.9.8', '1.10.0-rc1'],
  tofu: ['1.7.3', '1.9.1', '1.12.0'],
  terragrunt: ['0.80.0', '0.81.1'],
};

export const WORKFLOW = '.github/workflows/ci.yml';
export const requires = (constraint) => `terraform {\n  required_version = "${constraint}"\n}\n`;
export const calls = (source) => `module "m" {\n  source = "${source}"\n}\n`;
export const workflow = (version) =>
  `jobs:\n  plan:\n    steps:\n      - uses: hashicorp/setup-terraform@v3\n        with:\n          terraform_version: '${version}' # not 1.5.7\n`;

export async function upgradeSandbox(t, files, releases = RELEASES) {
  const mirror = await startMirror(t, releases);
  const box = sandbox(t, { env: mirror.env, files: { '.git/HEAD': '', ...files } });
  return { ...box, mirror, upgrade: (...args) => box.tfx(['upgrade', ...args]) };
}
