import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { printable } from '../base/text.js';
import { writeAtomically } from '../base/write-file.js';
import { repositoryPath } from './service.js';
import type { Service } from './service.js';
import { allVariables } from './shell.js';

function escape(text: string, special: RegExp): string {
  return text.replaceAll('%', '%AZP25').replace(special, encodeURIComponent);
}

/** To a shell this is a comment. */
function command(name: string, properties: Record<string, string | undefined>, data: string): string {
  const pairs = Object.entries(properties).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key}=${escape(value, /[\r\n;\]]/g)}`],
  );
  return `##vso[${name}${pairs.length > 0 ? ` ${pairs.join(';')}` : ''}]${escape(data, /[\r\n]/g)}`;
}

export const azure: Service = {
  name: 'azure',
  isRunning: (env) => env.TF_BUILD?.toLowerCase() === 'true',
  toolCacheVariable: 'AGENT_TOOLSDIRECTORY',
  annotate: (context, findings) =>
    findings.map(({ severity, code, message, file, line }) => {
      const sourcepath = file && printable(repositoryPath(context, context.env.BUILD_SOURCESDIRECTORY, file));
      return command(
        'task.logissue',
        { type: severity, sourcepath, linenumber: line?.toString(), code },
        printable(message),
      );
    }),
  async handOver({ env }, handover) {
    const lines = [
      command('task.prependpath', {}, handover.shims),
      ...Object.entries(allVariables(handover)).map(([variable, value]) =>
        command('task.setvariable', { variable }, value),
      ),
      ...Object.entries(handover.outputs).map(([variable, value]) =>
        command('task.setvariable', { variable, isOutput: 'true' }, value),
      ),
    ];
    if (!env.AGENT_TEMPDIRECTORY) return lines;
    const summary = join(env.AGENT_TEMPDIRECTORY, randomUUID(), 'tfx.md');
    await writeAtomically(summary, handover.summary);
    return [...lines, command('task.uploadsummary', {}, summary)];
  },
};
