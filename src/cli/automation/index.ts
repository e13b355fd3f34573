import type { CommandDefinition } from '../command.js';
import { ciCommand } from './ci.js';
import { githubActionCommand } from './github-action.js';
import { planSummaryCommand } from './plan-summary.js';

export const automationCommands: CommandDefinition[] = [ciCommand, githubActionCommand, planSummaryCommand];
