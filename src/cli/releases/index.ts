import type { CommandDefinition } from '../command.js';
import { mirrorCommand } from './mirror.js';

export const releaseCommands: CommandDefinition[] = [mirrorCommand];
