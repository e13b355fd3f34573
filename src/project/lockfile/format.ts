// A lock file as the engines write it.
import { compareBytes } from '../../base/recorder.js';
import type { Engine } from '../../tools/index.js';
import { addressOf, compareAddresses } from './parse.js';
import type { LockEntry } from './parse.js';

export type Locked = Pick<LockEntry, 'host' | 'name' | 'version' | 'constraints' | 'hashes'>;

/** One hash to a line, in order and without repeats. */
export function hashLines(hashes: readonly string[]): string[] {
  return [...new Set(hashes)].sort(compareBytes).map((hash) => `"${hash}",`);
}

function blockLines(entry: Locked): string[] {
  const { version, constraints, hashes } = entry;
  const body = constraints
    ? [`version     = "${version}"`, `constraints = "${constraints}"`]
    : [`version = "${version}"`];
  if (hashes.length > 0) body.push('hashes = [', ...hashLines(hashes).map((line) => `  ${line}`), ']');
  return ['', `provider "${addressOf(entry)}" {`, ...body.map((line) => `  ${line}`), '}'];
}

export function formatLock(engine: Engine, entries: readonly Locked[]): string {
  return [
    `# This file is maintained automatically by "${engine.name} init".`,
    '# Manual edits may be lost in future updates.',
    ...entries.toSorted((a, b) => compareAddresses(addressOf(a), addressOf(b))).flatMap(blockLines),
    '',
  ].join('\n');
}
