import type { Finding } from '../errors.js';
import { displayPlace } from '../base/reporter.js';
import type { ToolName } from '../tools/index.js';
import type { Resolution, Source } from './resolution.js';

/** A resolution as `--json` and the library give it. */
export interface ResolutionData {
  tool: ToolName;
  version: string;
  installed: boolean;
  /** Where the program is, or will be once installed. */
  path: string;
  source: { kind: Source['kind']; file: string | null; line: number | null; variable: string | null };
  warnings: FindingData[];
}

export interface FindingData extends Pick<Finding, 'severity' | 'message'> {
  /** Any string to a reader, since a later release may add codes. */
  code: string;
  file: string | null;
  line: number | null;
}

/** Every field is present, so that readers of the JSON need no special cases. */
export function findingData({ code, severity, message, file, line }: Finding): FindingData {
  return { code, severity, message, file: file ?? null, line: line ?? null };
}

export function resolutionData(resolution: Resolution): ResolutionData {
  const { tool, version, installed, path, source, warnings } = resolution;
  const { kind, file = null, line = null, variable = null } = source;
  return {
    tool: tool.name,
    version,
    installed,
    path,
    source: { kind, file, line, variable },
    warnings: warnings.map(findingData),
  };
}

/** `TFX_TOFU_VERSION`, `.opentofu-version:1` or `the command line`. */
export function describeSource(source: Source, cwd: string): string {
  return source.variable ?? (displayPlace(source, cwd) || 'the command line');
}

/** Why this version, in a few words. */
export function reasonFor({ source, request, version }: Resolution, cwd: string): string {
  const asked =
    request && request.spec.text.replace(/^v/, '') !== version ? ` as "${request.spec.text}"` : '';
  const fitting = source.file ? ` that fits ${displayPlace(source, cwd)}` : '';
  return {
    argument: source.file ? `which made ${displayPlace(source, cwd)}` : `named on the command line${asked}`,
    variable: `set by ${source.variable}${asked}`,
    pin: `pinned by ${describeSource(source, cwd)}${asked}`,
    default: `your default, from ${describeSource(source, cwd)}`,
    installed: `the newest installed${fitting}`,
    path: `found on PATH, and the newest here${fitting}`,
    release: `the newest release${fitting}`,
    fallback: 'the nearest to fitting on this machine',
  }[source.kind];
}

/** `OpenTofu 1.6.2 (pinned by .opentofu-version:1)`. */
export function describeResolution(resolution: Resolution, cwd: string): string {
  const state = resolution.installed ? '' : '; not installed yet';
  return `${resolution.tool.title} ${resolution.version} (${reasonFor(resolution, cwd)}${state})`;
}
