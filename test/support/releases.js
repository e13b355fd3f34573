// Makes releases as the vendors publish them, signed with a throwaway key.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import * as openpgp from 'openpgp';
import { Header } from 'tar';
import yazl from 'yazl';
import { standIn } from './sandbox.js';

const GO_NAMES = { x64: 'amd64', ia32: '386', win32: 'windows' };
export const thisPlatform = [process.platform, process.arch].map((name) => GO_NAMES[name] ?? name).join('_');

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** Options are those of openpgp's `generateKey`. */
export async function makeSigner(options = {}) {
  const { privateKey, publicKey } = await openpgp.generateKey({
    userIDs: [{ name: 'tfx test key' }],
    subkeys: [],
    date: new Date(Date.now() - 3_600_000),
    format: 'object',
    ...options,
  });
  return {
    privateKey,
    publicKey: publicKey.armor(),
    fingerprint: publicKey.getFingerprint().toUpperCase(),
    async sign(bytes, signing = {}) {
      const message = await openpgp.createMessage({ binary: Buffer.from(bytes) });
      const request = { message, signingKeys: privateKey, detached: true, format: 'binary', ...signing };
      return Buffer.from(await openpgp.sign(request));
    },
  };
}

/** `entries` maps a name to its content. */
export function zipOf(entries, { level = 1, mode = 0o100755 } = {}) {
  const zip = new yazl.ZipFile();
  for (const [name, content] of Object.entries(entries)) {
    zip.addBuffer(Buffer.from(content), name, { mode, compressionLevel: level, mtime: new Date(2024, 0) });
  }
  zip.end();
  return buffer(zip.outputStream);
}

/** `fields` overrides those of each entry's header. */
export function tarOf(entries, { level = 1, ...fields } = {}) {
  const blocks = Object.entries(entries).flatMap(([path, content]) => {
    const bytes = Buffer.from(content);
    const header = new Header({ path, type: 'File', mode: 0o755, size: bytes.length, ...fields });
    header.encode();
    return [header.block, bytes, Buffer.alloc(-bytes.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]), { level });
}

const isBefore = (version, floor) => version.localeCompare(floor, 'en', { numeric: true }) < 0;

// Written apart from src/tools, so that a wrong name there fails a test.
const VENDORS = {
  terraform: (version) => ({
    directory: version,
    sums: `terraform_${version}_SHA256SUMS`,
    signatures: ['.72D7468F.sig', '.sig'],
    stem: (platform) => `terraform_${version}_${platform}`,
    formats: ['.zip'],
  }),
  tofu: (version) => ({
    directory: `v${version}`,
    sums: `tofu_${version}_SHA256SUMS`,
    signatures: version.startsWith('1.6.0-') ? [] : ['.gpgsig'],
    stem: (platform) => `tofu_${version}_${platform}`,
    formats: [isBefore(version, '1.6.3') ? '.zip' : '.tar.gz'],
  }),
  terragrunt: (version) => ({
    directory: /^\d/.test(version) ? `v${version}` : version,
    sums: 'SHA256SUMS',
    signatures: isBefore(version, '0.98.0') || /^alpha-?2025/.test(version) ? [] : ['.gpgsig'],
    stem: (platform) => `terragrunt_${platform}${platform.startsWith('windows') ? '.exe' : ''}`,
    formats: [isBefore(version, '0.93.6') ? '' : '.tar.gz'],
  }),
  terramate: (version) => ({
    directory: `v${version}`,
    sums: 'checksums.txt',
    signatures: [],
    stem: (platform) => `terramate_${version}_${platform.replace('amd64', 'x86_64')}`,
    formats: ['.tar.gz'],
  }),
  atmos: (version) => ({
    directory: `v${version}`,
    sums: `atmos_${version}_SHA256SUMS`,
    signatures: [],
    stem: (platform) => `atmos_${version}_${platform}${platform.startsWith('windows') ? '.exe' : ''}`,
    formats: [''],
  }),
  tflint: (version) => ({
    directory: `v${version}`,
    sums: 'checksums.txt',
    signatures: [],
    stem: (platform) => `tflint_${platform}`,
    formats: ['.zip'],
  }),
};

/**
 * The files of one release, and the paths of its `sums`, `signatures` and `archives`, from the mirror's top.
 * The program is the file `program`, the text `content`, or a stand-in; `archive` replaces the packed bytes.
 */
export async function makeRelease(tool, release, signer) {
  const { version, program, content, archive, platforms = [thisPlatform], level } = release;
  const vendor = VENDORS[tool](version);
  const bytes = program ? readFileSync(program) : (content ?? standIn(tool, version));
  const builds = {};
  for (const platform of platforms) {
    const stem = vendor.stem(platform);
    const inner = tool === 'terragrunt' ? stem : tool + (platform.startsWith('windows') ? '.exe' : '');
    const entries = { 'LICENSE.txt': 'A licence.\n', [inner]: bytes };
    for (const format of release.formats ?? vendor.formats) {
      const pack = { '.zip': zipOf, '.tar.gz': tarOf, '': () => bytes }[format];
      builds[stem + format] = archive ?? (await pack(entries, { level }));
    }
  }
  const sums = Object.entries(builds)
    .map(([name, packed]) => `${sha256(packed)}  ${name}\n`)
    .join('');
  const at = (name) => `${tool}/${vendor.directory}/${name}`;
  const signatures = vendor.signatures.map((suffix) => at(vendor.sums + suffix));
  const signature = await signer.sign(sums);
  const files = Object.fromEntries([
    ...Object.entries(builds).map(([name, packed]) => [at(name), packed]),
    ...signatures.map((path) => [path, signature]),
    [at(vendor.sums), sums],
  ]);
  return { files, sums: at(vendor.sums), signatures, archives: Object.keys(builds).map(at) };
}

export function makeIndex(tool, versions) {
  if (tool !== 'terraform') {
    return { [`${tool}/api.json`]: JSON.stringify({ versions: versions.map((id) => ({ id, files: [] })) }) };
  }
  const entries = versions.map((version) => [version, { name: tool, version }]);
  return { 'terraform/index.json': JSON.stringify({ name: tool, versions: Object.fromEntries(entries) }) };
}
