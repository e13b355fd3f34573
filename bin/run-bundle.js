// Runs a bundle from dist/ with V8's compiled code, which the first run leaves beside it if it may.
// Node 20 has no compile cache of its own, and compiling is a quarter of a short run.
const fs = require('node:fs');
const { dirname, join } = require('node:path');
const { Script } = require('node:vm');

/** V8 trusts what it reads, so the file must be whole even after a power cut. Returns whether it was saved. */
function save(cacheFile, script) {
  const temporary = `${cacheFile}.${process.pid}`;
  try {
    fs.accessSync(dirname(cacheFile), fs.constants.W_OK);
    fs.writeFileSync(temporary, script.createCachedData(), { flush: true, mode: 0o644 });
    fs.renameSync(temporary, cacheFile);
    return true;
  } catch {
    if (fs.existsSync(temporary)) fs.rmSync(temporary);
    return false;
  }
}

const isOwn = (path) => fs.existsSync(path) && fs.statSync(path).uid === process.geteuid?.();

/** `spareFolder` serves where dist/ is another user's, as after `sudo npm install -g`. */
module.exports = function runBundle(name, spareFolder) {
  // Node's own warnings, such as 20.18's on Ed25519 keys, would break the silence of a version probe.
  process.removeAllListeners('warning');
  const dist = join(__dirname, '..', 'dist');
  const filename = join(dist, `${name}.cjs`);
  const { size, ctimeMs } = fs.statSync(filename);
  const cacheFiles = (spareFolder && isOwn(spareFolder) ? [dist, spareFolder] : [dist]).map((folder) =>
    join(folder, `${name}-${process.version}-${process.arch}-${size}-${ctimeMs}.cache`),
  );
  const cacheFile = cacheFiles.find((path) => fs.existsSync(path));
  const source = `(function (require, __filename) {${fs.readFileSync(filename, 'latin1')}\n})`;
  const script = new Script(source, { filename, cachedData: cacheFile && fs.readFileSync(cacheFile) });
  if (!cacheFile)
    process.once('exit', (status) => status === 0 && cacheFiles.some((path) => save(path, script)));
  script.runInThisContext()(require, filename);
};
