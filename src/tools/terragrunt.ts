import type { Tool } from './tool.js';

export const terragrunt: Tool = {
  name: 'terragrunt',
  title: 'Terragrunt',
  aliases: ['tg'],
  versionFile: '.terragrunt-version',
  pluginNames: ['terragrunt', 'gruntwork-io/terragrunt'],
  peerVersionVariables: ['TG_VERSION', 'TGENV_TERRAGRUNT_VERSION'],
  peerDefaultVariables: ['TG_DEFAULT_VERSION'],
  banner: /^terragrunt version v?(\S+)/m,
};
