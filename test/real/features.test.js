import assert from 'node:assert/strict';
import test from 'node:test';
import { missingFeatures, findFeatureUses } from '../../dist/migrate/compat/feature-uses.js';
import { createContext } from '../../dist/base/context.js';
import { findTool } from '../../dist/tools/index.js';
import { FEATURE_SAMPLES } from '../support/feature-samples.js';
import { needs, realProgram } from '../support/optional.js';
import { startRegistries } from '../support/registries.js';
import { sandbox } from '../support/sandbox.js';

const ENGINES = ['terraform 1.5.7', 'terraform 1.9.8', 'terraform 1.15.5', 'tofu 1.9.1', 'tofu 1.11.5'].map(
  (it) => it.split(' '),
);

// These need a provider or a backend, are skipped in silence, or fail only in `plan`.
const showsInValidate = ({ 'main.tf': text }) => text && !/a_b|backend|provider::/.test(text);

test(
  'the feature table says what the engines accept',
  needs(...ENGINES.map((it) => realProgram(...it))),
  async (t) => {
    const { env } = await startRegistries(t, []);
    const disagreements = [];
    for (const [title, files] of Object.entries(FEATURE_SAMPLES).filter(([, sample]) =>
      showsInValidate(sample),
    )) {
      const judge = async ([name, version]) => {
        const [box, engine] = [sandbox(t, { files, env }), findTool(name)];
        const passes = async (command) => (await box.run(realProgram(name, version), [command])).status === 0;
        const uses = findFeatureUses(createContext({ env: box.env, cwd: box.project }), box.project, engine);
        const accepted =
          (!files['main.tf'].includes('module') || (await passes('get'))) && (await passes('validate'));
        if (accepted === missingFeatures(uses, engine, version).length > 0)
          disagreements.push(`${title}: ${name} ${version}`);
      };
      await Promise.all(ENGINES.map(judge));
    }
    assert.deepEqual(disagreements, []);
  },
);
