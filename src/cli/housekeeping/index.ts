import type { CommandDefinition } from '../command.js';

export const housekeepingCommands: CommandDefinition[] = [];
