import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { chooseBuild } from '../../dist/release/release.js';
import { terraform } from '../../dist/tools/index.js';
import { installing } from '../support/installing.js';
import { makeSigner, sha256, tarOf, thisPlatform, zipOf } from '../support/releases.js';
import { failed, NPM_ONLY, standIn, succeeded } from '../support/sandbox.js';

for (const [tool, version, format, verification] of [
  ['terraform', '1.5.7', '.zip', 'signature'],
  ['tofu', '1.6.2', '.zip', 'signature'],
  ['tofu', '1.9.1', '.tar.gz', 'signature'],
  ['tofu', '1.6.0-rc1', '.zip', 'unsigned'],
  ['terragrunt', '1.0.6', '.tar.gz', 'signature'],
  ['terragrunt', '0.98.0', '.zip', 'signature'],
  ['terragrunt', '0.67.16', '', 'unsigned'],
]) {
  test(`${tool} ${version} installs from ${format || 'a bare program'}, with a receipt that says ${verification}`, async (t) => {
    const { mirror, release, directory, install, receipt } = await installing(t, {
      [tool]: [{ version, formats: [format] }],
    });
    const { stderr } = await install({ PATH: '/nowhere' });
    assert.equal(/no PGP signature/.test(stderr), verification === 'unsigned');
    assert.deepEqual(
      readdirSync(directory)
        .filter((name) => name !== 'last-used')
        .sort(),
      ['receipt.json', tool],
    );
    const { installedAt, ...rest } = receipt();
    assert.ok(Date.parse(installedAt));
    assert.deepEqual(rest, {
      ...{ format: 1, tool, version, verification, platform: thisPlatform },
      ...(verification === 'signature' && { signedBy: mirror.signer.fingerprint }),
      archive: {
        url: `${mirror.url}/${release.archives[0]}`,
        sha256: sha256(readFileSync(mirror.path(release.archives[0]))),
      },
      program: { sha256: sha256(standIn(tool, version)), size: standIn(tool, version).length },
    });
    assert.ok(!mirror.requests.some((path) => path.endsWith('.json')), 'an exact version needs no index');
    assert.equal(statSync(directory).mode & 0o777, 0o777 & ~process.umask());
  });
}

for (const [tool, version] of [
  ['terraform', '1.5.7'],
  ['tofu', '1.6.0'],
  ['terragrunt', '0.98.0'],
]) {
  test(`${tool} ${version} without its signature installs only under TFX_VERIFY=checksum`, async (t) => {
    const { mirror, release, install, refused, receipt } = await installing(t, { [tool]: [version] });
    mirror.remove(...release.signatures);
    await refused(/signature of .* is missing[^]*TFX_VERIFY=checksum/);
    assert.match(
      (await install({ TFX_VERIFY: 'checksum' })).stderr,
      /warning: The signature .* is not checked/,
    );
    assert.equal(receipt().verification, 'checksum');
  });
}

test('every wrong signature is refused, and spoils no later install', async (t) => {
  const { mirror, release, install, refused } = await installing(t, { tofu: ['1.6.2'] });
  const sums = readFileSync(mirror.path(release.sums));
  for (const [signature, message] of [
    [await mirror.signer.sign('other text'), /does not match the signed file/],
    [await (await makeSigner()).sign(sums), /made by the key [\dA-F]{16}, which is not trusted/],
    ['', /not a PGP signature/],
    ['<html>Sign in</html>', /not a PGP signature/],
    [(await mirror.signer.sign(sums)).subarray(0, 40), /not a PGP signature/],
  ]) {
    mirror.write({ [release.signatures[0]]: signature });
    await refused(message);
  }
  await mirror.publish('tofu', '1.6.2');
  await install();
});

test("HashiCorp's plain .sig serves where the one named for the key is absent", async (t) => {
  const { mirror, release, install } = await installing(t);
  mirror.remove(release.signatures[0]);
  await install();
});

test('a changed archive shows both hashes, with or without the signature check', async (t) => {
  const { mirror, release, refused } = await installing(t);
  const expected = sha256(readFileSync(mirror.path(release.archives[0])));
  const changed = await zipOf({ terraform: '#!/bin/sh\necho changed' });
  mirror.write({ [release.archives[0]]: changed });
  const message = new RegExp(`expected ${expected}\\s+received ${sha256(changed)}`);
  await refused(message);
  await refused(message, { TFX_VERIFY: 'checksum' });
});

test("another release's signed sums are refused under this one's name", async (t) => {
  const { mirror, release, refused } = await installing(t, { tofu: ['1.6.2', '1.6.1'] });
  const older = mirror.release('tofu', '1.6.1');
  const paths = ({ sums, signatures, archives }) => [sums, ...signatures, ...archives];
  paths(older).forEach((path, at) => mirror.write({ [paths(release)[at]]: readFileSync(mirror.path(path)) }));
  await refused(/lists no file of OpenTofu 1\.6\.2/);
});

test("Terragrunt's sums name no version, so the program is asked for it", async (t) => {
  const older = { version: '1.0.6', content: standIn('terragrunt', '0.99.0') };
  const { mirror, refused, tryInstall } = await installing(t, { terragrunt: [older] });
  await refused(/download of Terragrunt 1\.0\.6 is really 0\.99\.0/);
  await mirror.publish('terragrunt', { version: '1.0.6', content: '#!/another/machine\n' });
  assert.match(
    succeeded(await tryInstall()).stderr,
    /Could not confirm that the download is Terragrunt 1\.0\.6/,
  );
});

test('a release that does not exist, or has no checksums, is named', async (t) => {
  const { box } = await installing(t);
  failed(await box.tfx(['install', 'terraform', '9.9.9']), /Terraform 9\.9\.9 was not found[^]*list-remote/);
  failed(await box.tfx(['install', 'terragrunt', '0.17.0']), /first release with checksums is 0\.18\.1/);
});

test('the build is chosen by its whole name, and a missing one lists the others', async (t) => {
  const platforms = ['arm64', 'arm'].map((arch) => thisPlatform.replace(/_.*/, `_${arch}`));
  const { install, refused, receipt } = await installing(t, { terraform: [{ version: '1.5.7', platforms }] });
  await refused(/no build for \w+_386[^]*It has: \w+_arm, \w+_arm64\./, { TFX_ARCH: '386' });
  await install({ TFX_ARCH: 'arm' });
  assert.match(receipt().archive.url, /_arm\.zip$/);
});

test(
  'Apple Silicon gets amd64, with a notice, only where a release has no arm64 build',
  NPM_ONLY,
  async (t) => {
    const { box, install, receipt } = await installing(t, {
      terraform: [{ version: '0.14.0', platforms: ['darwin_amd64'] }],
    });

    box.write({ 'mac.cjs': "Object.defineProperty(process, 'platform', { value: 'darwin' });" });
    const { stderr } = await install({ TFX_ARCH: 'arm64', NODE_OPTIONS: `--require ${box.path('mac.cjs')}` });
    assert.match(stderr, /no darwin_arm64 build; using darwin_amd64.*Rosetta/);
    assert.equal(receipt().platform, 'darwin_amd64');

    const sums = new Map(
      ['darwin_amd64', 'darwin_arm64', 'linux_amd64'].map((each) => [`terraform_1.0.2_${each}.zip`, '']),
    );
    const release = { tool: terraform, version: '1.0.2', sums };
    assert.equal(chooseBuild(release, { os: 'darwin', arch: 'arm64' }).platform.arch, 'arm64');
    assert.throws(() => chooseBuild(release, { os: 'linux', arch: 'arm64' }), { code: 'no-build' });
  },
);

test('a mirror may carry only one of the formats that the sums list', async (t) => {
  const { mirror, release, install, receipt } = await installing(t, {
    tofu: [{ version: '1.9.1', formats: ['.tar.gz', '.zip'] }],
  });
  mirror.remove(release.archives[0]);
  await install();
  assert.match(receipt().archive.url, /\.zip$/);
});

test("a bucket's 403 is explained as a file that may be absent", async (t) => {
  const { mirror, refused } = await installing(t);
  mirror.intercept = (_request, response) => response.writeHead(403).end();
  await refused(/403 Forbidden[^]*a file that it does not have/);
});

test('an archive yields the program and nothing else', async (t) => {
  const entries = {
    '../../escaped': 'x',
    'docs/tofu': 'x',
    './tofu': standIn('tofu', '1.9.1'),
    tofu: 'second',
  };
  const { box, install } = await installing(t, { tofu: [{ version: '1.9.1', archive: tarOf(entries) }] });
  await install();
  assert.deepEqual(
    readdirSync(box.root, { recursive: true }).filter((name) => /escaped|docs/.test(name)),
    [],
  );
});

test('a signed archive that is unusable installs nothing', async (t) => {
  const { mirror, refused } = await installing(t, { tofu: ['1.9.1'] });
  const program = { tofu: standIn('tofu', '1.9.1').repeat(50) };
  async function zipDeclaring(size) {
    const zip = await zipOf(program);
    zip.writeUInt32LE(size, zip.lastIndexOf('PK\x01\x02') + 24);
    return zip;
  }
  for (const [format, archive, message] of [
    ['.zip', 'not an archive', /Cannot unpack/],
    ['.zip', await zipOf({ README: 'x' }), /holds no program named tofu/],
    ['.zip', await zipOf({ tofu: '/bin/sh' }, { mode: 0o120777 }), /holds no program/],
    ['.zip', await zipDeclaring(2 ** 31), /more than 1024 MiB/],
    ['.zip', await zipDeclaring(10), /more than it declares/],
    ['.zip', await zipDeclaring(100_000), /less than it declares/],
    ['.tar.gz', 'not an archive', /Cannot unpack/],
    ['.tar.gz', tarOf(program).subarray(0, 100), /Cannot unpack/],
    ['.tar.gz', tarOf({ tofu: '' }, { type: 'SymbolicLink', linkpath: '/bin/sh' }), /holds no program/],
    ['.tar.gz', tarOf(program, { size: 2 ** 31 }), /more than 1024 MiB/],
    ['.tar.gz', tarOf(program, { size: 100_000 }), /less than it declares/],
  ]) {
    await mirror.publish('tofu', { version: '1.9.1', formats: [format], archive });
    await refused(message);
  }
});

test('a key file may hold several keys, binary or as Windows saves text', async (t) => {
  const { mirror, box, install, refused } = await installing(t);
  const env = { TFX_TERRAFORM_KEY: 'keys' };
  await refused(/Cannot read the key file .*keys/, env);
  box.write({ keys: 'no key' });
  await refused(/holds no PGP public key/, env);
  const text = `\uFEFFOur keys\n${(await makeSigner()).publicKey}\n${mirror.signer.publicKey}`.replaceAll(
    '\n',
    ' \r\n  ',
  );
  for (const keys of [
    Buffer.from(text, 'utf16le'),
    mirror.signer.publicKey.replaceAll(' ', '\u00A0').replaceAll('\n', '\r'),
    mirror.signer.privateKey.toPublic().write(),
  ]) {
    box.write({ keys });
    await install(env);
    succeeded(await box.tfx(['uninstall', 'terraform', '1.5.7']));
  }
});

test("a relative key file in the user's config is never the project's", async (t) => {
  const { mirror, box, install, refused } = await installing(t);
  const env = { TFX_TERRAFORM_KEY: undefined };
  box.write({
    [join(box.tfxHome, 'config.json')]: '{ "terraform_key": "ours.asc" }',
    'ours.asc': mirror.signer.publicKey,
  });
  await refused(/Cannot read the key file/, env);
  box.write({ [join(box.tfxHome, 'ours.asc')]: mirror.signer.publicKey });
  await install(env);
});
