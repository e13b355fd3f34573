import { TfxError } from '../errors.js';
import { readSetting } from '../config/settings.js';
import type { Context } from '../base/context.js';
import { quoted } from '../base/text.js';
import type { Platform, Tool } from '../tools/tool.js';

/** For Node's names, and those in Terramate's files. */
const GO_NAMES: Record<string, string> = {
  ...{ win32: 'windows', win: 'windows', sunos: 'solaris' },
  ...{ x64: 'amd64', x86_64: 'amd64', ia32: '386', i386: '386' },
};

export function platformName({ os, arch }: Platform): string {
  return `${os}_${arch}`;
}

export function thisMachine(): Platform {
  return { os: GO_NAMES[process.platform] ?? process.platform, arch: GO_NAMES[process.arch] ?? process.arch };
}

/** This machine, unless the `arch` setting says otherwise. */
export function currentPlatform(context: Context): Platform {
  const { os, arch } = thisMachine();
  return { os, arch: readSetting(context, 'arch')?.value ?? arch };
}

/** The platform itself, then the one that it emulates: macOS and Windows on ARM run amd64 programs. */
export function runnablePlatforms(platform: Platform): Platform[] {
  const emulates = platform.arch === 'arm64' && ['darwin', 'windows'].includes(platform.os);
  return emulates ? [platform, { ...platform, arch: 'amd64' }] : [platform];
}

/** Undefined for a file that is not a build of this release. */
export function platformOfBuild(tool: Tool, version: string, name: string): Platform | undefined {
  const [, os, arch] = /_([a-z]+)_(x86_64|[a-z\d]+)(?:\.[a-z.]+)?$/.exec(name) ?? [];
  if (!os || !arch) return undefined;
  const platform = { os: GO_NAMES[os] ?? os, arch: GO_NAMES[arch] ?? arch };
  return tool.releases.buildNames(version, platform).includes(name) ? platform : undefined;
}

export function parsePlatform(text: string): Platform {
  const [, os, arch] = /^([a-z]+)[_/-]([a-z\d]+)$/.exec(text.trim().toLowerCase()) ?? [];
  if (os && arch) return { os, arch };
  throw new TfxError('invalid-platform', `${quoted(text)} is not a platform.`, {
    hint: 'Write it as linux_amd64, darwin_arm64 or windows_amd64.',
  });
}
