// Signed stand-ins for the two provider registries, on loopback. As on the real ones, `hashicorp/*` is built
// twice, and a third party's packages are the same on both.
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startServer } from './mirror.js';
import { makeSigner, sha256, thisPlatform, zipOf } from './releases.js';

export const HOSTS = { terraform: 'registry.terraform.io', tofu: 'registry.opentofu.org' };

/** Written apart from src/migrate, so that a mistake there fails a test. */
function unpackedHash(entries) {
  const lines = Object.keys(entries)
    .sort()
    .map((name) => `${sha256(entries[name])}  ${name}\n`);
  return `h1:${createHash('sha256').update(lines.join('')).digest('base64')}`;
}

async function makeProvider(
  host,
  { name, version, program, filler, platforms = [thisPlatform], rebuilt = name.startsWith('hashicorp/') },
) {
  const stem = `terraform-provider-${name.split('/')[1]}`;
  const builds = {};
  for (const platform of platforms) {
    const entries = {
      [`${stem}_v${version}`]:
        platform === thisPlatform && program ? program : `${name} ${version} ${platform}`,
      'LICENSE.txt': rebuilt ? `Built for ${host}.\n` : 'Built by its publisher.\n',
      ...(filler && { filler }),
    };
    const zip = await zipOf(entries, { level: program ? 0 : 1 });
    builds[platform] = {
      file: `${stem}_${version}_${platform}.zip`,
      zip,
      sum: sha256(zip),
      h1: unpackedHash(entries),
    };
  }
  const signed = [
    ...Object.values(builds),
    { file: `${stem}_${version}_manifest.json`, sum: sha256('manifest') },
  ];
  const hashes = [
    ...Object.values(builds).map(({ h1 }) => h1),
    ...signed.map(({ sum }) => `zh:${sum}`),
  ].sort();
  return { name, version, builds, hashes, sums: signed.map(({ file, sum }) => `${sum}  ${file}\n`).join('') };
}

async function startRegistry(t, host, providers, signer, tls) {
  const releases = [];
  for (const provider of providers) releases.push(await makeProvider(host, provider));
  const answers = new Map([['/.well-known/terraform.json', { 'providers.v1': '/v1/' }]]);
  for (const { name, version, builds, sums } of releases) {
    const files = `/files/${name}/${version}`;
    answers.set(`${files}/SUMS`, Buffer.from(sums)).set(`${files}/SUMS.sig`, await signer.sign(sums));
    const platforms = Object.entries(builds).map(([platform, { file, zip, sum }]) => {
      const [os, arch] = platform.split('_');
      answers.set(`${files}/${file}`, zip).set(`/v1/${name}/${version}/download/${os}/${arch}`, {
        ...{ os, arch, protocols: ['5.0'], filename: file, shasum: sum, download_url: `${files}/${file}` },
        ...{ shasums_url: `${files}/SUMS`, shasums_signature_url: `${files}/SUMS.sig` },
        signing_keys: {
          gpg_public_keys: [{ key_id: signer.fingerprint.slice(-16), ascii_armor: signer.publicKey }],
        },
      });
      return { os, arch };
    });
    const earlier = answers.get(`/v1/${name}/versions`)?.versions ?? [];
    answers.set(`/v1/${name}/versions`, {
      versions: [...earlier, { version, protocols: ['5.0'], platforms }],
    });
  }

  const handle = ({ url: path, headers: { authorization } }, response) => {
    registry.requests.push({ path, authorization });
    const isDenied =
      registry.token && path.startsWith('/v1/') && authorization !== `Bearer ${registry.token}`;
    const answer = answers.get(path);
    if (isDenied || !answer) response.writeHead(isDenied ? 401 : 404).end();
    else if (Buffer.isBuffer(answer)) response.end(answer);
    else response.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
  };
  const registry = {
    ...(await startServer(t, handle, tls)),
    /** By path: bytes, or what is sent as JSON. Tests may change them. */
    answers,
    requests: [],
    /** Set it to demand a bearer token. */
    token: undefined,
    downloads: () => registry.requests.map(({ path }) => path).filter((path) => path.endsWith('.zip')),
    /** `hashes` is what a complete lock entry holds; `builds` has each platform's `h1`, `sum` and `zip`. */
    release: (name, version) => releases.find((it) => it.name === name && it.version === version),
    /** Changes each answer that describes a package. */
    alterPackages: (change) =>
      [...answers].forEach(([path, answer]) => path.includes('/download/') && change(answer)),
  };
  return registry;
}

let sharedSigner;

/**
 * A provider is `{ name, version, platforms?, program?: bytes, filler?: bytes, rebuilt?, only?: engine }`, where `filler`
 * goes into every package. `env` points at both registries.
 */
export async function startRegistries(t, providers, { tls } = {}) {
  // Old engines know only RSA keys.
  const signer = await (sharedSigner ??= makeSigner({ type: 'rsa', rsaBits: 2048 }));
  const registries = {};
  for (const [engine, host] of Object.entries(HOSTS)) {
    registries[engine] = await startRegistry(
      t,
      host,
      providers.filter(({ only = engine }) => only === engine),
      signer,
      tls,
    );
  }
  const config = Object.entries(HOSTS)
    .map(
      ([engine, host]) =>
        `host "${host}" {\n  services = { "providers.v1" = "${registries[engine].url}/v1/" }\n}\n`,
    )
    .join('');
  const directory = mkdtempSync(join(tmpdir(), 'tfx-registries-'));
  t.after(() => rmSync(directory, { recursive: true, force: true }));
  writeFileSync(join(directory, 'cli.tfrc'), config);
  return { ...registries, config, env: { TF_CLI_CONFIG_FILE: join(directory, 'cli.tfrc') } };
}

/** A lock file as `engine` writes it. An entry is `[address, version, hashes, constraints?]`, already in order. */
export function lockText(engine, entries) {
  const blocks = entries.map(([address, version, hashes, constraints]) => {
    const head = constraints
      ? `  version     = "${version}"\n  constraints = "${constraints}"\n`
      : `  version = "${version}"\n`;
    const list =
      hashes.length > 0 ? `  hashes = [\n${hashes.map((hash) => `    "${hash}",\n`).join('')}  ]\n` : '';
    return `\nprovider "${address}" {\n${head}${list}}\n`;
  });
  return `# This file is maintained automatically by "${engine} init".\n# Manual edits may be lost in future updates.\n${blocks.join('')}`;
}
