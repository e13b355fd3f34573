import { pipeline } from 'node:stream';
import type { Readable, Transform } from 'node:stream';

/** Each chunk costs a trip to a worker thread and back. */
export const CHUNK_BYTES = 512 * 1024;
/** With room for more than one chunk, the worker inflates the next while this thread writes the last. */
export const INFLATING = { chunkSize: CHUNK_BYTES, highWaterMark: 2 * CHUNK_BYTES };

/** Errors come out of the loop that reads this. An awaited pipeline would report the loop's own as "aborted". */
export function inflated(input: Readable, inflater: Transform): AsyncIterable<Buffer> {
  return pipeline(input, inflater, () => {});
}
