import type { CommandDefinition } from '../command.js';

export const migrationCommands: CommandDefinition[] = [];
