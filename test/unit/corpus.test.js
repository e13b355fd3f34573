// test/fixtures/modules.json holds modules with five real engines' verdicts on each.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { readRequirements } from '../../dist/project/module/requirements.js';
import { Recorder } from '../../dist/base/recorder.js';
import { ENGINES } from '../../dist/tools/index.js';
import { makeIndex } from '../support/releases.js';
import { sandbox, writeFiles } from '../support/sandbox.js';

const corpus = JSON.parse(readFileSync(new URL('../fixtures/modules.json', import.meta.url), 'utf8'));

describe('the corpus', { concurrency: 3 }, () => {
  for (const module of corpus) {
    test(module.name, async (t) => {
      const binary = Object.entries(module.files_base64 ?? {}).map(([name, text]) => [
        name,
        Buffer.from(text, 'base64'),
      ]);
      const box = sandbox(t, { files: { ...module.files, ...Object.fromEntries(binary) } });
      const cwd = module.root ?? '.';
      for (const engine of ENGINES) {
        const verdicts = module[engine.name];
        const marked = (verdict) => Object.keys(verdicts).filter((version) => verdicts[version] === verdict);
        if (marked('invalid').length > 0) {
          // The module is broken, so only a plain verdict can be compared.
          const { requirements } = readRequirements(new Recorder({}), box.path(cwd), engine);
          const accepts = (version) => requirements.every((it) => it.accepts(version));
          assert.deepEqual(
            [marked('ok').filter(accepts), marked('version').filter(accepts)],
            [marked('ok'), []],
          );
          continue;
        }
        writeFiles(`${box.root}/mirror`, makeIndex(engine.name, Object.keys(verdicts)));
        const env = { TFX_MIRROR: pathToFileURL(`${box.root}/mirror`).href };
        const { versions } = await box.json(['list-remote', engine.name, '--allowed'], { cwd, env });
        assert.deepEqual(versions.toSorted(), marked('ok').toSorted(), engine.name);
      }
    });
  }
});
