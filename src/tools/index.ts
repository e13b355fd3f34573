import { TfxError } from '../errors.js';
import { didYouMean, quoted } from '../base/text.js';
import { atmos } from './atmos.js';
import { terraform } from './terraform.js';
import { terragrunt } from './terragrunt/record.js';
import { terramate } from './terramate.js';
import { tflint } from './tflint.js';
import { tofu } from './tofu.js';
import type { Engine, Tool, ToolName } from './tool.js';

export type { CallOption, Engine, EngineName, Tool, ToolName } from './tool.js';
export { terraform, terragrunt, tofu };

export const ENGINES: readonly Engine[] = [terraform, tofu];
/** The tools that are used beside an engine. */
export const COMPANIONS: readonly Tool[] = [terragrunt, terramate, atmos, tflint];
export const TOOLS: readonly Tool[] = [...ENGINES, ...COMPANIONS];

export type ShimName = ToolName | 'tf';
const namesOf = (tools: readonly Tool[]): ToolName[] => tools.map(({ name }) => name);
export const SHIM_NAMES: readonly ShimName[] = [...namesOf(ENGINES), 'tf', ...namesOf(COMPANIONS)];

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

/** The tool of a shim's own name. `tf` has none, and `terraform` may still run OpenTofu. */
export function toolOfShim(shim: ShimName): Tool | undefined {
  return TOOLS.find(({ name }) => name === shim);
}

function requireAmong<T extends Tool>(name: string, choices: readonly T[], noun: 'tool' | 'engine'): T {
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
