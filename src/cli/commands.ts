import { ciCommand } from './automation/ci.js';
import { githubActionCommand } from './automation/github-action.js';
import { mirrorCommand } from './automation/mirror.js';
import { planSummaryCommand } from './automation/plan-summary.js';
import type { CommandDefinition } from './command.js';
import { completionCommand, completeCommand } from './housekeeping/completion.js';
import { configCommand } from './housekeeping/config.js';
import { doctorCommand } from './housekeeping/doctor.js';
import { envCommand } from './housekeeping/env.js';
import { importCommand } from './housekeeping/import.js';
import { pruneCommand } from './housekeeping/prune.js';
import { setupCommand } from './housekeeping/setup.js';
import { migrateCommand } from './migration/migrate.js';
import { checkCommand } from './versions/check.js';
import { execCommand } from './versions/exec.js';
import { installCommand } from './versions/install.js';
import { listCommand } from './versions/list.js';
import { listRemoteCommand } from './versions/list-remote.js';
import { uninstallCommand } from './versions/uninstall.js';
import { useCommand } from './versions/use.js';
import { whichCommand } from './versions/which.js';

/** Under the headings of `tfx --help`. */
export const COMMAND_GROUPS: Record<string, CommandDefinition[]> = {
  'Versions:': [
    useCommand,
    installCommand,
    uninstallCommand,
    listCommand,
    listRemoteCommand,
    whichCommand,
    execCommand,
    checkCommand,
    migrateCommand,
  ],
  'Automation:': [ciCommand, githubActionCommand, planSummaryCommand, mirrorCommand],
  'Housekeeping:': [
    setupCommand,
    envCommand,
    configCommand,
    importCommand,
    doctorCommand,
    pruneCommand,
    completionCommand,
    completeCommand,
  ],
};
