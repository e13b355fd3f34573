import type { Engine, EngineName } from './index.js';

/** What a migration must know of an engine, beyond its language. */
export interface EngineTraits {
  /** Names of its CLI configuration, in the home directory and in %APPDATA%. The first that exists counts. */
  configNames: { posix: string[]; windows: string[] };
  /** Its directory below XDG_CONFIG_HOME, and the file in that. */
  xdgConfig?: { directory: string; file: string };
  /** It accepts a provider for which its own registry has no key, unless this variable is `true`. */
  enforceSignatureVariable?: string;
  /** It reads the other engine's provider addresses in a state as its own. */
  translatesState: boolean;
  /** In each of these minor series, the first release that reads a state which a newer engine wrote. */
  readsNewerStateFrom: string[];
  /** What it does about a `removed` block that has no `lifecycle`. */
  onBareRemoved: string;
  /** A `cloud` block must say where the service is. */
  needsCloudHostname: boolean;
}

const TRAITS: Record<EngineName, EngineTraits> = {
  terraform: {
    configNames: { posix: ['.terraformrc'], windows: ['terraform.rc'] },
    translatesState: false,
    readsNewerStateFrom: ['1.3.10', '1.4.7', '1.5.7'],
    onBareRemoved: 'destroys the object',
    needsCloudHostname: false,
  },
  tofu: {
    configNames: { posix: ['.tofurc', '.terraformrc'], windows: ['tofu.rc', 'terraform.rc'] },
    xdgConfig: { directory: 'opentofu', file: 'tofurc' },
    enforceSignatureVariable: 'OPENTOFU_ENFORCE_GPG_VALIDATION',
    translatesState: true,
    readsNewerStateFrom: [],
    onBareRemoved: 'only forgets the object',
    needsCloudHostname: true,
  },
};

export function traitsOf(engine: Engine): EngineTraits {
  return TRAITS[engine.name];
}

/** OpenTofu's registry builds these from source, so the two registries share no hash for them. */
export function isRebuilt(providerName: string): boolean {
  return providerName.startsWith('hashicorp/');
}
