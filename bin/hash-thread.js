// Hashes files while they grow. src/net/hash-thread.ts says how much of each is written.
const { createHash } = require('node:crypto');
const { closeSync, openSync, readSync } = require('node:fs');
const { parentPort } = require('node:worker_threads');

const buffer = Buffer.allocUnsafe(256 * 1024);
const jobs = new Map();

parentPort.on('message', ({ id, path, size, isLast }) => {
  if (!jobs.has(id)) jobs.set(id, { descriptor: openSync(path, 'r'), hash: createHash('sha256'), done: 0 });
  const job = jobs.get(id);
  while (job.done < size) {
    const length = readSync(job.descriptor, buffer, 0, Math.min(buffer.length, size - job.done), job.done);
    // The download has started again, as a new job.
    if (length === 0) break;
    job.hash.update(buffer.subarray(0, length));
    job.done += length;
  }
  if (!isLast) return;
  closeSync(job.descriptor);
  jobs.delete(id);
  parentPort.postMessage({ id, sha256: job.done === size ? job.hash.digest('hex') : undefined });
});
