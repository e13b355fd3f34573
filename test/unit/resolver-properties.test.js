import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { test } from 'node:test';
import fc from 'fast-check';
import { TfxError } from '../../dist/errors.js';
import { miseToml, toolVersions, versionFile } from '../../dist/project/pins/formats.js';
import { resolveTool } from '../../dist/install/resolve.js';
import { couldFit } from '../../dist/resolve/constraints.js';
import { parseEntries } from '../../dist/config/jsonc.js';
import { readPolicies } from '../../dist/config/policies.js';
import { createContext } from '../../dist/base/context.js';
import { terraform } from '../../dist/tools/index.js';
import { parseConstraint, satisfies } from '../../dist/version/constraint.js';
import { ANY_STABLE, matchSpec, parseSpec } from '../../dist/version/spec.js';
import { compareVersions, newestFirst, parseVersion } from '../../dist/version/version.js';
import { project, RELEASES, requires } from '../support/projects.js';

const options = (numRuns) => ({ seed: 20261225, numRuns });
const releases = newestFirst(RELEASES.terraform);

/** One of `samples` with a few stretches cut out or put in. */
function mutated(samples) {
  const insertion = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 3 }),
    fc.constantFrom(...'"\'#\r\n[]{}.,=~>-:v0 '),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), insertion), { maxLength: 4 });
  return fc.tuple(fc.constantFrom(...samples), edits).map(([sample, changes]) =>
    changes.reduce((text, [seed, cut, added]) => {
      const at = seed % (text.length + 1);
      return text.slice(0, at) + added + text.slice(at + cut);
    }, sample),
  );
}

function unlessRefused(work) {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof TfxError)) throw error;
    return undefined;
  }
}

test('a mutated spec is refused, or picks only releases and names only safe directories', () => {
  const samples = ['1.5.7', 'v1.10.0-rc2', '1.5', '~> 1.5, != 1.6.6', 'latest:^1\\.5', 'min-required'];
  const property = fc.property(mutated(samples), (text) => {
    const spec = unlessRefused(() => parseSpec(text));
    if (spec?.kind === 'exact') assert.match(spec.version, /^\d+\.\d+\.\d+[\w.-]*$/);
    const matches = (spec && unlessRefused(() => matchSpec(spec, releases))) ?? [];
    assert.ok(matches.every((version) => releases.includes(version)));
  });
  fc.assert(property, options(2000));
});

test('every version that parses has a place in one order', () => {
  const version = mutated(['1.10.0-rc2', '1.2.0-alpha-20220328', '0.12.0-dev20190520H16', '1.5.7'])
    .map(parseVersion)
    .filter(Boolean);
  const property = fc.property(version, version, version, (...three) => {
    const [a, b, c] = three.sort(compareVersions);
    assert.ok(compareVersions(a, b) <= 0 && compareVersions(b, c) <= 0 && compareVersions(c, a) >= 0);
  });
  fc.assert(property, options(500));
});

test('a mutated pin file is refused, or its value stands where the reader says', () => {
  const formats = [
    [versionFile, '# why\r\n"1.5.7" # because\n'],
    [toolVersions, 'go 1.2\nterraform 1.5.7 1.4.6 # why\n'],
    [miseToml, '[tools]\ngo = "1.5.7"\nterraform = { version = "1.5.7" }\n'],
  ];
  for (const [format, sample] of formats) {
    const property = fc.property(mutated([sample]), (text) => {
      for (const value of unlessRefused(() => format.read(text, terraform, 'pin')) ?? []) {
        if (value.end !== undefined && parseVersion(value.text))
          assert.equal(text.slice(value.start, value.end), value.text);
      }
    });
    fc.assert(property, options(1000));
  }
});

test('mutated settings are refused, or each problem has its line', () => {
  const sample =
    '{"policy": {\n"tofu": {"min": "1.6", "max": 1.9,\n"avoid": ["1.7.0"], "message": "Hi"}}} // ours';
  const property = fc.property(mutated([sample]), (text) => {
    const problems = unlessRefused(() => readPolicies(parseEntries(Buffer.from(text), 'f')).problems) ?? [];
    assert.ok(problems.every(({ file, line }) => file === 'f' && line >= 1));
  });
  fc.assert(property, options(1000));
});

test('constraints are found to overlap exactly when some version meets them all', () => {
  const numbers = fc.array(fc.nat(3), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('.'));
  const term = fc
    .tuple(fc.constantFrom('=', '!=', '>', '>=', '<', '<=', '~>'), numbers)
    .map((parts) => parts.join(' '));
  const digits = [...Array(9).keys()];
  const all = digits.flatMap((a) => digits.flatMap((b) => digits.map((c) => `${a}.${b}.${c}`)));
  const possible = all.filter((version) => compareVersions(version, terraform.releases.oldest) >= 0);
  const property = fc.property(fc.array(term, { minLength: 1, maxLength: 4 }), (terms) => {
    const requirements = terms.map(parseConstraint).map((constraint) => ({
      written: { constraint },
      accepts: (version) => satisfies(version, constraint),
    }));
    const expected = possible.some((version) => requirements.every(({ accepts }) => accepts(version)));
    assert.equal(couldFit(terraform, ANY_STABLE, requirements), expected);
  });
  fc.assert(property, options(400));
});

test('the resolver never chooses a refused version, and never downloads when one here fits', async (t) => {
  const box = project(t);
  const stable = releases.filter((version) => !version.includes('-'));
  const term = fc
    .tuple(fc.constantFrom('>=', '<', '~>', '!='), fc.constantFrom('1.5', '1.5.0', '1.6.6', '1.10'))
    .map((parts) => parts.join(' '));
  const constraint = fc.array(term, { minLength: 1, maxLength: 2 }).map((terms) => terms.join(', '));
  const property = fc.asyncProperty(
    constraint,
    fc.option(constraint),
    fc.subarray(releases),
    async (required, pin, installed) => {
      rmSync(`${box.tfxHome}/versions`, { recursive: true, force: true });
      for (const version of installed) box.preinstall('terraform', version);
      box.write({ 'main.tf': requires(required), '.terraform-version': pin ?? '' });

      const fitting = stable.filter((version) =>
        [required, pin ?? '>= 0'].every((text) => satisfies(version, parseConstraint(text))),
      );
      const expected =
        fitting.find((version) => installed.includes(version)) ?? fitting[0] ?? 'no-version-fits';
      const context = createContext({ env: box.env, cwd: box.project });
      const chosen = await resolveTool(context, terraform, box.project).then(
        ({ version }) => version,
        ({ code }) => code,
      );
      assert.equal(chosen, expected);
    },
  );
  await fc.assert(property, options(150));
});
