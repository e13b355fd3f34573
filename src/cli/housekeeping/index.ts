import type { CommandDefinition } from '../command.js';
import { completeCommand, completionCommand } from './completion.js';
import { doctorCommand } from './doctor.js';
import { importCommand } from './import.js';
import { pruneCommand } from './prune.js';

export const housekeepingCommands: CommandDefinition[] = [
  importCommand,
  doctorCommand,
  pruneCommand,
  completionCommand,
  completeCommand,
];
