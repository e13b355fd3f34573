import { TfxError, warning } from '../errors.js';
import type { Context } from '../base/context.js';
import { requireTool } from '../tools/index.js';
import type { ShimName, Tool } from '../tools/index.js';
import { ANY_STABLE } from '../version/spec.js';
import type { Spec } from '../version/spec.js';
import { releasedVersions } from './candidates.js';
import { constraintsOn, couldFit } from './constraints.js';
import { chooseEngine } from './engine.js';
import { policyFindings } from './policies.js';
import { findRequest } from './request.js';
import type { Request, Resolution, Step } from './resolution.js';
import { selectFallback, selectVersion, stepFor } from './select.js';
import type { Search, Selection } from './select.js';

export type { Resolution, Source } from './resolution.js';

export interface ResolveOptions {
  /** Stands in for the directory's variables and pins. */
  spec?: Spec;
  /** When nothing fits, take the best version on this machine, with a warning. */
  lenient?: boolean;
  /** Called before the index is asked. It may throw, to forbid that. */
  beforeIndex?: (tool: Tool) => void;
  /** Receives each step as it is taken, so that a failure can be explained too. */
  steps?: Step[];
}

interface Strategy extends ResolveOptions {
  preferIndex?: boolean;
  ignoreModule?: boolean;
}

async function selectLeniently(search: Search, request: Request | undefined): Promise<Selection> {
  try {
    return await selectVersion(search, request);
  } catch (error) {
    if (!(error instanceof TfxError) || error.code.startsWith('invalid-')) throw error;
    const fallback = await selectFallback(search, request);
    if (!fallback) throw error;
    // Other commands must get the error, so no memo may hold this.
    search.context.recorder.markUnrepeatable();
    const message = `${error.message}\n  Using ${search.tool.title} ${fallback.version}, since this command runs regardless.`;
    search.warnings.push(warning(error.code, message, error));
    return fallback;
  }
}

async function resolve(
  context: Context,
  tool: Tool,
  directory: string,
  strategy: Strategy,
): Promise<Resolution> {
  const { spec, preferIndex = false, steps = [] } = strategy;
  const request: Request | undefined = spec
    ? { spec, source: { kind: 'argument' } }
    : findRequest(context, tool, directory, steps);
  if (request) steps.push({ ...stepFor(request), decisive: true });

  const constraints = strategy.ignoreModule ? undefined : constraintsOn(context, tool, directory);
  const requirements = constraints?.requirements ?? [];
  const warnings = [...(constraints?.warnings ?? [])];
  for (const { text, file, line } of requirements) steps.push({ about: 'version', file, line, said: text });
  if (requirements.length === 0) steps.push({ about: 'version', label: 'constraints', said: 'none' });

  const releases = (): Promise<string[]> => {
    strategy.beforeIndex?.(tool);
    return releasedVersions(context, tool, preferIndex).catch((error: unknown) => {
      // Constraints that contradict each other are the better thing to report.
      if (error instanceof TfxError && !couldFit(ANY_STABLE, requirements)) return [];
      throw error;
    });
  };
  const search: Search = { context, tool, directory, requirements, releases, preferIndex, steps, warnings };
  const selection = await (strategy.lenient ? selectLeniently : selectVersion)(search, request);
  warnings.push(...policyFindings(context, tool, selection.version, directory));
  return { ...selection, tool, request, warnings, steps };
}

/** The version of one tool that a directory gets. `directory` is a real path. Installs nothing. */
export function resolveTool(
  context: Context,
  tool: Tool,
  directory: string,
  options: ResolveOptions = {},
): Promise<Resolution> {
  return resolve(context, tool, directory, options);
}

/** What a shim would run in a directory. */
export async function resolveShim(
  context: Context,
  shim: ShimName,
  directory: string,
  options: ResolveOptions = {},
): Promise<Resolution> {
  if (shim !== 'terraform' && shim !== 'tf') return resolve(context, requireTool(shim), directory, options);
  const choice = chooseEngine(context, directory, shim === 'tf');
  const { steps = [] } = options;
  steps.push(...choice.steps);
  const resolution = await resolve(context, choice.engine, directory, { ...options, steps });
  return { ...resolution, warnings: [...choice.warnings, ...resolution.warnings] };
}

/**
 * A spec typed on the command line: a range asks the index, and the result is tfx's own copy.
 * Without `narrow`, the module counts only for `latest-allowed` and `min-required`.
 */
export function resolveSpec(
  context: Context,
  tool: Tool,
  spec: Spec,
  directory: string,
  { narrow = true }: { narrow?: boolean } = {},
): Promise<Resolution> {
  const ignoreModule = !narrow && !(spec.kind === 'range' && spec.needsModule);
  return resolve(context, tool, directory, { spec, preferIndex: true, ignoreModule });
}
