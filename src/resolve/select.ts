import { TfxError, warning } from '../errors.js';
import type { Finding } from '../errors.js';
import type { Requirement } from '../tools/written-constraint.js';
import type { Context } from '../base/context.js';
import { displayPlace } from '../base/reporter.js';
import type { Tool } from '../tools/index.js';
import { justBelow } from '../version/intervals.js';
import { ANY_STABLE, matchSpec } from '../version/spec.js';
import type { RangeSpec, Spec } from '../version/spec.js';
import { candidateFor, localCandidates, storeCandidate } from './candidates.js';
import { choosable, couldFit, refusalsOf } from './constraints.js';
import { describeSource } from './no-fit.js';
import { binariesOnPath } from './path-binaries.js';
import { findDefault } from './request.js';
import type { Candidate, Request, Source, Step } from './resolution.js';

/** One search for a version. It adds to `steps` and `warnings` as it goes. */
export interface Search {
  context: Context;
  tool: Tool;
  directory: string;
  requirements: Requirement[];
  /** The index. Until the caller has supplied it, it reads as empty, and the search's result is dropped. */
  releases: () => readonly string[];
  /** Choose as if this machine held no version. */
  ignoreInstalled: boolean;
  /** Take the best release, and tfx's own copy of it, whatever is on this machine. */
  preferIndex: boolean;
  steps: Step[];
  warnings: Finding[];
}

export interface Selection extends Candidate {
  source: Source;
}

function note({ steps }: Search, label: string, said: string, decisive = false): void {
  steps.push({ about: 'version', label, said, decisive });
}

export function stepFor({ spec, source }: Request, remark = ''): Step {
  const label = source.variable ?? (source.file ? undefined : 'command line');
  return { about: 'version', label, file: source.file, line: source.line, said: spec.text + remark };
}

/** `min-required` names one release, so an installed version will do only if none below it fits. */
async function isOldestThatFits(search: Search, spec: RangeSpec, version: string): Promise<boolean> {
  const { context, tool, requirements } = search;
  const lower = justBelow(version, tool.releases.oldest);
  if (lower === undefined || refusalsOf(requirements, lower).length > 0) return true;
  // Only the index knows that nothing lies between 1.5.7 and 1.6.0. An old copy knows it too.
  const { cachedReleases } = await import('../release/versions.js');
  return matchSpec(spec, choosable(requirements, await cachedReleases(context, tool)))[0] === version;
}

async function bestLocal(search: Search, spec: RangeSpec): Promise<Candidate | undefined> {
  const { context, tool, requirements } = search;
  const local = await localCandidates(context, tool);
  const [best] = matchSpec(
    spec,
    choosable(
      requirements,
      local.map(({ version }) => version),
    ),
  );
  const isMinRequired = spec.needsModule && spec.takes === 'oldest';
  const fits = best !== undefined && (!isMinRequired || (await isOldestThatFits(search, spec, best)));
  const listed = local.map(({ version, external }) => version + (external ? ' (PATH)' : '')).join(', ');
  const verdict = fits ? `${best} is the ${spec.takes} that fits` : 'none fits';
  note(search, 'on this machine', listed ? `${listed}; ${verdict}` : 'nothing', fits);
  return fits ? local.find(({ version }) => version === best) : undefined;
}

const looksLocally = (search: Search): boolean => !search.preferIndex && !search.ignoreInstalled;

function copyOf(search: Search, version: string): Promise<Candidate> | Candidate {
  const { context, tool } = search;
  return looksLocally(search) ? candidateFor(context, tool, version) : storeCandidate(context, tool, version);
}

async function bestInRange(search: Search, spec: RangeSpec): Promise<Candidate | undefined> {
  const local = looksLocally(search) ? await bestLocal(search, spec) : undefined;
  if (local) return local;
  const [best] = matchSpec(spec, choosable(search.requirements, search.releases()));
  note(
    search,
    'release index',
    best ? `${best} is the ${spec.takes} that fits` : 'none fits',
    best !== undefined,
  );
  return best ? copyOf(search, best) : undefined;
}

async function candidateOf(search: Search, spec: Spec): Promise<Candidate | undefined> {
  if (spec.kind === 'range') return bestInRange(search, spec);
  if (spec.kind === 'exact') return copyOf(search, spec.version);
  return (await binariesOnPath(search.context, search.tool))[0];
}

/** A default that the module plainly shuts out is no reason to ask the index. */
async function defaultCandidate(search: Search, spec: Spec): Promise<Candidate | undefined> {
  if (spec.kind !== 'range' || spec.prereleases !== 'never') return candidateOf(search, spec);
  const releases = (): readonly string[] =>
    couldFit(search.tool, spec, search.requirements) ? search.releases() : [];
  return bestInRange({ ...search, releases }, spec);
}

/** Nobody asked for a version: the user's default if it fits, else the newest here, else the newest release. */
async function selectUnpinned(search: Search): Promise<Selection | undefined> {
  const preference = findDefault(search.context, search.tool, search.directory);
  if (preference) {
    const step = stepFor(preference, ' (your default)');
    search.steps.push(step);
    const candidate = await defaultCandidate(search, preference.spec);
    step.decisive =
      candidate !== undefined && refusalsOf(search.requirements, candidate.version).length === 0;
    if (candidate && step.decisive) return { ...candidate, source: preference.source };
    step.said += ', which does not fit';
  } else note(search, 'your default', 'none');

  const candidate = await bestInRange(search, ANY_STABLE);
  if (!candidate) return undefined;
  const kind = candidate.external ? 'path' : candidate.installed ? 'installed' : 'release';
  const { file, line } = search.requirements[0] ?? {};
  return { ...candidate, source: { kind, file, line } };
}

/** A version that was named runs even if the module refuses it, with a warning that names both places. */
function warnIfRefused(
  { context, tool, requirements, warnings }: Search,
  { source }: Request,
  version: string,
): void {
  const [refusal, ...others] = refusalsOf(requirements, version);
  if (!refusal) return;
  const asker = source.file ? '' : `, from ${describeSource(source, context.cwd)},`;
  const more = others.length > 0 ? `, and by ${others.length} more` : '';
  const message = `${tool.title} ${version}${asker} is refused by ${refusal.text} at ${displayPlace(refusal, context.cwd)}${more}.`;
  warnings.push(warning('pin-refused', message, source));
}

async function selectRequested(search: Search, request: Request): Promise<Selection | undefined> {
  const { context, tool } = search;
  const candidate = await candidateOf(search, request.spec);
  if (!candidate && request.spec.kind === 'system') {
    const asker = describeSource(request.source, context.cwd);
    throw new TfxError(
      'no-system-program',
      `The system's ${tool.title} is asked for by ${asker}, but PATH has none.`,
      {
        hint: `Install one, or run \`tfx use ${tool.name} latest\`.`,
      },
    );
  }
  if (candidate) warnIfRefused(search, request, candidate.version);
  return candidate && { ...candidate, source: request.source };
}

export async function selectVersion(
  search: Search,
  request: Request | undefined,
): Promise<Selection | undefined> {
  const attempt = (current: Search): Promise<Selection | undefined> =>
    request ? selectRequested(current, request) : selectUnpinned(current);
  const selection = await attempt(search);
  if (selection) return selection;

  // Downloaded modules may be out of date, and `init -upgrade` needs an engine in order to replace them.
  const own = search.requirements.filter(({ downloaded }) => !downloaded);
  if (own.length < search.requirements.length) {
    note(search, 'downloaded modules', 'set aside, since nothing fits with them');
    const relaxed = await attempt({ ...search, requirements: own });
    if (relaxed) {
      const [refusal] = refusalsOf(search.requirements, relaxed.version);
      const message = `No release fits the downloaded modules too, so ${refusal?.text} is set aside. \`init -upgrade\` fetches them anew.`;
      search.warnings.push(warning('downloaded-modules-set-aside', message, refusal));
      return relaxed;
    }
  }
  return undefined;
}

/** For commands that the engine runs whatever the constraints say: the nearest thing on this machine. */
export async function selectFallback(
  search: Search,
  request: Request | undefined,
): Promise<Selection | undefined> {
  const local = await localCandidates(search.context, search.tool);
  const versions = local.map(({ version }) => version);
  const preferred = [
    ...(request ? matchSpec(request.spec, versions) : []),
    ...matchSpec(ANY_STABLE, versions),
  ];
  const refusals = (version: string): number => refusalsOf(search.requirements, version).length;
  const [best] = (preferred.length > 0 ? preferred : versions).sort((a, b) => refusals(a) - refusals(b));
  const candidate = local.find(({ version }) => version === best);
  return candidate && { ...candidate, source: { kind: 'fallback' } };
}
