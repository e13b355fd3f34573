import { chooseShell } from '../shim/setup/shells.js';
import { appendToRunnerFile } from './service.js';
import type { Handover, Service, Variables } from './service.js';

/** The job's variables, and each output as one more: `cache-key` is TFX_CI_CACHE_KEY. */
export function allVariables({ variables, outputs }: Handover): Variables {
  const renamed = Object.entries(outputs).map(([name, value]): [string, string] => [
    `TFX_CI_${name.toUpperCase().replaceAll('-', '_')}`,
    value,
  ]);
  return { ...variables, ...Object.fromEntries(renamed) };
}

export function exportLines(handover: Handover): string[] {
  const sh = chooseShell({}, 'sh');
  return [
    sh.prependToPath(handover.shims),
    ...Object.entries(allVariables(handover)).map(([name, value]) => sh.setVariable(name, value)),
  ];
}

/** GitLab, Jenkins, a Dockerfile: wherever the caller evaluates what is printed. */
export const shell: Service = { name: 'shell', isRunning: () => true, handOver: () => Promise.resolve([]) };

/** CircleCI evaluates the same lines, from a file, before each step. */
export const circleci: Service = {
  name: 'circleci',
  isRunning: (env) => env.CIRCLECI === 'true',
  async handOver(context, handover) {
    await appendToRunnerFile(context, 'BASH_ENV', exportLines(handover));
    return [];
  },
};
