import type { Recorder } from './recorder.js';

/**
 * Keeps what a module has worked out, so that code shared by many roots is parsed once. A value lasts as long
 * as the recorder that it was read through: a new recorder sees the files afresh.
 */
export class Cache<Value> {
  private readonly byRecorder = new WeakMap<Recorder, Map<string, Value>>();

  get(recorder: Recorder, key: string, compute: () => Value): Value {
    const values = this.byRecorder.get(recorder) ?? new Map<string, Value>();
    this.byRecorder.set(recorder, values);
    return remember(values, key, compute);
  }
}

export function remember<Key, Value>(values: Map<Key, Value>, key: Key, compute: () => Value): Value {
  if (!values.has(key)) values.set(key, compute());
  return values.get(key) as Value;
}
