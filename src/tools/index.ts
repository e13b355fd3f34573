import { TfxError } from '../errors.js';
import { didYouMean } from '../base/suggest.js';
import { quoted } from '../base/text.js';
import { terraform } from './terraform.js';
import { terragrunt } from './terragrunt/record.js';
import { tofu } from './tofu.js';
import type { Engine, Tool } from './tool.js';

export type { Engine, EngineName, Tool, ToolName } from './tool.js';
export { terraform, terragrunt, tofu };

export const ENGINES: readonly Engine[] = [terraform, tofu];
export const TOOLS: readonly Tool[] = [...ENGINES, terragrunt];

export const SHIM_NAMES = ['terraform', 'tofu', 'tf', 'terragrunt'] as const;
export type ShimName = (typeof SHIM_NAMES)[number];

export function isEngine(tool: Tool): tool is Engine {
  return 'registryHost' in tool;
}

export function otherEngine(engine: Engine): Engine {
  return engine === terraform ? tofu : terraform;
}

export function findTool(name: string): Tool | undefined {
  const wanted = name.trim().toLowerCase();
  return TOOLS.find((tool) => tool.name === wanted || tool.aliases.includes(wanted));
}

function requireAmong<T extends Tool>(name: string, choices: readonly T[], noun: string): T {
  const tool = choices.find((choice) => choice === findTool(name));
  if (tool) return tool;
  const names = choices.map((choice) => choice.name);
  const suggestion = didYouMean(name, [...names, 'opentofu']);
  throw new TfxError(`unknown-${noun}`, `Unknown ${noun} ${quoted(name)}.${suggestion}`, {
    hint: `The ${noun}s are: ${names.join(', ')}.`,
  });
}

export function requireTool(name: string): Tool {
  return requireAmong(name, TOOLS, 'tool');
}

export function requireEngine(name: string): Engine {
  return requireAmong(name, ENGINES, 'engine');
}

/** The file name of a tool's program on this machine. */
export function binaryName(tool: Tool): string {
  return process.platform === 'win32' ? `${tool.name}.exe` : tool.name;
}
