// Runs a bundle from dist/ with V8's compiled code, which the first run leaves beside it if it may.
// Node 20 has no compile cache of its own, and compiling is a quarter of a short run.
const fs = require('node:fs');
const { basename, dirname, join } = require('node:path');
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

/** Runs a CommonJS file and gives its exports. The compiled code is kept in the first of `directories` that takes it. */
function load(filename, encoding, directories, requireInFile) {
  const { size, ctimeMs } = fs.statSync(filename);
  const cacheFiles = directories.map((directory) =>
    join(
      directory,
      `${basename(filename, '.cjs')}-${process.version}-${process.arch}-${size}-${ctimeMs}.cache`,
    ),
  );
  const cacheFile = cacheFiles.find((path) => fs.existsSync(path));
  const source = `(function (exports, require, module, __filename) {${fs.readFileSync(filename, encoding)}\n})`;
  const script = new Script(source, { filename, cachedData: cacheFile && fs.readFileSync(cacheFile) });
  if (!cacheFile)
    process.once('exit', (status) => status === 0 && cacheFiles.some((path) => save(path, script)));
  const loaded = { exports: {} };
  script.runInThisContext()(loaded.exports, requireInFile, loaded, filename);
  return loaded.exports;
}

/** `spareDirectory` serves where dist/ is another user's, as after `sudo npm install -g`. */
module.exports = function runBundle(name, spareDirectory) {
  // Node's own warnings, such as 20.18's on Ed25519 keys, would break the silence of a version probe.
  process.removeAllListeners('warning');
  const dist = join(__dirname, '..', 'dist');
  const directories = spareDirectory && isOwn(spareDirectory) ? [dist, spareDirectory] : [dist];
  // Of the libraries outside the bundle, this one is large and in every install. It needs only Node's own modules.
  let openpgp;
  const requireInBundle = (id) =>
    id === 'openpgp' ? (openpgp ??= load(require.resolve(id), 'utf8', directories, require)) : require(id);
  load(join(dist, `${name}.cjs`), 'latin1', directories, requireInBundle);
};
