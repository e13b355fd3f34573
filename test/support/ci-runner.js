// The part of a CI runner that tfx talks to: its files, and how it finds commands in a step's output.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMirror } from './mirror.js';
import { sandbox, SYSTEM_PATH } from './sandbox.js';

const RELEASES = {
  terraform: ['1.1.9', '1.5.7', '1.6.0', '1.6.6', '1.8.5', '1.9.8'],
  tofu: ['1.6.2', { version: '1.9.1', formats: ['.tar.gz', '.zip'] }],
  terragrunt: ['0.67.16'],
};

/** A project and a mirror, on a machine where the shims are not on PATH. */
export async function ciMachine(t, files = {}, releases = RELEASES) {
  const mirror = await startMirror(t, releases);
  const box = sandbox(t, { files, env: { ...mirror.env, PATH: SYSTEM_PATH } });
  return { box, mirror };
}

/** Each line that a runner would take for a command, whichever stream it is on. */
export function commandsIn({ stdout, stderr }) {
  const lines = `${stdout}\n${stderr}`.replace(/\p{Cf}/gu, '').split(/[\r\n]/);
  return lines.filter((line) => /^\s*::|##(vso)?\[/.test(line));
}

/** A job on GitHub Actions. `step` gives a step fresh files, and applies what it wrote to them. */
export function githubJob(box) {
  const [temp, toolCache] = ['runner-temp', 'tool-cache'].map((name) => join(box.root, name));
  mkdirSync(temp, { recursive: true });
  const env = {
    GITHUB_ACTIONS: 'true',
    GITHUB_WORKSPACE: box.project,
    RUNNER_TEMP: temp,
    RUNNER_TOOL_CACHE: toolCache,
    TFX_HOME: undefined,
    PATH: box.env.PATH,
  };
  const names = ['GITHUB_PATH', 'GITHUB_ENV', 'GITHUB_OUTPUT', 'GITHUB_STEP_SUMMARY'];
  const files = Object.fromEntries(names.map((name) => [name, join(temp, name)]));
  const linesOf = (name) => readFileSync(files[name], 'utf8').split('\n').filter(Boolean);
  const assignments = (name) => Object.fromEntries(linesOf(name).map((line) => line.split(/=(.*)/, 2)));

  async function step(program, args, options = {}) {
    for (const file of Object.values(files)) writeFileSync(file, '');
    const result = await box.run(program, args, { ...options, env: { ...env, ...files, ...options.env } });
    const variables = assignments('GITHUB_ENV');
    Object.assign(env, variables);
    for (const directory of linesOf('GITHUB_PATH')) env.PATH = `${directory}:${env.PATH}`;
    const summary = linesOf('GITHUB_STEP_SUMMARY').join('\n');
    return { ...result, variables, outputs: assignments('GITHUB_OUTPUT'), summary };
  }
  return { env, toolCache, step, sh: (script, options) => step('bash', ['-ec', script], options) };
}
