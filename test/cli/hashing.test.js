// Downloads are hashed on a second thread. Whatever becomes of it, the sums must be those of the files.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { bulkyStandIn, installing, storeFiles } from '../support/installing.js';
import { sha256 } from '../support/releases.js';
import { cli, failed, succeeded } from '../support/sandbox.js';

const MIB = 1 << 20;
const content = bulkyStandIn('terraform', '1.5.7', 4 * MIB);

async function largeRelease(t) {
  const setUp = await installing(t, { terraform: [{ version: '1.5.7', content }] });
  const [name] = setUp.release.archives;
  const archive = readFileSync(setUp.mirror.path(name));
  const assertRightSums = () => {
    const receipt = setUp.receipt();
    assert.equal(receipt.archive.sha256, sha256(archive));
    assert.deepEqual(receipt.program, { sha256: sha256(content), size: content.length });
  };
  return { ...setUp, name, archive, assertRightSums };
}

test('a download that starts again is hashed without the bytes that were thrown away', async (t) => {
  const { mirror, name, archive, install, assertRightSums } = await largeRelease(t);
  mirror.intercept = (request, response, serve) => {
    if (!request.url.endsWith(name)) return serve();
    response.writeHead(200, { 'content-length': archive.length });
    if (mirror.downloads().length > 1) response.end(archive);
    else response.write(Buffer.alloc(3 * MIB), () => response.socket.end());
  };
  await install();
  assert.equal(mirror.downloads().length, 2);
  assertRightSums();
});

const FAULTS = {
  works: '',
  'cannot start': 'threads.Worker = function () { throw new Error(); };',
  'dies midway': `const { postMessage } = threads.Worker.prototype;
    threads.Worker.prototype.postMessage = function (message) {
      if (message.size > ${2 * MIB}) this.terminate();
      else postMessage.call(this, message);
    };`,
};

for (const [state, fault] of Object.entries(FAULTS)) {
  test(`when the thread ${state}, a changed archive is refused and a sound one installs`, async (t) => {
    const { mirror, box, name, archive, assertRightSums } = await largeRelease(t);
    const preload = join(box.root, 'fault.cjs');
    box.write({ [preload]: `const threads = require('node:worker_threads');\n${fault}` });
    const install = () => box.run(process.execPath, ['-r', preload, cli, 'install', 'terraform', '1.5.7']);

    const changed = Buffer.concat([archive, Buffer.from('!')]);
    mirror.write({ [name]: changed });
    failed(await install(), new RegExp(`received ${sha256(changed)}`));
    assert.deepEqual(storeFiles(box), []);

    mirror.write({ [name]: archive });
    succeeded(await install());
    assertRightSums();
  });
}
