import type { CommandDefinition } from '../command.js';

export const automationCommands: CommandDefinition[] = [];
