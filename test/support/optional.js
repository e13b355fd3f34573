// Things that only some machines have. Pass `needs(...)` as a test's options: without them it is skipped,
// with the reason. Under TFX_TEST_REQUIRE_ALL, which CI sets, their absence is a failure, except for
// the sample files in a clone that has none beside it.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { checkout } from './sandbox.js';

const engines = process.env.TFX_TEST_ENGINES ?? join(checkout, '.engines');

/** The real engines that tfx is compared with. */
export const ENGINES = [
  ['terraform', '1.5.7'],
  ['terraform', '1.9.8'],
  ['terraform', '1.15.5'],
  ['tofu', '1.9.1'],
  ['tofu', '1.11.5'],
];

/** A path inside a package that scripts/fetch-engines.sh installs. */
export const condaPath = (name, version, ...segments) => join(engines, `${name}-${version}`, ...segments);

export const realProgram = (tool, version) =>
  condaPath(tool === 'tofu' ? 'opentofu' : tool, version, 'bin', tool);

/** Vendors' signed files and public lock files, kept beside the checkout because they are other people's. */
export const sharedPath = (...segments) => join(checkout, '../shared', ...segments);

export function systemProgram(name) {
  const directories = [...process.env.PATH.split(delimiter), '/usr/sbin'];
  return directories.map((directory) => join(directory, name)).find(existsSync) ?? `/usr/bin/${name}`;
}

export function needs(...paths) {
  const missing = paths.filter((path) => !existsSync(path));
  if (missing.length === 0) return {};
  const reason = `needs ${missing.join(', ')}`;
  const isExcused = (path) => path.startsWith(sharedPath()) && !existsSync(sharedPath());
  if (process.env.TFX_TEST_REQUIRE_ALL && !missing.every(isExcused)) throw new Error(reason);
  return { skip: reason };
}
