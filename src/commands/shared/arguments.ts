import { TfxError } from '../../errors.js';
import { didYouMean } from '../../base/suggest.js';
import { quoted } from '../../base/text.js';
import { findTool, requireTool, SHIM_NAMES } from '../../tools/index.js';
import type { ShimName, Tool } from '../../tools/index.js';
import { parseSpec } from '../../version/spec.js';
import type { Spec } from '../../version/spec.js';

export interface ToolAndSpec {
  tool: Tool;
  spec?: Spec;
}

/** `tofu` or `tofu@1.6`. */
export function parseToolAtSpec(text: string): ToolAndSpec {
  const at = text.indexOf('@');
  return at < 0
    ? { tool: requireTool(text) }
    : { tool: requireTool(text.slice(0, at)), spec: parseSpec(text.slice(at + 1)) };
}

/** `tofu 1.6`, which people also type as `tofu@1.6`. */
export function parseToolAndSpec(toolText: string, specText?: string): ToolAndSpec {
  if (/^v?\d|^latest/.test(toolText)) {
    throw new TfxError('unknown-tool', `Name the tool before the version.`, {
      hint: `For example: terraform ${toolText}, or tofu ${toolText}.`,
    });
  }
  return specText === undefined
    ? parseToolAtSpec(toolText)
    : { tool: requireTool(toolText), spec: parseSpec(specText) };
}

export function parseShimName(name: string): ShimName {
  const shim = SHIM_NAMES.find((each) => each === name) ?? findTool(name)?.name;
  if (shim) return shim;
  throw new TfxError('unknown-shim', `Unknown shim ${quoted(name)}.${didYouMean(name, SHIM_NAMES)}`, {
    hint: `The shims are: ${SHIM_NAMES.join(', ')}.`,
  });
}
