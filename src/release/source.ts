import { TfxError } from '../errors.js';
import { readSetting } from '../settings/settings.js';
import type { Context } from '../system/context.js';
import type { Tool } from '../tools/index.js';
import { below } from './urls.js';

export const KEY_FILE = 'key.asc';

/** Where one tool's releases come from: its vendor, or a mirror. */
export interface ReleaseSource {
  /** Where the list of versions may be, best first. */
  indexes: URL[];
  /** The tags of the repository, for when its API refuses. */
  tags?: URL;
  fileUrl(version: string, name: string): URL;
  /** Where the vendor's key may be, best first. */
  keyUrls: URL[];
  authorize: (url: URL) => string | undefined;
}

export function releaseFolder(tool: Tool, version: string): string {
  return tool.releases.folderPrefix + version;
}

function bearer(token: string | undefined): string | undefined {
  if (token === undefined || /^[ -~]+$/.test(token)) return token && `Bearer ${token}`;
  throw new TfxError('invalid-setting', 'The token holds a line break or another character that it cannot.', {
    hint: 'Copy it again.',
  });
}

function mirrorSource(context: Context, tool: Tool, folder: URL): ReleaseSource {
  const token = readSetting(context, `${tool.name}_mirror_token`) ?? readSetting(context, 'mirror_token');
  return {
    indexes: [below(folder, tool.releases.indexName), folder],
    fileUrl: (version, name) => below(folder, `${releaseFolder(tool, version)}/${name}`),
    keyUrls: [below(folder, KEY_FILE), new URL(tool.releases.key.url)],
    authorize: (url) => (url.origin === folder.origin ? bearer(token?.value) : undefined),
  };
}

export function releaseSource(context: Context, tool: Tool): ReleaseSource {
  const { index, downloads, key, mirrorFolder } = tool.releases;
  const own = readSetting(context, `${tool.name}_mirror`);
  if (own) return mirrorSource(context, tool, below(own.value, mirrorFolder));
  const shared = readSetting(context, 'mirror');
  if (shared) return mirrorSource(context, tool, below(shared.value, `${tool.name}/`));
  return {
    indexes: [new URL(index)],
    fileUrl: (version, name) => below(downloads, `${releaseFolder(tool, version)}/${name}`),
    keyUrls: [new URL(key.url)],
    authorize: () => undefined,
  };
}
