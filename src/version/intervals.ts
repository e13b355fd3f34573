// What can be known of a tool's releases without an index.
import type { Constraint } from './constraint.js';
import { compareVersions, parseVersion, versionCore } from './version.js';

const FAR = 999_999;

/** The highest version below this one that could ever be released, unless none can be. */
export function justBelow(version: string, oldestRelease: string): string | undefined {
  if (compareVersions(version, versionCore(oldestRelease)) <= 0) return undefined;
  const [major, minor, patch] = versionCore(version).split('.').map(Number) as [number, number, number];
  if (patch > 0) return `${major}.${minor}.${patch - 1}`;
  return minor > 0 ? `${major}.${minor - 1}.${FAR}` : `${major - 1}.${FAR}.${FAR}`;
}

/**
 * The numbers in constraints cut all versions into intervals, in each of which no verdict changes. This gives
 * the first version of each, so trying these tells whether the constraints overlap.
 */
export function intervalStarts(constraints: readonly Constraint[]): string[] {
  const starts = constraints
    .flat()
    .flatMap(({ numbers: [major = 0n, minor = 0n, patch = 0n] }) => [
      `${major}.${minor}.${patch}`,
      `${major}.${minor}.${patch + 1n}`,
      `${major}.${minor + 1n}.0`,
      `${major + 1n}.0.0`,
    ]);
  return [...new Set(starts)].filter((start) => parseVersion(start));
}
