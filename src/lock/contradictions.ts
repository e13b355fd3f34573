// A lock file is the record of what a team has trusted. The engines' `providers lock` adds whatever it is served
// to that record; tfx first asks whether it is the same build.
import { TfxError, warning } from '../errors.js';
import type { Finding } from '../errors.js';
import type { LockEntry } from '../project/lockfile/parse.js';
import { hashPackage, registryOf } from '../providers/hashes.js';
import type { HashedPackage, Offer } from '../providers/hashes.js';
import { COMMON_PLATFORMS } from '../providers/platforms.js';
import type { Release } from '../providers/service.js';

const ofScheme = ({ hashes }: LockEntry, scheme: string): string[] => [
  ...new Set(hashes.filter((hash) => hash.startsWith(scheme))),
];

function contradiction({ name, version }: LockEntry, { origin }: Release, detail: string): TfxError {
  return new TfxError(
    'hashes-contradict',
    `The hashes of ${name} ${version} contradict ${origin}: ${detail}.`,
    {
      hint: "The lock file was made from another build, or one of the two was tampered with. If you trust this build, delete the entry's hashes and run `tfx lock` again.",
    },
  );
}

/** Needs no download. */
export function requireSignedZips(entry: LockEntry, offer: Offer): void {
  const registry = registryOf(offer);
  const stranger = registry && ofScheme(entry, 'zh:').find((hash) => !registry.signed!.all.includes(hash));
  if (stranger) throw contradiction(entry, registry, `its checksums do not hold ${stranger}`);
}

/** Nothing says which platform an `h1:` is for, but there cannot be more of them than the release has packages. */
function requireRoomForHashes(entry: LockEntry, registry: Release, packages: HashedPackage[]): void {
  const known = new Map([...registry.listed].map(([platform, { h1 }]) => [platform, h1]));
  for (const { platform, h1, release } of packages) if (release === registry) known.set(platform, h1);
  const explained = new Set([...known.values(), ...packages.map(({ h1 }) => h1)]);
  const strangers = ofScheme(entry, 'h1:').filter((hash) => !explained.has(hash));
  const unknown = Math.max(registry.platforms.length, registry.signed!.zips.length) - known.size;
  if (strangers.length > Math.max(unknown, 0))
    throw contradiction(entry, registry, `its packages do not account for ${strangers.join(', ')}`);
}

/** Hashes the packages of other platforms, the likeliest first, until one is the entry's. */
async function matchesElsewhere(entry: LockEntry, { releases }: Offer): Promise<boolean> {
  for (const release of releases) {
    const common = COMMON_PLATFORMS.filter((platform) => release.platforms.includes(platform));
    for (const platform of new Set([...common, ...release.platforms])) {
      const found = await hashPackage(release, platform);
      if (found && isTrusted(entry, found)) return true;
    }
  }
  return false;
}

const isTrusted = ({ hashes }: LockEntry, { h1, zh = h1 }: HashedPackage): boolean =>
  hashes.includes(h1) || hashes.includes(zh);

/** Throws where the packages cannot be the entry's build, and warns where there is no telling. */
export async function confirmBuild(
  entry: LockEntry,
  offer: Offer,
  packages: HashedPackage[],
): Promise<Finding[]> {
  const [zips, unpacked] = [ofScheme(entry, 'zh:'), ofScheme(entry, 'h1:')];
  if (zips.length + unpacked.length === 0) return [];
  const registry = registryOf(offer);
  if (registry) requireRoomForHashes(entry, registry, packages);

  // With more `zh:` than `h1:`, the entry has a registry's whole list of zips, which a mirror's must be on.
  const hasAllZips = zips.length > unpacked.length;
  const seen = await Promise.all(
    packages.map(async (it) =>
      !hasAllZips || it.zh || isTrusted(entry, it) ? it : { ...it, ...(await it.release.hash(it.platform)) },
    ),
  );
  const stranger = hasAllZips && seen.find((it) => !it.release.signed && it.zh && !isTrusted(entry, it));
  if (stranger)
    throw contradiction(entry, stranger.release, `its package for ${stranger.platform} is not among them`);

  const isSameBuild =
    seen.some((it) => isTrusted(entry, it)) ||
    zips.some((hash) => registry?.signed!.zips.includes(hash)) ||
    (await matchesElsewhere(entry, offer));
  if (isSameBuild) return [];
  const release = offer.releases[0]!;
  if (zips.length === 0 || seen.every(({ zh }) => zh))
    throw contradiction(entry, release, 'none of its packages is among them');
  const message = `${entry.name} ${entry.version} is taken from ${release.origin} on trust: its packages cannot be compared with the zips that the lock file knows.`;
  return [warning('hashes-unconfirmed', message)];
}
