import { TfxError } from '../errors.js';
import { pinIn, specOf } from '../project/pins/pins.js';
import { scopeOf } from '../project/scope.js';
import { readSetting } from '../config/settings.js';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';
import { parseSpec } from '../version/spec.js';
import type { Request, Source, Step } from './resolution.js';

export function versionVariable(tool: Tool): string {
  return `TFX_${tool.name.toUpperCase()}_VERSION`;
}

function requestFrom(text: string, source: Source): Request {
  try {
    return { spec: parseSpec(text, source), source };
  } catch (error) {
    if (!source.variable || !(error instanceof TfxError)) throw error;
    throw new TfxError(error.code, `${source.variable}: ${error.message}`, { hint: error.hint });
  }
}

function pinRequest(
  { recorder }: Context,
  tool: Tool,
  directory: string,
  kind: Source['kind'],
): Request | undefined {
  const pin = pinIn(recorder, directory, tool);
  return pin && { spec: specOf(pin), source: { kind, file: pin.file, line: pin.line } };
}

/** The version that a variable or the nearest pin asks for. `steps` gains the places that had nothing to say. */
export function findRequest(
  context: Context,
  tool: Tool,
  directory: string,
  steps: Step[] = [],
): Request | undefined {
  const variables = [versionVariable(tool), ...tool.peerVersionVariables];
  for (const variable of variables) {
    const text = context.recorder.variable(variable)?.trim();
    if (text) return requestFrom(text, { kind: 'variable', variable });
    steps.push({ about: 'version', label: variable, said: 'not set' });
  }
  for (const each of scopeOf(context, directory).projectDirectories) {
    const request = pinRequest(context, tool, each, 'pin');
    if (request) return request;
    steps.push({ about: 'version', file: each, said: 'no pin' });
  }
  return undefined;
}

/** The user's default: a variable, the config, or a pin in the home directory or above it. */
export function findDefault(context: Context, tool: Tool, directory: string): Request | undefined {
  const setting = readSetting(context, `${tool.name}_default`);
  if (setting) {
    const { value, ...origin } = setting;
    return requestFrom(value, { kind: 'default', ...origin });
  }
  let request: Request | undefined;
  for (const each of scopeOf(context, directory).userDirectories)
    request ??= pinRequest(context, tool, each, 'default');
  return request;
}
