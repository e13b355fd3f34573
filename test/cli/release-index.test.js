import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { parseChecksums } from '../../dist/release/verify/checksums.js';
import { parseGitTags, parseListing } from '../../dist/release/listing.js';
import { probeSource } from '../../dist/release/reachable.js';
import { listReleases } from '../../dist/release/versions.js';
import { terraform, terragrunt, tofu } from '../../dist/tools/index.js';
import { newestFirst, parseVersion } from '../../dist/version/version.js';
import { contextIn, installing, withVendor } from '../support/installing.js';
import { startServer } from '../support/mirror.js';
import { needs, sharedPath } from '../support/optional.js';
import { requires } from '../support/projects.js';
import { makeIndex } from '../support/releases.js';
import { failed, sandbox, succeeded } from '../support/sandbox.js';

const SEEDED = { seed: 20, numRuns: 300 };

function editCache(box, edit) {
  const directory = join(box.tfxHome, 'cache/indexes');
  const path = join(directory, readdirSync(directory)[0]);
  writeFileSync(path, edit(readFileSync(path, 'utf8')));
}
const aged = (text) => JSON.stringify({ ...JSON.parse(text), fetchedAt: '2020-01-02T03:04:05Z' });

test('releases come newest first, without those of a shape nobody foresaw', async (t) => {
  const { mirror, box } = await installing(t);
  const odd = ['1.9.0+ent', 'alpha-2025031901', '../1.0.0', '1.2', '', '__proto__'];
  mirror.write(makeIndex('terraform', ['1.9.0-rc2', '0.11.15-oci', '1.10.0', ...odd, '1.9.0-rc10', '1.9.0']));
  const expected = ['1.10.0', '1.9.0', '1.9.0-rc10', '1.9.0-rc2', '0.11.15-oci'];
  assert.deepEqual(await listReleases(contextIn(box), terraform), expected);
});

test('the index is cached for each mirror, until it is old, damaged or wanted fresh', async (t) => {
  const { mirror, box } = await installing(t);
  const newest = async (options, env) => (await listReleases(contextIn(box, env), terraform, options))[0];
  assert.equal(await newest(), '1.5.7');
  await mirror.publish('terraform', '1.6.0');
  assert.equal(await newest(), '1.5.7');
  assert.equal(await newest({ fresh: true }), '1.6.0');
  for (const [version, edit] of [
    ['1.7.0', aged],
    ['1.8.0', (text) => text.slice(0, 30)],
  ]) {
    await mirror.publish('terraform', version);
    editCache(box, edit);
    assert.equal(await newest(), version);
  }
  const other = await installing(t, { terraform: ['0.12.31'] });
  assert.equal(await newest({}, other.mirror.env), '0.12.31');
});

test('a cached index hides no release from someone who types latest', async (t) => {
  const { mirror, box } = await installing(t);
  succeeded(await box.tfx(['list-remote', 'terraform']));
  await mirror.publish('terraform', '1.6.0');
  assert.match(succeeded(await box.tfx(['install', 'terraform', 'latest'])).stderr, /Terraform 1\.6\.0/);
});

test('min-required asks no server once the oldest release that fits is installed', async (t) => {
  const { mirror, box } = await installing(t, { terraform: ['1.5.7', '1.6.0', '1.6.6'] });
  box.write({ '.terraform-version': 'min-required', 'main.tf': requires('> 1.5.7') });
  succeeded(await box.tfx(['setup']));
  succeeded(await box.tfx(['install', 'terraform', '1.6']));
  assert.equal(succeeded(await box.shim('terraform', ['plan'])).stdout, 'terraform 1.6.0 plan\n');

  editCache(box, aged);
  mirror.requests.length = 0;
  const { stdout, stderr } = succeeded(await box.shim('terraform', ['plan']));
  assert.deepEqual([stdout, stderr, mirror.requests], ['terraform 1.6.0 plan\n', '', []]);
});

test('a stale index serves, with a notice, whatever is wrong with the network', async (t) => {
  const { mirror, box } = await installing(t);
  succeeded(await box.tfx(['list-remote', 'terraform']));
  editCache(box, aged);
  async function servesStale(reason, env) {
    const { stdout, stderr } = succeeded(await box.tfx(['--json', 'list-remote', 'terraform'], { env }));
    assert.deepEqual(JSON.parse(stdout).versions, ['1.5.7']);
    assert.match(stderr, reason);
    assert.match(stderr, /cached at 2020-01-02 03:04 UTC/);
  }
  await servesStale(/offline/, { TFX_OFFLINE: '1' });
  mirror.intercept = (_request, response) => response.end('<html><a href="/login">Sign in</a></html>');
  await servesStale(/not a list of releases/);
  mirror.intercept = () => {};
  await servesStale(/no answer within 1 s/, { TFX_TIMEOUT: '1' });
  await mirror.stop();
  await servesStale(/refused/);
  failed(await box.tfx(['list-remote', 'tofu']), /api\.json: the connection was refused/);
});

test('a slow server is passed over for a recent list, but awaited for one that is a day old', async (t) => {
  const { mirror, box } = await installing(t);
  const messages = [];
  const newest = async () =>
    (await listReleases(contextIn(box, {}, messages), terraform, { fresh: true }))[0];
  await newest();
  await mirror.publish('terraform', '1.6.0');
  mirror.intercept = () => {};
  assert.equal(await newest(), '1.5.7');
  assert.match(messages.join(), /no answer within 4 s/);
  editCache(box, aged);
  mirror.intercept = (_request, _response, serve) => setTimeout(serve, 4500);
  assert.equal(await newest(), '1.6.0');
});

test("a list's entries may name their version in any of the usual fields", () => {
  const entries = [{ id: 7, version: '1.6.0' }, { name: 'v1.6.1', type: 'directory' }, { id: '1.6.2' }];
  for (const list of [entries, { versions: entries }]) {
    assert.deepEqual(parseListing(JSON.stringify(list), tofu), ['1.6.0', '1.6.1', '1.6.2']);
  }
  assert.deepEqual(parseListing('[{ "tag_name": "nightly", "name": "v9.0.0" }]', tofu), []);
});

test('an index may be compressed, or saved by Windows', async (t) => {
  const { mirror, box } = await installing(t);
  const bytes = gzipSync(Buffer.from('\uFEFF{"versions":[{"id":"1.6.2"},null,7]}\r\n', 'utf16le'));
  mirror.intercept = (_request, response) =>
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(bytes);
  assert.deepEqual(await listReleases(contextIn(box), tofu), ['1.6.2']);
});

test("without an index, Artifactory's page or the directory itself lists the releases", async (t) => {
  const { mirror, box } = await installing(t, { terraform: ['1.5.7', '1.10.0'] });
  mirror.remove('terraform/index.json');
  const page = `<pre><a href="../">../</a>\n<a href="1.10.0/">1.10.0/</a>\n<A HREF='/terraform/1.5.7/?x=1'>x</A></pre>
    <address>Artifactory/7.77.3 Server</address>`;
  mirror.intercept = (request, response, serve) =>
    request.url === '/terraform/' ? response.end(page) : serve();
  for (const TFX_MIRROR of [mirror.url, mirror.fileUrl]) {
    assert.deepEqual(await listReleases(contextIn(box, { TFX_MIRROR }), terraform), ['1.10.0', '1.5.7']);
  }
});

test('the probe for doctor asks the mirror, not the cache', async (t) => {
  const { mirror, box } = await installing(t);
  await listReleases(contextIn(box), terraform);
  assert.deepEqual(await probeSource(contextIn(box), terraform), {
    url: `${mirror.url}/terraform/index.json`,
  });
  await mirror.stop();
  assert.equal((await probeSource(contextIn(box), terraform)).problem.code, 'network');
});

/** GitHub's API and git's list of tags, for 250 releases of Terragrunt. */
async function startGitHub(t) {
  const versions = Array.from({ length: 250 }, (_, age) => `0.${300 - age}.0`);
  const github = { versions, allowance: Infinity, lastPage: Infinity, hasTags: true, requests: [] };
  const api = await startServer(t, (request, response) => {
    github.requests.push(request.headers.authorization);
    if (github.outage) return response.writeHead(github.outage, { 'retry-after': '60' }).end();
    if (github.allowance-- <= 0) return response.writeHead(403, { 'x-ratelimit-remaining': '0' }).end('{}');
    const query = new URL(request.url, api.url).searchParams;
    const [page, size] = [Number(query.get('page') ?? 1), Number(query.get('per_page') ?? 30)];
    if (page > github.lastPage) return response.writeHead(422).end('{}');
    const releases = versions
      .slice((page - 1) * size, page * size)
      .map((each) => ({ id: 7, tag_name: `v${each}`, prerelease: each === github.withdrawn }));
    releases.unshift(
      { tag_name: 'v9.0.0', draft: true },
      { tag_name: 'v9.0.1', assets: [] },
      { tag_name: 'alpha-1' },
    );
    const link = page * size < versions.length ? { link: `<${api.url}/next>; rel="next"` } : {};
    response.writeHead(200, link).end(JSON.stringify(releases));
  });
  const site = await startServer(t, (request, response) => {
    const isTags = request.url === '/gruntwork-io/terragrunt.git/info/refs?service=git-upload-pack';
    if (!isTags || !github.hasTags || request.headers.authorization) return response.writeHead(404).end();
    response.end([...versions, '0.1.0'].map((each) => `003f${'a'.repeat(40)} refs/tags/v${each}\n`).join(''));
  });
  const tool = withVendor(terragrunt, { index: `${api.url}/repos/o/r/releases`, downloads: site.url });
  const box = sandbox(t, { env: { TFX_MIRROR: '' } });
  const list = (env, messages) => listReleases(contextIn(box, env, messages), tool, { fresh: true });
  return Object.assign(github, { list, stopApi: api.stop });
}

test("GitHub's pages are all read once, and after that only the first", async (t) => {
  const github = await startGitHub(t);
  assert.deepEqual(await github.list({ TENV_GITHUB_TOKEN: 'one' }), github.versions);
  github.versions.unshift('1.0.0');
  assert.deepEqual(await github.list({ GITHUB_TOKEN: 'two' }), github.versions);
  await github.list({ GITHUB_TOKEN: 'three', GITHUB_SERVER_URL: 'https://enterprise.example.test' });
  assert.deepEqual(github.requests, [...Array(3).fill('Bearer one'), 'Bearer two', undefined]);
});

test('a release that is flagged as a prerelease later leaves the cached list', async (t) => {
  const github = await startGitHub(t);
  await github.list();
  github.withdrawn = github.versions[0];
  assert.deepEqual(await github.list(), github.versions.slice(1));
});

test('a range takes the newest release that is stable and whole, and a pin may name any', async (t) => {
  const versions = [
    '0.97.0',
    '1.0.0',
    '1.0.1',
    '1.0.2',
    '1.0.3',
    '1.0.4',
    'alpha-2025031901',
    'alpha2025022701',
  ];
  const { mirror, box } = await installing(t, { terragrunt: versions });
  const [build, sums, signature] = ['terragrunt_linux_amd64', 'SHA256SUMS', 'SHA256SUMS.gpgsig'].map(
    (name) => ({ name }),
  );
  const whole = [build, sums, signature];
  const releases = [
    { tag_name: 'alpha-2025031901', assets: whole },
    { tag_name: 'v1.0.4', assets: [build] },
    { tag_name: 'v1.0.3', assets: [build, sums, { ...signature, state: 'starter' }] },
    { tag_name: 'v1.0.2', assets: whole, prerelease: true },
    { tag_name: 'v1.0.1', assets: [sums, signature] },
    { tag_name: 'v1.0.0', assets: whole },
    { tag_name: 'v0.97.0', assets: [build, sums] },
  ];
  mirror.write({ 'terragrunt/api.json': JSON.stringify(releases) });
  assert.deepEqual(await listReleases(contextIn(box), terragrunt), ['1.0.0', '0.97.0']);
  succeeded(await box.tfx(['setup']));
  for (const [pin, version = pin] of [
    ['alpha-2025031901'],
    ['alpha2025022701'],
    ['latest', '1.0.0'],
    ['1.0.2'],
  ]) {
    box.write({ '.terragrunt-version': pin });
    assert.equal(succeeded(await box.shim('terragrunt', ['go'])).stdout, `terragrunt ${version} go\n`);
  }
});

test("when GitHub's rate limit is used up, git's tags serve", async (t) => {
  for (const allowance of [0, 1]) {
    const github = Object.assign(await startGitHub(t), { allowance });
    assert.deepEqual(await github.list({ TFX_GITHUB_TOKEN: 'for the API alone' }), github.versions);
  }
});

test("git's tags also serve when GitHub's API fails or cannot be reached", async (t) => {
  const github = Object.assign(await startGitHub(t), { outage: 504 });
  assert.deepEqual(await github.list(), github.versions);
  await github.stopApi();
  github.versions.unshift('1.0.0');
  assert.deepEqual(await github.list(), github.versions);
});

test('without the tags, the pages already read serve, and the rest follow later', async (t) => {
  const github = Object.assign(await startGitHub(t), { allowance: 0, hasTags: false });
  await assert.rejects(github.list(), { code: 'rate-limited', hint: /TFX_GITHUB_TOKEN/ });
  const messages = [];
  github.allowance = 2;
  assert.equal((await github.list({}, messages)).length, 200);
  assert.match(messages.join(), /older Terragrunt releases may be missing/);
  github.allowance = Infinity;
  assert.equal((await github.list()).length, 250);
});

test("GitHub's cap on results ends the list", async (t) => {
  const github = Object.assign(await startGitHub(t), { lastPage: 2 });
  assert.equal((await github.list()).length, 200);
});

test("the vendors' real indexes and tags are read", needs(sharedPath('releases')), () => {
  const read = (name) => readFileSync(sharedPath('releases', name), 'utf8');
  assert.equal(parseListing(read('terraform/index.json'), terraform).length, 4);
  assert.equal(parseListing(read('terraform/index-old-shape.json'), terraform).length, 3);
  const tofuVersions = ['1.6.0', '1.6.0-rc1', '1.6.0-beta5', '1.6.0-alpha5'];
  for (const name of ['tofu/api.derived.json', 'github/opentofu-releases.json']) {
    assert.deepEqual(newestFirst(parseListing(read(name), tofu)), tofuVersions);
  }
  const tags = newestFirst(parseGitTags(read('terragrunt/git-tags.txt').replace(/^/gm, ' refs/tags/')));
  assert.equal(tags.length, read('terragrunt/git-tags.txt').match(/^v\d+\.\d+\.\d+/gm).length);
  assert.match(tags[0], /^1\.\d+\.\d+/);
});

test('whatever a server sends, only versions come out', () => {
  const link = fc.string().map((target) => `<a href="${target}/"><a href=v1.2.3>`);
  const index = fc.jsonValue().map((versions) => JSON.stringify({ versions }));
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.json(), index, link), (text) =>
      (parseListing(text, tofu) ?? []).every((version) => parseVersion(version) === version),
    ),
    SEEDED,
  );
});

test('checksum files read the same however they are spaced and saved', () => {
  const sums = fc.uniqueArray(
    fc.tuple(fc.stringMatching(/^\w[\w.-]{0,20}$/), fc.stringMatching(/^[\da-f]{64}$/)),
    {
      selector: ([name]) => name,
    },
  );
  const styles = [
    ['  ', ' *', '\t'],
    ['\n', '\r\n', ' \n\n'],
    ['utf8', 'utf16le'],
  ].map((each) => fc.constantFrom(...each));
  fc.assert(
    fc.property(sums, ...styles, (entries, gap, end, encoding) => {
      const text = entries.map(([name, hash]) => hash.toUpperCase() + gap + name + end).join('');
      assert.deepEqual(
        [...parseChecksums(Buffer.from(`\uFEFF${text}`, encoding))],
        entries.map((entry) => [...entry]),
      );
    }),
    SEEDED,
  );
});
