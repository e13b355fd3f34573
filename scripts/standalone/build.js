// `npm run standalone -- [os_arch]...` builds a release in out/: an archive for each target, SHA256SUMS and the
// installers. The target `host` is this machine's. The same source gives the same bytes.
import {
  copyFileSync,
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
import { fileURLToPath } from 'node:url';
import { withCleanUp } from '../clean-up.js';
import { sha256Of, writeArchive } from './archive.js';
import { thirdPartyNotices } from './notices.js';
import { bundle, compile, HOST, isWindows, TARGETS } from './program.js';

/** Where releases are published, each under /v<version>. The installers in out/ default to it once it is filled in. */
const RELEASES_URL = '';

const NOTICES = 'THIRD-PARTY-NOTICES';

process.chdir(fileURLToPath(new URL('../..', import.meta.url)));
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

async function buildArchive(directory, target) {
  const format = isWindows(target) ? 'zip' : 'tar.gz';
  const archive = `out/tfx_${version}_${target}.${format}`;
  await writeArchive('out/.partial', format, directory, [compile(directory, target), 'LICENSE', NOTICES]);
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
  const lines = archives.sort().map((name) => `${sha256Of(join('out', name))}  ${name}\n`);
  writeFileSync('out/SHA256SUMS', lines.join(''));
}

async function buildRelease(t) {
  const named = process.argv.slice(2).map((target) => (target === 'host' ? HOST : target));
  const targets = named.length > 0 ? named : Object.keys(TARGETS);
  const unknown = [HOST, ...targets].find((target) => !Object.hasOwn(TARGETS, target));
  if (unknown)
    throw new Error(`There is no runtime for ${unknown}. Targets: host, ${Object.keys(TARGETS).join(', ')}.`);

  const directory = mkdtempSync(join(tmpdir(), 'tfx-standalone-'));
  t.after(() => rmSync(directory, { recursive: true }));
  await bundle(directory);
  writeFileSync(join(directory, NOTICES), thirdPartyNotices());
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
