// While a root's files are being replaced, its lock file holds an argument that makes both engines refuse it.
// So a process that is killed halfway leaves nothing on which `init` could drop a pin, with or without the shims.

/** The engines quote only the name in their error, so the name is the message. */
export const INTERRUPTION_MARK = 'tfx_migrate_was_interrupted__run_it_again';

export function marked(lock: Buffer): Buffer {
  return Buffer.concat([lock, Buffer.from(`\n${INTERRUPTION_MARK} = true\n`)]);
}
