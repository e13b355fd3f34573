import { hasUpperBound, parseConstraint } from '../version/constraint.js';
import { dialectOf } from '../project/module/dialects.js';
import { lockedAddresses } from '../project/lockfile/engine.js';
import { providerUses } from '../project/module/provider-uses.js';
import type { ProviderUse } from '../project/module/provider-uses.js';
import type { Problem, Subject } from './rule.js';

/** One finding for each provider that neither a constraint in any module nor the lock file holds back. */
export function unboundedProviders({ context: { recorder }, directory, engine }: Subject): Problem[] {
  if (!engine) return [];
  const held = new Set(lockedAddresses(recorder, directory));
  const firstUses = new Map<string, ProviderUse>();
  for (const use of providerUses(recorder, directory, dialectOf(engine))) {
    const address = `${use.host ?? engine.registryHost}/${use.name}`;
    if (use.constraints.some((text) => hasUpperBound(parseConstraint(text) ?? []))) held.add(address);
    if (!firstUses.has(address)) firstUses.set(address, use);
  }
  return [...firstUses].flatMap(([address, use]) => {
    if (held.has(address)) return [];
    const message =
      `Provider ${use.host ? address : use.name} has no upper bound and no lock entry, so init will take its next major ` +
      'release. Give it a version such as "~> 1.2" in required_providers, or run init and commit the lock file.';
    return { message, file: use.file, line: use.line };
  });
}
