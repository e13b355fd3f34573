// action.yml, run step by step.
import assert from 'node:assert/strict';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { checkout, succeeded } from './sandbox.js';

export const action = parse(readFileSync(join(checkout, 'action.yml'), 'utf8'));

/** Runs the steps as a runner would. `cache` stands in for actions/cache, with a directory for each key. */
export async function useAction(job, { actionPath, cache, github }, given) {
  const inputs = Object.entries(action.inputs).map(([name, input]) => [name, given[name] ?? input.default]);
  const scope = { inputs: Object.fromEntries(inputs), steps: {}, env: job.env, github };
  const lookUp = (path) => path.split('.').reduce((inner, key) => inner?.[key], scope) ?? '';
  const expand = (text) => text.replace(/\$\{\{ ([\w.-]+) \}\}/g, (_, path) => lookUp(path));
  const expandAll = (texts = {}) =>
    Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, expand(text)]));
  let saveCache = () => {};

  for (const step of action.runs.steps) {
    if (step.if) {
      const [, path, unwanted] = /^([\w.-]+) != '(.*)'$/.exec(step.if);
      if (lookUp(path) === unwanted) continue;
    }
    if (step.uses) {
      assert.match(step.uses, /^actions\/cache@/);
      const { key, path } = expandAll(step.with);
      if (existsSync(join(cache, key))) cpSync(join(cache, key), path, { recursive: true });
      else saveCache = () => cpSync(path, join(cache, key), { recursive: true });
      continue;
    }
    assert.equal(step.shell, 'bash');
    assert.doesNotMatch(step.run, /\$\{\{/, 'inputs must reach a script through env');
    const env = { GITHUB_ACTION_PATH: actionPath, ...expandAll(step.env) };
    const result = await job.step('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run], {
      env,
    });
    scope.steps[step.id] = succeeded(result);
  }
  saveCache();
  return Object.fromEntries(Object.entries(action.outputs).map(([name, { value }]) => [name, expand(value)]));
}
