// Changes that a real engine can plan without a provider: `before` is applied, then `after` is planned.
export const SECRET = 'hunter2-never-shown';

const resource = (name, body = `input = "${SECRET}"`) =>
  `resource "terraform_data" "${name}" {\n${body}\n}\n`;
const output = (value) => `output "o" {\nvalue = ${value}\n}\n`;
const moved = 'moved {\nfrom = terraform_data.a\nto = terraform_data.b\n}\n';
const imported = `import {\nto = terraform_data.a\nid = "${SECRET}"\n}\n`;
const replaced = (trigger, more = '') => resource('a', `triggers_replace = "${SECRET}${trigger}"\n${more}`);
const remoteState = (more = '') =>
  `data "terraform_remote_state" "r" {\nbackend = "local"\nconfig = { path = "other.tfstate" }\n${more}\n}\n`;
const a = resource('a');
const failing = `condition = terraform_data.a.input == ""\nerror_message = "${SECRET}"\n`;

/** `counts` holds what is not zero. */
export const SCENARIOS = {
  create: { after: a + resource('b'), counts: { add: 2 } },
  update: { before: a, after: resource('a', `input = "${SECRET}2"`), counts: { change: 1 } },
  replace: { before: replaced(1), after: replaced(2), counts: { add: 1, destroy: 1, replace: 1 } },
  'replace, creating first': {
    before: replaced(1),
    after: replaced(2, 'lifecycle {\ncreate_before_destroy = true\n}'),
    counts: { add: 1, destroy: 1, replace: 1 },
  },
  destroy: { before: a + remoteState(), flags: ['-destroy'], counts: { destroy: 1 } },
  import: { after: resource('a', '') + imported, counts: { import: 1 } },
  'import and update': { after: a + imported, counts: { import: 1, change: 1 } },
  move: { before: a, after: resource('b') + moved, counts: { move: 1 } },
  'move and update': { before: a, after: resource('b', 'input = 2') + moved, counts: { move: 1, change: 1 } },
  forget: {
    notIn: '1.5.7',
    before: a,
    after: (engine) =>
      `removed {\nfrom = terraform_data.a\n${engine === 'tofu' ? '' : 'lifecycle {\ndestroy = false\n}'}\n}\n`,
    counts: { forget: 1 },
  },
  'new output': { before: a, after: a + output(`"${SECRET}"`), counts: { outputs: 1 } },
  'removed output': { before: a + output(1), after: a, counts: { outputs: 1 } },
  'output made sensitive': {
    before: output(1),
    after: output('1\nsensitive = true'),
    counts: { outputs: 1 },
  },
  'no changes': { before: a + output(`"${SECRET}"`) + remoteState(), counts: {} },
  'empty module': { after: '', counts: {} },
  'new data source': { before: a, after: a + remoteState(), counts: {} },
  'removed data source': { before: a + remoteState(), after: a, counts: {} },
  'deferred read': {
    after: a + remoteState('depends_on = [terraform_data.a]'),
    counts: { add: 1, read: 1 },
  },
  'read in a check block': {
    after: `check "c" {\n${remoteState()}assert {\ncondition = data.terraform_remote_state.r.backend != ""\nerror_message = "x"\n}\n}\n`,
    counts: { read: 1 },
  },
  'failed check': {
    before: a,
    after: `${a}check "c" {\nassert {\n${failing}}\n}\n`,
    counts: {},
  },
  'refresh only, with nothing to do': {
    before: a,
    after: resource('b'),
    flags: ['-refresh-only'],
    counts: {},
  },
  'refresh only, with a move': {
    before: a,
    after: resource('b') + moved,
    flags: ['-refresh-only'],
    counts: {},
  },
  'failed precondition': {
    after: a + resource('b', `lifecycle {\nprecondition {\n${failing}}\n}`),
    errored: true,
  },
  'failed expression': {
    after: a + resource('b', 'input = tonumber(terraform_data.a.input)'),
    errored: true,
    // Terraform 1.5 leaves no trace of this in `show -json`.
    hiddenInJsonOf: '1.5.7',
  },
};
