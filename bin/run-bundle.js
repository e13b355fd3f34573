// Runs a bundle from dist/ with V8's compiled code, which the first run leaves beside it if it may.
// Node 20 has no compile cache of its own, and compiling is a third of a short run.
const fs = require('node:fs');
const { dirname, join } = require('node:path');
const { Script } = require('node:vm');

function save(cacheFile, script) {
  const temporary = `${cacheFile}.${process.pid}`;
  try {
    // V8 trusts what it reads, so the file must be whole even after a power cut.
    fs.accessSync(dirname(cacheFile), fs.constants.W_OK);
    fs.writeFileSync(temporary, script.createCachedData(), { flush: true, mode: 0o644 });
    fs.renameSync(temporary, cacheFile);
  } catch {
    if (fs.existsSync(temporary)) fs.rmSync(temporary);
  }
}

module.exports = function runBundle(name) {
  const filename = join(__dirname, '..', 'dist', `${name}.cjs`);
  const { size, ctimeMs } = fs.statSync(filename);
  const cacheFile = `${filename}-${process.version}-${process.arch}-${size}-${ctimeMs}.cache`;
  const cachedData = fs.existsSync(cacheFile) ? fs.readFileSync(cacheFile) : undefined;
  const source = `(function (require, __filename) {${fs.readFileSync(filename, 'latin1')}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (!cachedData) process.once('exit', (status) => status === 0 && save(cacheFile, script));
  script.runInThisContext()(require, filename);
};
