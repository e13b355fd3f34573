import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** Every name below a folder, with enough about it to show any write. */
export function snapshot(folder) {
  return readdirSync(folder, { recursive: true })
    .sort()
    .map((name) => {
      const { size, mode, mtimeMs } = lstatSync(join(folder, name));
      return `${name} ${size} ${mode} ${mtimeMs}`;
    });
}
