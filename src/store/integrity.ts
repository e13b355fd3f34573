import { digestOf } from '../net/hashed-file.js';
import type { Context } from '../base/context.js';
import type { Tool } from '../tools/index.js';
import { binaryPath } from './layout.js';
import { readReceipt } from './receipt.js';

export type Integrity =
  | { state: 'intact' }
  | { state: 'changed'; expected: string; actual: string }
  /** The receipt is unreadable, or holds no hash. */
  | { state: 'unknown' };

/** Hashes an installed program and compares it with its receipt. */
export async function compareWithReceipt(context: Context, tool: Tool, version: string): Promise<Integrity> {
  const expected = readReceipt(context, tool, version)?.program?.sha256;
  if (typeof expected !== 'string') return { state: 'unknown' };
  const { sha256: actual } = await digestOf(binaryPath(context, tool, version));
  return actual === expected ? { state: 'intact' } : { state: 'changed', expected, actual };
}
