import { TfxError } from '../errors.js';
import type { Requirement } from '../tools/written-constraint.js';
import { displayPlace } from '../base/reporter.js';
import { quoted } from '../base/text.js';
import { isEngine } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { ANY_STABLE, matchSpec } from '../version/spec.js';
import { compareVersions, newestFirst } from '../version/version.js';
import { describeSource } from './describe.js';
import type { Request } from './resolution.js';

const MAX_LISTED = 20;

/** The releases on either side of each version that the conditions mention. */
function nearestReleases(conditions: string[], releases: readonly string[]): string[] {
  const stable = matchSpec(ANY_STABLE, releases);
  const mentioned = conditions.flatMap((text) => [...text.matchAll(/(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?/g)]);
  const nearest = mentioned.slice(0, 4).flatMap(([, major, minor, patch = 0]) => {
    const version = [major, minor, patch].map(Number).join('.');
    return [
      stable.findLast((release) => compareVersions(release, version) >= 0) ?? [],
      stable.find((release) => compareVersions(release, version) < 0) ?? [],
    ].flat();
  });
  return nearest.length > 0 ? newestFirst(nearest) : stable.slice(0, 3);
}

export function noFitError(
  tool: Tool,
  request: Request | undefined,
  requirements: readonly Requirement[],
  releases: readonly string[],
  cwd: string,
): TfxError {
  const conditions = [
    ...(request ? [{ text: quoted(request.spec.text), where: describeSource(request.source, cwd) }] : []),
    ...requirements.map((requirement) => ({ text: requirement.text, where: displayPlace(requirement, cwd) })),
  ];
  const nearest = nearestReleases(
    conditions.map(({ text }) => text),
    releases,
  );
  const lines = [
    `No ${tool.title} release fits${conditions.length > 1 ? ' all of these' : ''}:`,
    ...conditions.slice(0, MAX_LISTED).map(({ text, where }) => `    ${where}: ${text}`),
    ...(conditions.length > MAX_LISTED ? [`    and ${conditions.length - MAX_LISTED} more`] : []),
    ...(nearest.length > 0
      ? [`  The nearest ${nearest.length > 1 ? 'releases are' : 'release is'} ${nearest.join(', ')}.`]
      : []),
  ];
  const { file, line } = request?.source.file ? request.source : (requirements[0] ?? {});
  const change = `Change ${conditions.length > 1 ? 'one of them' : 'it'}; \`tfx list-remote ${tool.name}\` shows every release.`;
  // A constraint that was written for one engine often shuts the other out.
  const isSwitch = request?.source.kind === 'argument' && requirements.length > 0 && isEngine(tool);
  const hint = isSwitch ? `${change} To change engines, run \`tfx migrate ${tool.name} --fix\`.` : change;
  return new TfxError('no-version-fits', lines.join('\n'), { file, line, hint });
}
