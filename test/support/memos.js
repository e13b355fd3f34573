import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { shimmedProject } from './projects.js';

const INSTALLED = ['terraform 1.5.7', 'terraform 1.9.8', 'tofu 1.6.2'];
export const longAgo = (path) => utimesSync(path, 1_700_000_000.123, 1_700_000_000.123);

/** Dates the home directory, all in it and its parent, since a time that is only seconds old proves nothing. */
export function settle({ home }, time = 1_700_000_000.123) {
  for (const name of ['..', '.', ...readdirSync(home, { recursive: true })])
    utimesSync(join(home, name), time, time);
}

export async function memoProject(t, files) {
  const box = await shimmedProject(t, { installed: INSTALLED, files });
  box.memos = join(box.tfxHome, 'cache/memos');
  box.memoFiles = () =>
    readdirSync(box.memos)
      .filter((name) => name !== 'times')
      .map((name) => join(box.memos, name));
  /** What ran, whether Node was started to find out, and whether it warned of more than a change of version. */
  box.call = async (args, options) => {
    const [ran, stderr] = await box.observe(args, options);
    return stderr.replace(/^.* last ran .*\n/, '') ? `${ran} warned` : ran;
  };
  return box;
}
