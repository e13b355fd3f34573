import type { CommandDefinition } from '../command.js';

export const versionCommands: CommandDefinition[] = [];
