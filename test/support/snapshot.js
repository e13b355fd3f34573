import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** Every name below a directory, with enough about it to show any write. */
export function snapshot(directory) {
  return readdirSync(directory, { recursive: true })
    .sort()
    .map((name) => {
      const { size, mode, mtimeMs } = lstatSync(join(directory, name));
      return `${name} ${size} ${mode} ${mtimeMs}`;
    });
}
