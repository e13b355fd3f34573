import type { Engine } from './tool.js';

export const tofu: Engine = {
  name: 'tofu',
  title: 'OpenTofu',
  aliases: ['opentofu'],
  versionFile: '.opentofu-version',
  pluginNames: ['opentofu', 'tofu', 'opentofu/opentofu'],
  peerVersionVariables: ['TOFUENV_TOFU_VERSION'],
  peerDefaultVariables: ['TOFUENV_TOFU_DEFAULT_VERSION'],
  banner: /^OpenTofu v(\S+)/m,
  registryHost: 'registry.opentofu.org',
};
