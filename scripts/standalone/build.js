// `npm run standalone -- [os_arch]...` builds a release in out/: an archive for each target, SHA256SUMS and the
// installers. The target `host` is this machine's. The same source gives the same bytes.
import { createHash } from 'node:crypto';
import {
  chmodSync,
  copyFileSync,
  createWriteStream,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { create } from 'tar';
import { ZipFile } from 'yazl';
import { withCleanUp } from '../clean-up.js';
import { thirdPartyNotices } from './notices.js';
import { bundle, compile, HOST, isWindows, TARGETS } from './program.js';

/** Where releases are published, each under /v<version>. The installers in out/ default to it once it is filled in. */
const RELEASES_URL = '';

const NOTICES = 'THIRD-PARTY-NOTICES';

process.chdir(fileURLToPath(new URL('../..', import.meta.url)));
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

function tarStream(directory, names) {
  return create({ cwd: directory, gzip: true, portable: true, mtime: new Date('2020-01-01T00:00Z') }, names);
}

function zipStream(directory, names) {
  const zip = new ZipFile();
  // A zip holds local time.
  const options = { mtime: new Date('2020-01-01T00:00'), forceDosTimestamp: true };
  for (const name of names) zip.addFile(join(directory, name), name, options);
  zip.end();
  return zip.outputStream;
}

async function buildArchive(directory, target) {
  const program = compile(directory, target);
  const names = [program, 'LICENSE', NOTICES];
  for (const name of names) chmodSync(join(directory, name), name === program ? 0o755 : 0o644);
  const [ending, pack] = isWindows(target) ? ['zip', zipStream] : ['tar.gz', tarStream];
  const archive = `out/tfx_${version}_${target}.${ending}`;
  await pipeline(pack(directory, names), createWriteStream('out/.partial'));
  renameSync('out/.partial', archive);
  console.log(archive);
}

function writeInstallers() {
  const url = RELEASES_URL && `${RELEASES_URL}/v${version}`;
  for (const name of ['install.sh', 'install.ps1']) {
    const text = readFileSync(name, 'utf8').replace(/^(default_from=|\$DefaultFrom = )''$/m, `$1'${url}'`);
    writeFileSync(join('out', name), text);
  }
}

/** Covers this version's archives from earlier runs too, so that targets can be built one by one. */
function writeChecksums() {
  const archives = readdirSync('out').filter((name) => name.startsWith(`tfx_${version}_`));
  const sha256 = (name) =>
    createHash('sha256')
      .update(readFileSync(join('out', name)))
      .digest('hex');
  writeFileSync(
    'out/SHA256SUMS',
    archives
      .sort()
      .map((name) => `${sha256(name)}  ${name}\n`)
      .join(''),
  );
}

async function buildRelease(t) {
  const named = process.argv.slice(2).map((target) => (target === 'host' ? HOST : target));
  const targets = named.length > 0 ? named : Object.keys(TARGETS);
  const unknown = [HOST, ...targets].find((target) => !Object.hasOwn(TARGETS, target));
  if (unknown)
    throw new Error(`There is no runtime for ${unknown}. Targets: host, ${Object.keys(TARGETS).join(', ')}.`);

  const directory = mkdtempSync(join(tmpdir(), 'tfx-standalone-'));
  t.after(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, NOTICES), thirdPartyNotices(await bundle(directory)));
  copyFileSync('LICENSE', join(directory, 'LICENSE'));
  mkdirSync('out', { recursive: true });
  for (const target of targets) await buildArchive(directory, target);
  writeInstallers();
  writeChecksums();
}

await withCleanUp(buildRelease).catch((error) => {
  console.error(`The standalone build failed: ${error.message}`);
  process.exitCode = 1;
});
