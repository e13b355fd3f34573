// Mirrors as tenv's, tfenv's and tofuenv's variables describe them.
import { TfxError } from '../errors.js';
import { findSetting } from '../config/definitions.js';
import { checkSetting } from '../config/settings.js';
import type { Environment } from '../base/recorder.js';
import type { Tool } from '../tools/index.js';
import { below } from '../net/urls.js';

/** Whatever is absent is the vendor's. */
export interface PeerLayout {
  /** The directory that holds one directory per release. */
  downloads?: URL;
  /** Takes the place of `downloads`. */
  template?: (version: string, name: string) => URL;
  indexes?: URL[];
  /** Every address that the variables name. */
  named: URL[];
}

export function isGitHubApi({ pathname }: URL): boolean {
  return /\/repos\/[^/]+\/[^/]+\/releases$/.test(pathname);
}

function urlIn(env: Environment, variable: string): URL | undefined {
  if (!env[variable]?.trim()) return undefined;
  const url = new URL(checkSetting(findSetting('mirror')!, variable, env[variable]));
  url.pathname = url.pathname.replace(/(?<=.)\/$/, '');
  return url;
}

function downloadsUnder(base: URL, { releases: { repository, mirrorDirectory } }: Tool): URL | undefined {
  if (!repository) return below(base, mirrorDirectory);
  if (isGitHubApi(base)) {
    // GitHub Enterprise keeps the files beside its API. Any other copy of the API points at GitHub's.
    const [, hosted] = /^\/api\/v3\/repos(\/.+)$/.exec(base.pathname) ?? [];
    return hosted ? new URL(`${hosted}/download/`, base) : undefined;
  }
  // tofuenv names the repository's releases page, and tenv what stands for github.com.
  return below(base, base.pathname.endsWith('/releases') ? 'download/' : `${repository}/releases/download/`);
}

function indexesUnder(base: URL, tool: Tool, prefersHtml: boolean): URL[] {
  if (isGitHubApi(base) || base.pathname.endsWith('.json')) return [base];
  const directory = downloadsUnder(base, tool)!;
  const index = below(directory, tool.releases.indexName);
  return prefersHtml || tool.releases.repository ? [directory, index] : [index, directory];
}

function templateIn(env: Environment, variable: string): PeerLayout['template'] {
  const text = env[variable]?.trim();
  if (!text) return undefined;
  const fill = (version: string, name: string): string =>
    text.replace(/{{ *\.(Version|Artifact) *}}/g, (_, field) => (field === 'Version' ? version : name));
  const sample = checkSetting(findSetting('mirror')!, variable, fill('0', 'a'));
  if (!sample.includes('{{') && sample !== fill('0', 'b')) return (...parts) => new URL(fill(...parts));
  throw new TfxError('invalid-setting', `${variable} is not a template that tfx can fill.`, {
    hint: 'It needs {{ .Artifact }}, and may hold {{ .Version }}; nothing else is replaced.',
  });
}

/** Undefined when none of the variables is set. */
export function peerLayout(env: Environment, tool: Tool): PeerLayout | undefined {
  if (!tool.releases.peer) return undefined;
  const { prefix } = tool.releases.peer;
  const remote = urlIn(env, `${prefix}REMOTE`);
  // GitHub itself has no page that lists the directories.
  const isGitHub = remote !== undefined && remote.origin === 'https://github.com';
  const list = urlIn(env, `${prefix}LIST_URL`) ?? (isGitHub ? undefined : remote);
  const usesTemplate = (env[`${prefix}INSTALL_MODE`] || 'mirror') === 'mirror';
  const template = usesTemplate ? templateIn(env, `${prefix}URL_TEMPLATE`) : undefined;
  const named = [remote, list, template?.('0', 'a')].filter((url) => url !== undefined);
  if (named.length === 0) return undefined;
  return {
    downloads: remote && downloadsUnder(remote, tool),
    template,
    indexes: list && indexesUnder(list, tool, env[`${prefix}LIST_MODE`] === 'html'),
    named,
  };
}
