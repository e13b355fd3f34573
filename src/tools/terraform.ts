import type { Engine } from './tool.js';

export const terraform: Engine = {
  name: 'terraform',
  title: 'Terraform',
  aliases: ['tf'],
  versionFile: '.terraform-version',
  pluginNames: ['terraform', 'hashicorp/terraform'],
  peerVersionVariables: ['TFENV_TERRAFORM_VERSION'],
  peerDefaultVariables: ['TFENV_TERRAFORM_DEFAULT_VERSION'],
  banner: /^Terraform v(\S+)/m,
  registryHost: 'registry.terraform.io',
  lastOpenSource: '1.5.7',
};
