// A Terraform project that is ready to migrate, with stand-ins for the engines and both registries.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMirror } from './mirror.js';
import { HOSTS, lockText, startRegistries } from './registries.js';
import { cli, sandbox } from './sandbox.js';

export const LOCK = '.terraform.lock.hcl';
export const PLATFORMS = ['darwin_arm64', 'linux_amd64', 'linux_arm64'];

const PINNED = [
  { name: 'acme/dns', version: '1.0.0', platforms: PLATFORMS },
  { name: 'hashicorp/null', version: '3.2.3', platforms: PLATFORMS },
];

export const providersBlock = (...lines) =>
  `terraform {\n  required_providers {\n${lines.map((line) => `    ${line}\n`).join('')}  }\n}\n`;
export const MAIN = `${providersBlock('dns = { source = "acme/dns" }')}resource "null_resource" "a" {}\n`;

/** `pinned` replaces the providers in the lock file. `lockOf(engine)` is that file as the engine would have it. */
export async function migrationSandbox(
  t,
  { files = {}, pinned = PINNED, tofu = ['1.6.2', '1.9.1', '1.11.5'] } = {},
) {
  const registries = await startRegistries(t, [...pinned, { name: 'hashicorp/null', version: '3.2.4' }]);
  const mirror = await startMirror(t, { terraform: ['1.5.7', '1.15.5'], tofu });
  const entriesOf = (engine) =>
    pinned.map(({ name, version }) => [
      `${HOSTS[engine]}/${name}`,
      version,
      registries[engine].release(name, version).hashes,
      `>= ${version}`,
    ]);
  const lockOf = (engine) => lockText(engine, entriesOf(engine));
  const box = sandbox(t, {
    env: { ...mirror.env, ...registries.env },
    files: { 'main.tf': MAIN, '.terraform-version': '1.5.7\n', [LOCK]: lockOf('terraform'), ...files },
  });
  return {
    ...box,
    registries,
    mirror,
    entriesOf,
    lockOf,
    migrate: (...args) => box.tfx(['migrate', ...args]),
  };
}

/** Every file of the project, with its mode and its bytes. */
export function snapshot({ project }) {
  const names = readdirSync(project, { recursive: true }).filter((name) =>
    statSync(join(project, name)).isFile(),
  );
  return Object.fromEntries(
    names.map((name) => [
      name,
      `${statSync(join(project, name)).mode} ${readFileSync(join(project, name), 'latin1')}`,
    ]),
  );
}

/** Runs `tfx migrate`, or another command, so that `fault`, a statement, comes just before its nth rename into the project or of its backup. */
export function withFault(box, nth, fault, args, command = 'migrate') {
  const preload = `${box.root}/fault.cjs`;
  writeFileSync(
    preload,
    `const fs = require('node:fs');
    const { renameSync } = fs;
    let count = 0;
    fs.renameSync = (from, to) => {
      const counts = to.startsWith(${JSON.stringify(box.project)}) || to.endsWith('.applied.json');
      if (counts && ++count === ${nth}) ${fault};
      renameSync(from, to);
    };`,
  );
  return box.run(process.execPath, ['--require', preload, cli, command, ...args]);
}

export const signal = (name) => `process.kill(process.pid, '${name}')`;
