// Reads the versions out of a list of releases. The shape is told from the content, since mirrors serve
// any of them under any media type.
import { parseVersion } from '../version/version.js';

type Fields = Record<string, unknown>;

const isObject = (value: unknown): value is Fields => typeof value === 'object' && value !== null;

/** GitHub shows a release before its files are uploaded. */
function isPublished({ draft, assets }: Fields): boolean {
  return draft !== true && !(Array.isArray(assets) && assets.length === 0);
}

/** HashiCorp's index.json, OpenTofu's api.json, a page from GitHub's API, or a web server's list of directories. */
function namesInJson(text: string): unknown[] | undefined {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch {
    return undefined;
  }
  const list = isObject(data) && !Array.isArray(data) ? data.versions : data;
  if (!Array.isArray(list)) return isObject(list) ? Object.keys(list) : undefined;
  return list.map((entry: unknown) => {
    if (!isObject(entry)) return entry;
    const names = [entry.tag_name, entry.version, entry.id, entry.name];
    return isPublished(entry) ? names.find((name) => typeof name === 'string') : undefined;
  });
}

/** The last path segment of each link. The page's text also shows the server's own version. */
function namesInHtml(text: string): string[] {
  return Array.from(
    text.matchAll(/\bhref\s{0,9}=\s{0,9}["']?([^"'\s<>?#]*)/gi),
    ([, target]) => target!.split('/').findLast(Boolean) ?? '',
  );
}

export function versionsAmong(names: readonly unknown[]): string[] {
  return names.flatMap((name) => (typeof name === 'string' ? (parseVersion(name) ?? []) : []));
}

/** Versions of a shape that tfx does not know are left out. Undefined when `text` is no listing at all. */
export function parseListing(text: string): string[] | undefined {
  if (/^\s*[[{]/.test(text)) {
    const names = namesInJson(text);
    return names && versionsAmong(names);
  }
  // A page with no release on it is more likely a login form than an empty mirror.
  const versions = versionsAmong(namesInHtml(text));
  return versions.length > 0 ? versions : undefined;
}

/** The tags in git's list of references. */
export function parseGitTags(text: string): string[] {
  return versionsAmong(Array.from(text.matchAll(/ refs\/tags\/([^\s\0]+)/g), ([, tag]) => tag));
}
