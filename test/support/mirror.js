// A signed mirror of releases on loopback, for tests, benchmarks and the demo.
import { once } from 'node:events';
import { createReadStream, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { makeIndex, makeRelease, makeSigner } from './releases.js';
import { writeFiles } from './sandbox.js';

const SIGNED_TOOLS = ['terraform', 'tofu', 'terragrunt'];
const TOOLS = [...SIGNED_TOOLS, 'terramate', 'atmos', 'tflint'];

/** A server on loopback that ends with the test. `tls` is `{ key, cert }`. */
export async function startServer(t, handler, tls) {
  const server = tls ? createSecureServer(tls, handler) : createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
  t.after(stop);
  return { server, stop, url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}` };
}

function serveFile(directory, request, response) {
  const path = join(directory, new URL(request.url, 'http://mirror').pathname);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return void response.writeHead(404).end();
  const start = Number(/^bytes=(\d+)-/.exec(request.headers.range ?? '')?.[1] ?? 0);
  const range = start ? { 'content-range': `bytes ${start}-${stats.size - 1}/${stats.size}` } : {};
  response.writeHead(start ? 206 : 200, { 'content-length': stats.size - start, ...range });
  pipeline(createReadStream(path, { start, highWaterMark: 1 << 20 }), response, () => {});
}

/**
 * `releases` is such as `{ terraform: ['1.5.7'], tofu: [{ version: '1.9.1', program: path }] }`; `makeRelease`
 * has the other fields of a release. `t` is a test's context, or anything with `after`.
 */
export async function startMirror(t, releases = {}, { tls } = {}) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'tfx-mirror-')));
  t.after(() => rmSync(directory, { recursive: true, force: true }));
  const signer = await makeSigner();
  const published = Object.fromEntries(TOOLS.map((tool) => [tool, {}]));

  const handle = (request, response) => {
    mirror.requests.push(request.url);
    const serve = () => serveFile(directory, request, response);
    if (mirror.intercept) mirror.intercept(request, response, serve);
    else serve();
  };
  const { url, stop } = await startServer(t, handle, tls);
  const keyFile = join(directory, 'test-key.asc');
  const keyEnv = Object.fromEntries(SIGNED_TOOLS.map((tool) => [`TFX_${tool.toUpperCase()}_KEY`, keyFile]));

  const mirror = {
    ...{ url, stop, directory, signer, keyFile },
    /** The same mirror without the server. */
    fileUrl: pathToFileURL(directory).href,
    env: { TFX_MIRROR: url, ...keyEnv },
    /** The path of every request so far. */
    requests: [],
    /** Those of them that were for a build. */
    downloads: () =>
      mirror.requests.filter((path) => /_[a-z]+_(x86_64|[a-z\d]+)(\.exe)?(\.zip|\.tar\.gz)?$/.test(path)),
    /** Set it to `(request, response, serve) => ...` to stand between the client and the files. */
    intercept: undefined,
    /** The paths of a release's `sums`, `signatures` and `archives`, from the mirror's top. */
    release: (tool, version) => published[tool][version],
    path: (name) => join(directory, name),
    write: (files) => writeFiles(directory, files),
    remove: (...names) => names.forEach((name) => rmSync(mirror.path(name), { recursive: true })),
    /** Adds or replaces a release. */
    async publish(tool, release) {
      const fields = typeof release === 'string' ? { version: release } : release;
      const { files, ...paths } = await makeRelease(tool, fields, fields.signer ?? signer);
      published[tool][fields.version] = paths;
      mirror.write({ ...files, ...makeIndex(tool, Object.keys(published[tool])) });
      return paths;
    },
  };
  mirror.write({ 'test-key.asc': signer.publicKey });
  for (const tool of TOOLS) {
    mirror.write(makeIndex(tool, []));
    for (const release of releases[tool] ?? []) await mirror.publish(tool, release);
  }
  return mirror;
}
