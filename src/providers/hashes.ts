import pLimit from 'p-limit';
import { TfxError } from '../errors.js';
import { currentPlatform, parsePlatform, platformName } from '../release/platform.js';
import type { Context } from '../base/context.js';
import type { LockEntry } from '../project/lockfile/parse.js';
import { cachedHash, downloadAndHash, H1_HASH } from './package-hash.js';
import type { ProviderPackage, ProviderVersion, Registry } from './registry.js';
import { Cache } from '../base/cache.js';

const COMMON_PLATFORMS = ['linux_amd64', 'linux_arm64', 'darwin_amd64', 'darwin_arm64', 'windows_amd64'];
const PARALLEL_DOWNLOADS = 3;
const PARALLEL_PROVIDERS = 8;

export interface Platforms {
  names: string[];
  /** The user named them, so each must exist. */
  required: boolean;
}

export function choosePlatforms(context: Context, named: readonly string[] = []): Platforms {
  const names = named.map((text) => platformName(parsePlatform(text)));
  const defaults = [platformName(currentPlatform(context)), ...COMMON_PLATFORMS];
  return { names: [...new Set(names.length > 0 ? names : defaults)], required: names.length > 0 };
}

export interface NewHashes {
  /** Absent where the packages are identical, and the old hashes hold. */
  hashes?: string[];
  /** The old entry trusted packages that the target's registry does not offer. */
  differs: boolean;
}

/** A provider version on the target's registry. */
interface Release {
  /** Those to hash, of which some may turn out not to exist. */
  platforms: string[];
  sample: ProviderPackage;
}

const releases = new Cache<Promise<Release>>();
const unpackedByProvider = new Cache<Promise<string[]>>();
const keyOf = ({ name, version }: ProviderVersion): string => `${name} ${version}`;

/** Works out the hashes that a lock entry needs under the target's host. */
export class HashSource {
  private readonly downloads = pLimit(PARALLEL_DOWNLOADS);
  private readonly providers = pLimit(PARALLEL_PROVIDERS);

  constructor(
    private readonly context: Context,
    private readonly registry: Registry,
    private readonly wanted: Platforms,
  ) {}

  /** Throws unless the registry has the version, with sums that verify. Downloads no package. */
  async confirm(entry: LockEntry): Promise<void> {
    await this.release(entry);
  }

  async hashesFor(entry: LockEntry): Promise<NewHashes> {
    const release = await this.release(entry);
    const { sums } = release.sample;
    const signed = new Set([...sums.values()].map((sum) => `zh:${sum}`));
    const oldSigned = new Set(entry.hashes.filter((hash) => hash.startsWith('zh:')));
    const allStillSigned = [...oldSigned].every((hash) => signed.has(hash));
    if (allStillSigned && oldSigned.size === signed.size) return { differs: false };

    const unpacked = await unpackedByProvider.get(this.context.recorder, keyOf(entry), () =>
      this.unpackedHashes(entry, release),
    );
    // Unrelated providers share the hash of a manifest, so only that of a package is evidence.
    const zips = [...sums].filter(([file]) => file.endsWith('.zip')).map(([, sum]) => `zh:${sum}`);
    const isSameBuild = allStillSigned && [...zips, ...unpacked].some((hash) => entry.hashes.includes(hash));
    const hashes = [...signed, ...unpacked, ...(isSameBuild ? entry.hashes : [])];
    return { hashes, differs: !isSameBuild && entry.hashes.length > 0 };
  }

  private noBuild({ name, version }: ProviderVersion, platforms: string[]): TfxError {
    const message = `${this.registry.engine.registryHost} has no build of ${name} ${version} for ${platforms.join(', ')}.`;
    return new TfxError('platform-missing', message, {
      hint: 'Name only platforms that it has, with --platform.',
    });
  }

  private release(provider: ProviderVersion): Promise<Release> {
    const find = async (): Promise<Release> => {
      const { names, required } = this.wanted;
      const listed = await this.registry.platformsOf(provider);
      const absent = listed.length > 0 ? names.filter((name) => !listed.includes(name)) : [];
      if (required && absent.length > 0) throw this.noBuild(provider, absent);
      const platforms =
        absent.length < names.length ? names.filter((name) => !absent.includes(name)) : listed.slice(0, 1);
      for (const platform of platforms) {
        const sample = await this.registry.packageOf(provider, platform);
        if (sample) return { platforms, sample };
      }
      throw this.noBuild(provider, platforms);
    };
    return releases.get(this.context.recorder, keyOf(provider), () => this.providers(find));
  }

  private async unpackedHashes(provider: ProviderVersion, { platforms, sample }: Release): Promise<string[]> {
    // The registry's own list counts only where it speaks of a zip that the signed sums have too.
    const signed = new Set([...sample.sums.values()].map((sum) => `zh:${sum}`));
    const offered = new Map<string, string[]>();
    for (const [platform, hashes] of sample.offered) {
      const unpacked = hashes.filter((hash) => H1_HASH.test(hash));
      if (unpacked.length > 0 && hashes.some((hash) => signed.has(hash))) offered.set(platform, unpacked);
    }
    const rest = platforms.filter((platform) => !offered.has(platform));
    const computed = await Promise.all(
      rest.map((it) => this.downloads(() => this.unpackedHash(provider, it, sample))),
    );
    return [...offered.values(), ...computed].flat();
  }

  private async unpackedHash(
    provider: ProviderVersion,
    platform: string,
    { sums }: ProviderPackage,
  ): Promise<string[]> {
    const [, sum] = [...sums].find(([file]) => file.endsWith(`_${platform}.zip`)) ?? [];
    const cached = sum && (await cachedHash(this.context, sum));
    if (cached) return [cached];
    const found = await this.registry.packageOf(provider, platform);
    if (!found && this.wanted.required) throw this.noBuild(provider, [platform]);
    if (!found) return [];
    this.context.report.notice(`Hashing ${provider.name} ${provider.version} for ${platform}`);
    return [await downloadAndHash(this.context, found), `zh:${found.sha256}`];
  }
}
