import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

// This code runs from dist/system/ in the library, and from dist/ itself in a bundle.
const here = dirname(import.meta.filename);
const packageRoot = join(here, basename(here) === 'dist' ? '..' : '../..');

/** The path of a file that ships with tfx. */
export function packageFile(...segments: string[]): string {
  return join(packageRoot, ...segments);
}

export function packageVersion(): string {
  return (JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as { version: string }).version;
}
