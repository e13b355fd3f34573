import type { CommandDefinition } from '../command.js';
import { checkCommand } from './check.js';
import { configCommand } from './config.js';
import { envCommand } from './env.js';
import { execCommand } from './exec.js';
import { installCommand } from './install.js';
import { listRemoteCommand } from './list-remote.js';
import { listCommand } from './list.js';
import { setupCommand } from './setup.js';
import { uninstallCommand } from './uninstall.js';
import { useCommand } from './use.js';
import { whichCommand } from './which.js';

export const versionCommands: CommandDefinition[] = [
  useCommand,
  installCommand,
  uninstallCommand,
  listCommand,
  listRemoteCommand,
  whichCommand,
  execCommand,
  checkCommand,
  setupCommand,
  envCommand,
  configCommand,
];
