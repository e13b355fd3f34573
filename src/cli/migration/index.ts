import type { CommandDefinition } from '../command.js';
import { migrateCommand } from './migrate.js';

export const migrationCommands: CommandDefinition[] = [migrateCommand];
