// What can be known of a tool's releases without an index.
import { compareVersions, versionCore } from './version.js';

const FAR = 999_999;
// Well past any release so far: Terragrunt reached 0.99, and patch numbers stay below 40.
const [MAJORS, MINORS, PATCHES] = [3, 100, 40];

/** The highest version below this one that could ever be released, unless none can be. */
export function justBelow(version: string, oldestRelease: string): string | undefined {
  if (compareVersions(version, versionCore(oldestRelease)) <= 0) return undefined;
  const [major, minor, patch] = versionCore(version).split('.').map(Number) as [number, number, number];
  if (patch > 0) return `${major}.${minor}.${patch - 1}`;
  return minor > 0 ? `${major}.${minor - 1}.${FAR}` : `${major - 1}.${FAR}.${FAR}`;
}

/** Every version that a stable release could plausibly have. */
export function plausibleVersions(): string[] {
  return Array.from({ length: MAJORS * MINORS * PATCHES }, (_, index) => {
    const series = Math.floor(index / PATCHES);
    return `${Math.floor(series / MINORS)}.${series % MINORS}.${index % PATCHES}`;
  });
}
