import { foreignLockWarning } from '../resolve/engine.js';
import { terragruntNotes } from '../tools/terragrunt/estate.js';
import { disagreeingPins, emptyPins, floatingPins } from './pins.js';
import type { Problem, Rule, Subject } from './rule.js';
import { driftingVersions, unpinnedRoots, unreadableStatements } from './stated-versions.js';
import { unboundedProviders } from './unbounded-providers.js';

function foreignLock({ context, engine, directory }: Subject): Problem[] {
  const problem = engine && foreignLockWarning(context, engine, directory);
  return problem ? [problem] : [];
}

/** What `check` looks for beyond the resolver's own warnings. A new check is one row. */
export const RULES: readonly Rule[] = [
  { code: 'pin-floating', severity: 'warning', find: floatingPins },
  { code: 'pins-disagree', severity: 'warning', find: disagreeingPins },
  { code: 'pin-empty', severity: 'warning', find: emptyPins },
  { code: 'lock-other-engine', severity: 'warning', find: foreignLock },
  { code: 'provider-unbounded', severity: 'warning', find: unboundedProviders },
  { code: 'version-drift', severity: 'note', find: driftingVersions },
  { code: 'version-unpinned', severity: 'note', find: unpinnedRoots },
  { code: 'stated-unreadable', severity: 'note', find: unreadableStatements },
  {
    code: 'terragrunt-unknown',
    severity: 'note',
    find: ({ context, directory }) => terragruntNotes(context.recorder, directory),
  },
];
