// When a file's modification time is good evidence that the file is unchanged.
import { existsSync, lstatSync } from 'node:fs';
import type { Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { directoriesUpFrom } from '../../base/directories.js';

export interface ClockOptions {
  /** When the resolution began, in milliseconds. */
  startedAt: number;
  /** Bash compares file times in whole seconds before version 5. */
  hasFineClock: boolean;
}

export interface TimedFile {
  path: string;
  stats: Stats;
}

// Two writes within one tick of the kernel's clock get the same time.
const CLOCK_TICK_MS = 25;
const STICKY_BIT = 0o1000;

export class FileClock {
  private readonly witnessesByDirectory = new Map<string, TimedFile[] | undefined>();

  constructor(private readonly options: ClockOptions) {}

  /** Another write could still give it the same time. */
  isRecent({ mtimeMs }: Stats): boolean {
    const { hasFineClock, startedAt } = this.options;
    const tick = hasFineClock && mtimeMs % 1000 !== 0 ? CLOCK_TICK_MS : 2000;
    return mtimeMs > startedAt - tick && mtimeMs < Date.now() + tick;
  }

  /**
   * Files of one checkout often share a time, so a link or a renamed directory could put a twin in a file's place.
   * Gives the directories whose own times would show that, or undefined where only the content will do.
   */
  witnessesFor({ path, stats }: TimedFile): TimedFile[] | undefined {
    // A whole-second time comes from a coarse file system or an archive.
    if (!this.options.hasFineClock || stats.mtimeMs % 1000 === 0 || this.isRecent(stats)) return undefined;
    if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
    const directory = dirname(path);
    if (!this.witnessesByDirectory.has(directory))
      this.witnessesByDirectory.set(directory, this.directoriesAbove(directory));
    return this.witnessesByDirectory.get(directory);
  }

  /** Renaming a directory changes its parent's time. Directories such as /tmp change all the time, and are left out. */
  private directoriesAbove(directory: string): TimedFile[] | undefined {
    const chain = directoriesUpFrom(directory).slice(0, -1);
    const top = chain.findIndex((each) => existsSync(join(each, '.git')));
    const witnesses: TimedFile[] = [];
    for (const path of top < 0 ? chain : chain.slice(0, top + 1)) {
      const stats = lstatSync(path, { throwIfNoEntry: false });
      if (!stats?.isDirectory()) return undefined;
      if (path === directory || stats.mode & STICKY_BIT) continue;
      if (this.isRecent(stats)) return undefined;
      witnesses.push({ path, stats });
    }
    return witnesses;
  }
}
