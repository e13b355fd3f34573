import assert from 'node:assert/strict';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { reformatKey } from 'openpgp';
import { fingerprintOf, parseKeys } from '../../dist/release/verify/signature.js';
import { installRelease } from '../../dist/store/install.js';
import { terraform, terragrunt, tofu } from '../../dist/tools/index.js';
import { contextIn, installing, needsPermissions, runAsOwner, withVendor } from '../support/installing.js';
import { startMirror, startServer } from '../support/mirror.js';
import { needs, sharedPath } from '../support/optional.js';
import { makeSigner, thisPlatform } from '../support/releases.js';
import { checkout, failed, sandbox, succeeded, TFX } from '../support/sandbox.js';

const samples = sharedPath('releases');
const sample = (name) => readFileSync(join(samples, name));

/** OpenTofu, with the mirror's signer as its vendor. The vendor's own address for its key is /vendor.asc. */
async function withOwnVendor(t, signer) {
  const { mirror, box } = await installing(t, {
    tofu: ['1.6.1', '1.6.2', '1.7.0'].map((version) => ({ version, signer })),
  });
  const { fingerprint } = signer ?? mirror.signer;
  const tool = withVendor(tofu, {
    key: { owner: 'OpenTofu', fingerprint, urls: [`${mirror.url}/vendor.asc`] },
  });
  return {
    mirror,
    box,
    install: (version, env) =>
      installRelease(contextIn(box, { TFX_TOFU_KEY: undefined, ...env }), tool, version),
    keyRequests: () => mirror.requests.filter((path) => path.endsWith('.asc')),
  };
}

test("the vendor's key is fetched once, from beside the index", async (t) => {
  const { mirror, install, keyRequests } = await withOwnVendor(t);
  mirror.write({ 'tofu/key.asc': mirror.signer.publicKey });
  await install('1.6.1');
  await install('1.6.2');
  assert.deepEqual(keyRequests(), ['/tofu/key.asc']);
});

test("a mirror without the key falls back on the vendor's address", async (t) => {
  const { mirror, install } = await withOwnVendor(t);
  await assert.rejects(install('1.6.1'), {
    code: 'key-unavailable',
    message: /key\.asc: .*404[^]*vendor\.asc/,
  });
  mirror.write({ 'vendor.asc': mirror.signer.publicKey });
  assert.equal((await install('1.6.1')).downloaded, true);
});

test("a dead or wrong address for the key is passed over, and the release's own copy serves", async (t) => {
  const { mirror, box } = await installing(t, { terragrunt: ['1.0.5', '1.0.6'] });
  const dead = await startServer(t);
  await dead.stop();
  const urls = [`${dead.url}/key`, `${mirror.url}/stranger.asc`, `${mirror.url}/test-key.asc`];
  const install = (version, key) => {
    const tool = withVendor(terragrunt, {
      key: { ...terragrunt.releases.key, fingerprint: mirror.signer.fingerprint, ...key },
    });
    return installRelease(
      contextIn(box, { TFX_TERRAGRUNT_KEY: undefined, TFX_HOME: box.path(version) }),
      tool,
      version,
    );
  };
  mirror.write({
    'stranger.asc': (await makeSigner()).publicKey,
    'terragrunt/v1.0.6/terragrunt-signing-key.asc': mirror.signer.publicKey,
  });
  await assert.rejects(install('1.0.5', { urls: urls.slice(0, 2) }), { code: 'key-unavailable' });
  assert.equal((await install('1.0.5', { urls })).downloaded, true);
  assert.equal((await install('1.0.6', { urls: urls.slice(0, 2) })).downloaded, true);
  for (const { releases } of [terraform, tofu, terragrunt]) {
    assert.ok(new Set(releases.key.urls.map((url) => new URL(url).host)).size > 1);
  }
});

test(
  'a key file or a directory of releases that may not be read is not called absent',
  needsPermissions,
  async (t) => {
    const { mirror, box } = await installing(t, { tofu: ['1.6.2'] });
    box.write({ 'shut/key.asc': mirror.signer.publicKey, 'unlisted/tofu/v1.6.2/x': '' });
    const modes = { shut: 0, 'unlisted/tofu': 0o100 };
    for (const [name, mode] of Object.entries(modes)) chmodSync(box.path(name), mode);
    for (const [args, ...variables] of [
      [['install', 'tofu', '1.6.2'], 'TFX_TOFU_KEY=shut/key.asc'],
      [['install', 'tofu', '1.6.2'], 'TFX_TOFU_KEY=', 'TOFUENV_OPENTOFU_PGP_KEY=shut/key.asc'],
      [['install', 'tofu', '1.6.2'], `TFX_MIRROR=file://${box.path('shut')}`],
      [['list-remote', 'tofu'], `TFX_MIRROR=file://${box.path('unlisted')}`],
    ]) {
      failed(await runAsOwner(box, 'env', ...variables, ...TFX, ...args), /permission denied/);
    }
    for (const name of Object.keys(modes)) chmodSync(box.path(name), 0o700);
  },
);

test('doctor finds a key file where an install does', async (t) => {
  const { mirror, box, install } = await installing(t, { tofu: ['1.6.2'] });
  const env = { TFX_TOFU_KEY: undefined, TFX_TERRAFORM_KEY: undefined };
  box.write({
    '../ours.asc': mirror.signer.publicKey,
    [join(box.tfxHome, 'beside.asc')]: mirror.signer.publicKey,
    [join(box.tfxHome, 'config.json')]: '{ "tofu_key": "beside.asc", "terraform_key": "~/ours.asc" }',
  });
  await install(env);
  succeeded(await box.tfx(['setup']));
  assert.deepEqual((await box.json(['doctor'], { env })).findings, []);
});

test("a stranger's key is neither trusted nor cached, even beside the vendor's", async (t) => {
  const { mirror, box, install } = await withOwnVendor(t);
  const stranger = await makeSigner();
  await mirror.publish('tofu', { version: '1.6.1', signer: stranger });
  mirror.write({ 'tofu/key.asc': stranger.publicKey });
  await assert.rejects(install('1.6.1'), { message: /key\.asc does not hold the key/ });
  mirror.write({ 'tofu/key.asc': stranger.publicKey + mirror.signer.publicKey });
  await assert.rejects(install('1.6.1'), { code: 'bad-signature' });
  assert.ok(!existsSync(join(box.tfxHome, 'cache/keys')));

  box.write({ [join(box.tfxHome, `cache/keys/${mirror.signer.fingerprint}.asc`)]: stranger.publicKey });
  await assert.rejects(install('1.6.1'), { code: 'bad-signature' });
  assert.equal((await install('1.6.2')).downloaded, true);
});

test('a renewed key is fetched when the cached copy has expired, and verifies older releases too', async (t) => {
  const day = 86_400;
  const daysAgo = (days) => new Date(Date.now() - days * day * 1000);
  const original = await makeSigner({ date: daysAgo(30), keyExpirationTime: 10 * day });
  const early = { ...original, sign: (bytes) => original.sign(bytes, { date: daysAgo(25) }) };
  const { mirror, box, install, keyRequests } = await withOwnVendor(t, early);
  mirror.write({ 'tofu/key.asc': original.publicKey });
  await install('1.6.1');

  const renewal = { privateKey: original.privateKey, userIDs: [{ name: 'renewed' }], date: daysAgo(5) };
  const renewed = await reformatKey({ ...renewal, format: 'object' });
  const signer = { sign: (bytes) => original.sign(bytes, { signingKeys: renewed.privateKey }) };
  await mirror.publish('tofu', { version: '1.7.0', signer });
  await assert.rejects(install('1.7.0'), { code: 'bad-signature', message: /expired/ });
  mirror.write({ 'tofu/key.asc': renewed.publicKey.armor() });
  await install('1.7.0');
  assert.equal(keyRequests().filter((path) => path === '/tofu/key.asc').length, 3);
  assert.equal((await install('1.6.2', { TFX_HOME: join(box.root, 'new-machine') })).downloaded, true);
});

test("TFX_<TOOL>_KEY replaces the vendor's key, and tenv's variable adds to it", async (t) => {
  const { mirror, box, install, keyRequests } = await withOwnVendor(t);
  const company = await makeSigner();
  box.write({ 'company.asc': company.publicKey });
  mirror.write({ 'tofu/key.asc': mirror.signer.publicKey, 'copy.asc': mirror.signer.publicKey });
  await assert.rejects(install('1.6.1', { TFX_TOFU_KEY: 'company.asc' }), { code: 'bad-signature' });
  await install('1.6.1', { TOFUENV_OPENTOFU_PGP_KEY: `${mirror.url}/copy.asc` });
  assert.deepEqual(keyRequests(), ['/copy.asc']);
  await mirror.publish('tofu', { version: '1.7.0', signer: company });
  for (const version of ['1.6.2', '1.7.0'])
    await install(version, { TOFUENV_OPENTOFU_PGP_KEY: 'company.asc' });
});

test('a revoked key is refused with no search for a newer copy, even from a key file', async (t) => {
  const { mirror, box } = await installing(t, { tofu: ['1.6.2'] });
  const key = {
    ...tofu.releases.key,
    urls: [`${mirror.url}/vendor.asc`],
    revoked: [mirror.signer.fingerprint],
  };
  for (const env of [{}, { TFX_TOFU_KEY: undefined }]) {
    await assert.rejects(installRelease(contextIn(box, env), withVendor(tofu, { key }), '1.6.2'), {
      code: 'bad-signature',
      message: /which OpenTofu revoked/,
    });
  }
  assert.ok(!mirror.requests.some((path) => path.endsWith('.asc')));
});

test("under tenv's variables, the key may lie beside the list or beside the files", async (t) => {
  const { mirror, install, keyRequests } = await withOwnVendor(t);
  const files = '/opentofu/opentofu/releases/download';
  mirror.write({ 'list/key.asc': mirror.signer.publicKey });
  mirror.intercept = (request, _response, serve) => {
    request.url = request.url.replace(files, '/tofu');
    serve();
  };
  const env = { TFX_MIRROR: '', TOFUENV_REMOTE: mirror.url, TOFUENV_LIST_URL: `${mirror.url}/list/api.json` };
  await install('1.6.1', env);
  assert.deepEqual(keyRequests(), [`${files}/key.asc`, '/list/key.asc']);
});

test("both bundled copies are HashiCorp's key", async () => {
  for (const name of terraform.releases.key.bundled) {
    const keys = await parseKeys(readFileSync(join(checkout, 'keys', name)));
    assert.deepEqual(keys.map(fingerprintOf), ['C874011F0AB405110D02105534365D9472D7468F']);
  }
});

test("the other fingerprints are those of the vendors' published keys", needs(samples), async () => {
  for (const [tool, name] of [
    [tofu, 'tofu/opentofu.asc'],
    [terragrunt, 'terragrunt/gruntwork-A847CC49.asc'],
  ]) {
    assert.deepEqual((await parseKeys(sample(name))).map(fingerprintOf), [tool.releases.key.fingerprint]);
  }
});

// The real archives are not at hand. Checksums are compared only once the signature has passed, so an
// install that gets as far as the vendor's hash has verified the vendor's signature.
const REACHED_CHECKSUM = /checksum of .* is wrong/;

async function realTerraform(t, version, signature, extraFiles = {}, env = {}) {
  const mirror = await startMirror(t);
  const sums = `terraform_${version}_SHA256SUMS`;
  mirror.write({
    [`terraform/${version}/${sums}`]: sample(`terraform/${sums}`),
    [`terraform/${version}/${sums}.sig`]: sample(`terraform/${signature}`),
    [`terraform/${version}/terraform_${version}_${thisPlatform.replace(/_.*/, '_amd64')}.zip`]:
      'not the real one',
    ...extraFiles,
  });
  const box = sandbox(t, { env: { TFX_MIRROR: mirror.fileUrl, TFX_OFFLINE: '1', TFX_ARCH: 'amd64' } });
  return box.tfx(['install', 'terraform', version], { env });
}

test('every real Terraform signature verifies with no key download', needs(samples), async (t) => {
  const names = readdirSync(join(samples, 'terraform')).filter((name) =>
    /SUMS(\.72D7468F)?\.sig$/.test(name),
  );
  assert.ok(names.length >= 9);
  for (const name of names) failed(await realTerraform(t, name.split('_')[1], name), REACHED_CHECKSUM);
});

test("the revoked key's signature never verifies, whoever offers that key", needs(samples), async (t) => {
  const path = join(samples, 'terraform/hashicorp-348FFC4C-REVOKED-do-not-trust.asc');
  const key = { 'terraform/key.asc': readFileSync(path) };
  for (const env of [{ TFENV_HASHICORP_PGP_KEY: path }, { TFX_TERRAFORM_KEY: path }, {}]) {
    const result = await realTerraform(t, '0.13.1', 'terraform_0.13.1_SHA256SUMS.348FFC4C.sig', key, env);
    failed(result, /made by the key 51852D87348FFC4C, which HashiCorp revoked[^]*\.72D7468F\.sig/);
  }
});

test("a real signature does not pass for another release's sums", needs(samples), async (t) => {
  failed(await realTerraform(t, '1.5.7', 'terraform_1.9.8_SHA256SUMS.sig'), /does not match the signed file/);
});

test('the real OpenTofu signature verifies with its key from a mirror', needs(samples), async (t) => {
  const mirror = await startMirror(t);
  const sums = 'tofu_1.8.5_SHA256SUMS';
  mirror.write({
    'tofu/key.asc': sample('tofu/opentofu.asc'),
    [`tofu/v1.8.5/${sums}`]: sample(`tofu/${sums}`),
    [`tofu/v1.8.5/${sums}.gpgsig`]: sample(`tofu/${sums}.gpgsig`),
    [`tofu/v1.8.5/tofu_1.8.5_${thisPlatform}.zip`]: 'not the real one',
  });
  const box = sandbox(t, { env: { TFX_TOFU_MIRROR: `${mirror.fileUrl}/tofu`, TFX_OFFLINE: '1' } });
  failed(await box.tfx(['install', 'tofu', '1.8.5']), REACHED_CHECKSUM);
});
