import { shellQuote } from '../system/shell-quote.js';
import type { Handover, Service, Variables } from './service.js';

/** The job's variables, and each output as one more: `cache-key` is TFX_CI_CACHE_KEY. */
export function allVariables({ variables, outputs }: Handover): Variables {
  const renamed = Object.entries(outputs).map(([name, value]): [string, string] => [
    `TFX_CI_${name.toUpperCase().replaceAll('-', '_')}`,
    value,
  ]);
  return { ...variables, ...Object.fromEntries(renamed) };
}

/** Git Bash splits PATH at colons, so it writes `C:\tfx` as `/c/tfx`. */
function pathEntry(folder: string): string {
  if (process.platform !== 'win32') return folder;
  return folder.replace(/^(\w):/, (_, drive: string) => `/${drive.toLowerCase()}`).replaceAll('\\', '/');
}

export function exportLines(handover: Handover): string[] {
  return [
    `export PATH=${shellQuote(pathEntry(handover.shims))}:"$PATH"`,
    ...Object.entries(allVariables(handover)).map(([name, value]) => `export ${name}=${shellQuote(value)}`),
  ];
}

/** GitLab, Jenkins, a Dockerfile: wherever the caller evaluates what is printed. */
export const shell: Service = { name: 'shell', isRunning: () => true, handOver: () => Promise.resolve([]) };
