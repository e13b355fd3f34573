import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import fc from 'fast-check';
import { evaluate, scopeWithLocals } from '../../dist/hcl/evaluate.js';
import { parseJson } from '../../dist/hcl/json.js';
import { parseNative } from '../../dist/hcl/native.js';
import { parseConstraint, satisfies } from '../../dist/version/constraint.js';
import { mutated } from '../support/mutate.js';

const RUNS = { seed: 3, numRuns: 1500 };
const corpus = JSON.parse(readFileSync(new URL('../fixtures/modules.json', import.meta.url), 'utf8'));
const samples = (suffix) =>
  corpus.flatMap(({ files }) =>
    Object.entries(files).flatMap(([name, text]) => (name.endsWith(suffix) ? text : [])),
  );

const valueOf = (source) => evaluate(parseNative(`a = ${source}\n`).body.attributes[0].expression());
const constraintsIn = ({ body }) =>
  body
    .blocks('terraform')
    .flatMap((block) => block.body.attributes.filter(({ name }) => name === 'required_version'))
    .map((attribute) => evaluate(attribute.expression()));

/** Uses all that a document offers, and checks each position. */
function exercise(body, text, depth = 0) {
  for (const attribute of body.attributes) {
    const expression = attribute.expression();
    assert.ok(attribute.start <= expression.start && expression.start <= text.length);
    assert.ok(attribute.end <= text.length);
    evaluate(expression);
  }
  for (const { start } of body.mentions()) assert.ok(start < text.length);
  if (depth > 2) return;
  for (const type of ['terraform', 'locals', 'module']) {
    for (const block of body.blocks(type)) exercise(block.body, text, depth + 1);
  }
}

test('constant expressions have their values', () => {
  const cases = [
    ['1.10', 1.1],
    ['2e3', 2000],
    ['1 + 2 * 3 - -1', 8],
    ['!(1 < 2) || 3 >= 3 && "a" != "b" ? "y" : "n"', 'y'],
    ['"${null}"', null],
    ['"a ${~ "b" ~} c $${d} %%{e} 5% $"', 'abc ${d} %{e} 5% $'],
    ['"%{ if false }a%{ else }b%{ if true ~} c%{ endif }%{ endif }"', 'bc'],
    ['["a",\n "b",][1]', 'b'],
    ['{ x = var.unknown\n "y": "z" }.y', 'z'],
    ['<<E\n${"a"}\\n\n  E', 'a\\n\n'],
  ];
  for (const [source, value] of cases) assert.equal(valueOf(source), value, source);
});

test('what cannot be determined is not guessed', () => {
  const sources = [
    'var.x',
    'f("a")',
    '"\\x41"',
    '"a${var.x}"',
    '1 / 3',
    '1.9.8',
    '"open',
    '[for a in [1] : a][0]',
  ];
  for (const source of [...sources, '"%{ for a in [1] }a%{ endfor }"', '"%{ if true }a"', '"\\UFFFFFFFF"']) {
    assert.equal(valueOf(source), undefined, source);
  }
});

test('local values that loop or multiply are unknown', () => {
  const doubling = Array.from({ length: 15 }, (_, n) => `d${n + 1} = "${`\${local.d${n}}`.repeat(9)}"`);
  const { body } = parseNative(['a = local.b', 'b = local.a', 'd0 = "x"', ...doubling].join('\n'));
  const scope = scopeWithLocals(() => body.attributes);
  assert.deepEqual(
    ['a', 'd1', 'd15'].map((name) => scope.local(name)),
    [undefined, 'x'.repeat(9), undefined],
  );
});

test('a long chain of deep local values overflows no stack', () => {
  const nested = (open, close, depth) => (inner) => open.repeat(depth) + inner + close.repeat(depth);
  for (const wrap of [nested('[', ']', 124), nested('"a${', '}"', 62), nested('!', '', 124), String]) {
    const lines = Array.from({ length: 400 }, (_, n) => `a${n} = ${wrap(`local.a${n + 1}`)}`);
    const { body } = parseNative(lines.join('\n'));
    assert.equal(scopeWithLocals(() => body.attributes).local('a0'), undefined);
  }
});

test('the syntax of Terraform 0.11 is read', () => {
  for (const text of [
    'terraform = {\n required_version = "1"\n}',
    '"terraform"\n{\n "required_version" = "1",\n}',
    'terraform { a = "b" required_version = "1" }',
    'output "a" { value = "${f(\\"}\\")}" }\nterraform { required_version =\n "1" }',
  ]) {
    assert.deepEqual(constraintsIn(parseNative(text)), ['1'], text);
  }
});

test('a mistake earlier in the file does not hide the constraint', () => {
  for (const mistake of [
    'a {\n b = "c\n}',
    'a {\n b = f(\n}',
    'a {\n b = 1',
    '}',
    'a b c',
    'a {\n b = ]\n}',
    '@',
  ]) {
    const document = parseNative(`${mistake}\nterraform {\n required_version = "1"\n}\n`);
    assert.deepEqual(constraintsIn(document), ['1'], mistake);
    assert.ok(document.problem, mistake);
  }
});

test('references and calls are found in code, and nowhere else', () => {
  const text = 'a = [for x in var.b[0].c : "urldecode(x) ${provider::p::f(x)}"] # convert(1)\n';
  const found = parseNative(text).body.mentions();
  assert.deepEqual(
    found.map(({ name }) => name),
    ['for', 'x', 'in', 'var.b', 'provider::p::f', 'x'],
  );
  assert.deepEqual(found[4], { name: 'provider::p::f', isCall: true, start: text.indexOf('provider') });
});

test('mutated files never break either scanner', () => {
  fc.assert(
    fc.property(mutated(samples('.tf')), (text) => exercise(parseNative(text).body, text)),
    RUNS,
  );
  fc.assert(
    fc.property(mutated(samples('.json')), (text) => exercise(parseJson(text).body, text)),
    RUNS,
  );
});

test('no text in a comment, a string or a heredoc passes for code', () => {
  const literal = (text) => text.replace(/[$%]+\{/g, (open) => open.slice(-2, -1) + open.slice(-2));
  const wrappers = [
    (text) => `/* ${text.replaceAll('*', '* ')} */`,
    (text) => `# ${text.replace(/\r\n?|\n/g, '\n// ')}`,
    (text) => `a = ${JSON.stringify(literal(text))}`,
    (text) => `a = <<UNIQUE\n${literal(text)}\nUNIQUE`,
  ];
  fc.assert(
    fc.property(mutated(samples('.tf')), fc.constantFrom(...wrappers), (text, wrap) => {
      const document = parseNative(`locals {\n${wrap(text)}\n}\nterraform {\n required_version = "7"\n}\n`);
      assert.deepEqual([constraintsIn(document), document.problem], [['7'], undefined]);
    }),
    RUNS,
  );
});

test('long runs of any one construct overflow no stack', () => {
  const units = [
    '(',
    '[',
    '{',
    '"${',
    'a {',
    '<<E\n${',
    '1+',
    '!',
    '.a',
    '/*',
    '"%{if true}',
    'true?1:',
    '{"a":',
    '\\',
  ];
  for (const unit of units) {
    for (const text of [unit.repeat(30_000), `a = ${unit.repeat(30_000)}`]) {
      exercise(parseNative(text).body, text);
      exercise(parseJson(text).body, text);
    }
  }
  assert.match(parseNative('a {\n'.repeat(129)).problem.message, /more than 128 levels/);
  assert.match(parseJson('['.repeat(129)).problem.message, /more than 128 levels/);
  assert.equal(parseNative('a {\n'.repeat(128) + '}\n'.repeat(128)).problem, undefined);
});

test('a mutated constraint is refused, or means what its terms mean together', () => {
  const seeds = ['>= 1.6, < 2.0', '~> 1.5.0', '!= v1.9.8+ent', '= 1.10.0-rc1', '1.9.8.0 ,\t<=01.9'];
  fc.assert(
    fc.property(mutated(seeds, [...'0123456789.,<>=~!v-+ x\u00a0']), (text) => {
      const [whole, terms] = [parseConstraint(text), text.split(',').map(parseConstraint)];
      assert.equal(whole !== undefined, terms.every(Boolean));
      for (const version of whole ? ['1.5.7', '1.9.8', '1.10.0'] : []) {
        assert.equal(
          satisfies(`${version}-rc1`, whole),
          terms.every((term) => satisfies(version, term)),
        );
      }
    }),
    RUNS,
  );
});

test('a block that is stepped over reads as it would have been read', () => {
  const block =
    'KIND "a" "b" {\n  c = "${d.e}-\\"}$f%" # }\n  g { h = { i = 1 / 2 < 3 } } // {\n}\nterraform { required_version = "1" }\n';
  const outline = ({ attributes, children }) => [
    attributes.map(({ name, start, end }) => [name, start, end]),
    children.map(({ labels, start, end, body }) => [labels, start, end, outline(body)]),
  ];
  let compared = 0;
  const property = fc.property(mutated([block]), (text) => {
    // The second is no type of block that is stepped over.
    const [quick, full] = ['resource', 'resourcf'].map((type) => parseNative(text.replace('KIND', type)));
    if (full.problem) return;
    compared++;
    assert.deepEqual([outline(quick.body), quick.problem], [outline(full.body), undefined]);
  });
  fc.assert(property, { ...RUNS, numRuns: 6000 });
  assert.ok(compared > 500);
});
