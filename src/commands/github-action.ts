import type { CommandDefinition } from './shared/command.js';

export const githubActionCommand: CommandDefinition<{ cacheKey?: boolean }> = {
  name: 'github-action',
  summary: 'Run a step of action.yml, whose inputs are in INPUT_* variables',
  options: [{ flags: '--cache-key', description: 'the step before the cache is restored' }],
  examples: [['INPUT_TOFU_VERSION=1.9.x tfx github-action', 'as `tofu_version: 1.9.x` does']],
  hidden: true,
  async run(invocation) {
    const { reportSetUp } = await import('./shared/ci-report.js');
    const { publishCacheKey, runAction } = await import('../ci/action.js');
    const { github } = await import('../ci/github.js');
    if (invocation.options.cacheKey) await publishCacheKey(invocation.context);
    else await reportSetUp(invocation, () => github, runAction);
  },
};
