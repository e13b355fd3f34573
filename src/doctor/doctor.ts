import { isOffline } from '../config/settings.js';
import type { Context } from '../base/context.js';
import { attempt } from './diagnosis.js';
import type { Diagnosis } from './diagnosis.js';
import { examineSettings } from './settings.js';
import { examinePath, examineShell, examineShims } from './shims.js';
import { examineSources } from './sources.js';
import { examineStore } from './store.js';

export interface Examination {
  name: string;
  /** `skipped`: it could not be made, or not all of it. */
  status: 'ok' | 'warning' | 'error' | 'skipped';
  findings: Diagnosis[];
}

const EXAMINERS = {
  shims: examineShims,
  path: examinePath,
  shell: examineShell,
  settings: examineSettings,
  versions: examineStore,
  releases: examineSources,
};

/** A failure may have its hint folded into its message in one place and not in another. */
const isSame = (a: Diagnosis, b: Diagnosis): boolean =>
  a.code === b.code && a.file === b.file && a.line === b.line && b.message.startsWith(a.message);

/** Looks at everything that commonly goes wrong. It writes nothing, not even to a cache. */
export async function examine(context: Context): Promise<Examination[]> {
  const seen: Diagnosis[] = [];
  const examinations: Examination[] = [];
  for (const [name, examiner] of Object.entries(EXAMINERS)) {
    let isPartial = false;
    const found = await attempt(() => {
      isPartial = examiner === examineSources && isOffline(context);
      return examiner(context);
    });
    // One broken file stops many readers, and is reported once.
    const findings = found.filter((each) => !seen.some((other) => isSame(other, each)) && seen.push(each));
    const worst = findings.find(({ severity }) => severity === 'error') ?? findings[0];
    const status = worst?.severity ?? (isPartial || found.length > 0 ? 'skipped' : 'ok');
    examinations.push({ name, status, findings });
  }
  return examinations;
}
