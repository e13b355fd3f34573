import compare from 'semver/functions/compare.js';

// Versions are passed around as text without a `v`. They end up in paths and URLs, so the shape is strict.
const RELEASE = /^[vV]?((?:0|[1-9]\d{0,8})(?:\.(?:0|[1-9]\d{0,8})){2}(?:-[a-zA-Z\d]+(?:[.-][a-zA-Z\d]+)*)?)$/;
// Terragrunt has trial releases with a date and no number, such as alpha-2025031901.
const DATED_TAG = /^(alpha|beta)-?\d{10}$/;

/** `1.7.0-rc1` for `v1.7.0-rc1`; undefined for anything that is not one release's version. */
export function parseVersion(text: string): string | undefined {
  if (isDatedTag(text)) return text;
  return text.length > 64 ? undefined : RELEASE.exec(text)?.[1];
}

/** It sorts before every numbered release, and only its name selects it. */
export function isDatedTag(version: string): boolean {
  return DATED_TAG.test(version);
}

export function isPrerelease(version: string): boolean {
  return version.includes('-') || isDatedTag(version);
}

/** `1.7.0` for `1.7.0-rc1`. */
export function versionCore(version: string): string {
  return isDatedTag(version) ? '0.0.0' : version.split('-', 1)[0]!;
}

/** Splits `rc10` into `rc.10`, since semver alone sorts it before `rc2`. */
function sortable(version: string): string {
  const core = versionCore(version);
  const parts = version.replace(core, '').match(/[a-zA-Z]+|\d+/g);
  return parts ? `${core}-${parts.map((part) => part.replace(/^0+(?=\d)/, '')).join('.')}` : core;
}

/** Negative when `a` is older. */
export function compareVersions(a: string, b: string): number {
  return compare(sortable(a), sortable(b));
}

export function newestFirst(versions: Iterable<string>): string[] {
  return [...new Set(versions)].sort((a, b) => compareVersions(b, a));
}

/** Whether `version`, or the release that it leads up to, is `floor` or later. `floor` has three numbers. */
export function isAtLeast(version: string, floor: string): boolean {
  return compareVersions(versionCore(version), floor) >= 0;
}
