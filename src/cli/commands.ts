import { automationCommands } from './automation/index.js';
import type { CommandDefinition } from './command.js';
import { housekeepingCommands } from './housekeeping/index.js';
import { migrationCommands } from './migration/index.js';
import { releaseCommands } from './releases/index.js';
import { versionCommands } from './versions/index.js';

/** Under the headings of `tfx --help`. */
export const COMMAND_GROUPS: Record<string, CommandDefinition[]> = {
  'Versions:': versionCommands,
  'Releases:': releaseCommands,
  'Changing engine:': migrationCommands,
  'Automation:': automationCommands,
  'Housekeeping:': housekeepingCommands,
};
