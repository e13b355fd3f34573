import { basename, dirname } from 'node:path';
import type { Context } from '../base/context.js';
import { foldersUpFrom, isRepositoryTop } from '../base/directories.js';

/** The folders whose pins and settings bear on one folder. */
export interface Scope {
  /** The folder itself or, inside downloaded code, the folder that it was downloaded for. */
  anchor: string;
  /** Nearest first. */
  projectFolders: string[];
  /** The home directory and those above it, whose files are the user's defaults. */
  userFolders: string[];
}

export const DOWNLOAD_FOLDERS: readonly string[] = ['.terragrunt-cache', '.terraform'];

const adoptions = ({ view }: Context): Map<string, string> =>
  view.once('adoptions', () => new Map<string, string>());

/** For downloaded code whose path does not show what it was downloaded for. */
export function treatAsDownloadedFor(context: Context, folder: string, anchor: string): void {
  adoptions(context).set(folder, anchor);
}

export function scopeOf(context: Context, start: string): Scope {
  const { view, paths } = context;
  const folder = adoptions(context).get(start) ?? start;
  return view.once(`scope ${folder}`, () => {
    const download = foldersUpFrom(folder).findLast((each) => DOWNLOAD_FOLDERS.includes(basename(each)));
    const anchor = download ? dirname(download) : folder;
    const homeAndAbove = foldersUpFrom(view.realpath(paths.userHome) ?? paths.userHome);
    // CI often sets HOME to the workspace.
    const isProjectFolder = (each: string): boolean =>
      !homeAndAbove.includes(each) || each === anchor || isRepositoryTop(view, each);
    const projectFolders = foldersUpFrom(anchor).filter(isProjectFolder);
    return {
      anchor,
      projectFolders,
      userFolders: homeAndAbove.filter((each) => !projectFolders.includes(each)),
    };
  });
}
