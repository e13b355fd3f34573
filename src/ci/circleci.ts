import { appendToRunnerFile } from './service.js';
import type { Service } from './service.js';
import { exportLines } from './shell.js';

export const circleci: Service = {
  name: 'circleci',
  isRunning: (env) => env.CIRCLECI === 'true',
  async handOver(context, handover) {
    await appendToRunnerFile(context, 'BASH_ENV', exportLines(handover));
    return [];
  },
};
