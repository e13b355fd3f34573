import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { relative } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { createContext } from '../../dist/base/context.js';
import { editableText } from '../../dist/base/text.js';
import { PLACES } from '../../dist/project/stated/places.js';
import { statedVersions } from '../../dist/project/stated/stated.js';
import { TfxError } from '../../dist/errors.js';
import { sandbox } from '../support/sandbox.js';

const DIGEST = `sha256:${'ab'.repeat(32)}`;

/** For each file, its text and what it states: `line tool version [directories] [fixed]`. */
const SAMPLES = {
  '.github/workflows/plan.yml': [
    `env:
  TF: "1.5.7" # was 1.4.6
jobs:
  plan:
    defaults: { run: { working-directory: live/a } }
    steps:
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: \${{ env.TF }}
      - run: terraform plan
      - { run: terraform --version, working-directory: . }
  other:
    container: ghcr.io/opentofu/opentofu:1.9.1-minimal
    steps:
      - uses: opentofu/setup-opentofu@v1
        with: { tofu_version: 1.10 }
      - uses: terraform-linters/setup-tflint@v4
        with: { tflint_version: v0.50.3 }
      - uses: terramate-io/terramate-action@v2
        with: { version: '0.11.1' }
      - uses: cloudposse/github-action-setup-atmos@v2
        with: { atmos-version: 1.88.0 }
  units:
    steps:
      - uses: gruntwork-io/terragrunt-action@v2
        with: { tf_version: 1.9.8, tg_version: 0.67.16, tg_dir: live/b }
  none:
    env: { TF: '\${{ vars.TF }}' }
    steps:
      - uses: hashicorp/setup-terraform@v3
        with: { terraform_version: '\${{ matrix.terraform }}' }
      - uses: hashicorp/setup-terraform@v3
        with: { terraform_version: '\${{ env.TF }}' }
      - uses: hashicorp/setup-terraform@v3
        with: { terraform_version: latest }
      - uses: actions/setup-node@v4
        with: { version: 20.1.0 }
      # - uses: hashicorp/setup-terraform@v3
      #   with: { terraform_version: 0.12.31 }
`,
    '2 terraform 1.5.7 live/a',
    '13 tofu 1.9.1',
    '16 tofu 1.10',
    '18 tflint 0.50.3',
    '20 terramate 0.11.1',
    '22 atmos 1.88.0',
    '26 terraform 1.9.8 live/b',
    '26 terragrunt 0.67.16 live/b',
  ],
  '.github/actions/setup/action.yml': [
    `runs:
  using: composite
  steps:
    - uses: hashicorp/setup-terraform@v3
      with:
        terraform_version: >-
          ~1.5.0
`,
    '7 terraform ~1.5.0',
  ],
  '.gitlab-ci.yml': [
    `variables:
  TF_VERSION: 1.5.7
.base: &base
  image:
    name: hashicorp/terraform:$TF_VERSION
plan:
  <<: *base
  script: [!reference [.setup, script]]
each:
  image: hashicorp/terraform:$V
  parallel: { matrix: [{ V: [1.4.6, 1.9.8] }] }
lint:
  image: ghcr.io/terraform-linters/tflint:v0.50.3@${DIGEST}
`,
    '2 terraform 1.5.7',
    '13 tflint 0.50.3 fixed',
  ],
  'azure-pipelines.yml': [
    `variables:
  - { name: tf, value: 1.6.6 }
steps:
  - task: TerraformInstaller@1
    inputs: { terraformVersion: $(tf) }
`,
    '2 terraform 1.6.6',
  ],
  '.circleci/config.yml': [
    'jobs:\n  plan:\n    docker:\n      - image: docker.mirror.example/hashicorp/terraform:1.5.7\n',
    '4 terraform 1.5.7',
  ],
  'bitbucket-pipelines.yml': ['image: hashicorp/terraform:1.5.7\n', '1 terraform 1.5.7'],
  'compose.yaml': [
    'services:\n  a: { image: "hashicorp/terraform:1.5.7" }\n  b: { image: "alpine/terragrunt:1.9.8" }\n',
    '2 terraform 1.5.7',
  ],
  Dockerfile: [
    `ARG V=1.9.1
# FROM hashicorp/terraform:0.12.31
FROM --platform=linux/amd64 ghcr.io/opentofu/opentofu:\${V}-minimal AS tofu
COPY --from=hashicorp/terraform:1.5.7@${DIGEST} /bin/terraform /bin/
ENV TERRAGRUNT_VERSION="0.67.16" \\
    ATMOS_VERSION=1.88.0
ARG TFLINT_VERSION=0.50.3
ARG TFLINT_SHA256=abab
`,
    '1 tofu 1.9.1',
    '4 terraform 1.5.7 fixed',
    '5 terragrunt 0.67.16',
    '6 atmos 1.88.0',
    '7 tflint 0.50.3 fixed',
  ],
  'ml/Dockerfile': ['ARG TF_VERSION=1.15.5\nRUN pip install tensorflow==$TF_VERSION\n'],
  'graph/.env': ['TG_VERSION=3.9.1\nTM_VERSION=7.0.0\nTF_VERSION=2.15.0\n'],
  '.devcontainer/devcontainer.json': [
    `{
  // "version": "0.12.31"
  "features": {
    "ghcr.io/devcontainers/features/terraform:1": { "version": "1.5.7", "tflint": "latest",
      "terragrunt": "0.67.16", },
  },
}
`,
    '4 terraform 1.5.7',
    '5 terragrunt 0.67.16',
  ],
  'atlantis.yaml': [
    `projects:
  - { dir: live/a, terraform_version: &v v1.5.7 }
  - { dir: live/b, terraform_version: *v }
  - { dir: live/c, terraform_version: 1.9.1, terraform_distribution: opentofu }
`,
    '2 terraform 1.5.7 live/a,live/b',
    '4 tofu 1.9.1 live/c',
  ],
  'aqua.yaml': [
    'packages:\n  - name: hashicorp/terraform@v1.5.7\n  - name: terramate-io/terramate\n    version: v0.11.1\n  - name: hashicorp/terraform-ls@v0.30.0\n',
    '2 terraform 1.5.7',
    '4 terramate 0.11.1',
  ],
  '.env': [
    'export TF_VERSION="1.5.7" # as in CI\nOPEN_TOFU_VERSION=1.9.1\nTF_DOCS_VERSION=0.19.0\n',
    '1 terraform 1.5.7',
    '2 tofu 1.9.1',
  ],
  'live/a/Makefile': [
    'TERRAFORM_VERSION ?= 1.5.7\nifdef OLD\nTG_VERSION := 0.50.0\nelse\nTG_VERSION := 0.67.16\nendif\nold:\n\tTOFU_VERSION=1.6.2 ./run\n',
    '1 terraform 1.5.7 live/a',
  ],
  'Makefile.common': [
    'TF_VERSION:=1.5.7# as in CI\nifndef CI\n\tTG_VERSION = 0.67.16\nendif\nV = 1.9.1\nIMAGE ?= ghcr.io/opentofu/opentofu:$(V)\nall:\nifdef A\n\tATMOS_VERSION=1.88.0\nendif\n',
    '1 terraform 1.5.7',
    '3 terragrunt 0.67.16',
    '5 tofu 1.9.1',
  ],
  '.envrc': ['export TF_VERSION=1.5.7\n', '1 terraform 1.5.7'],
  Dockerfile_ci: ['FROM hashicorp/terraform:1.5.7\n', '1 terraform 1.5.7'],
  'examples/image/Dockerfile': ['FROM hashicorp/terraform:1.4.6\n', '1 terraform 1.4.6 examples/image'],
};

const search = (box) => statedVersions(createContext({ env: box.env, cwd: box.project }), box.project);

function repository(t, files) {
  return sandbox(t, { files: { '.git/HEAD': '', 'live/a/main.tf': '', ...files } });
}

const SAVED = {
  plainly: (text) => text,
  'with CRLF and a byte order mark': (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  'with carriage returns alone': (text) => text.replaceAll('\n', '\r'),
  'as UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  'with stray spaces': (text) => text.replaceAll(/(?<!1\.5\.0)\n/g, '  \n'),
};

for (const [how, save] of Object.entries(SAVED)) {
  test(`each place gives its versions, with line and span, when saved ${how}`, async (t) => {
    const samples = Object.entries(SAMPLES);
    const box = repository(t, Object.fromEntries(samples.map(([name, [text]]) => [name, save(text)])));
    const { versions, unreadable } = await search(box);
    assert.deepEqual(unreadable, []);
    for (const [name, [, ...expected]] of samples) {
      const found = versions.filter(({ file }) => file === box.path(name));
      const shown = found.map(({ line, tool, version, directories, editable }) =>
        [
          line,
          tool.name,
          version,
          directories.map((each) => relative(box.project, each)).join(),
          !editable && 'fixed',
        ]
          .filter(Boolean)
          .join(' '),
      );
      assert.deepEqual(shown, expected, name);
      const { text } = editableText(readFileSync(box.path(name)));
      for (const { start, end, version } of found) assert.equal(text.slice(start, end), version);
    }
  });
}

test('a damaged file gives true spans, or an error with a line', async () => {
  const damage = fc.tuple(
    fc.nat(),
    fc.nat(6),
    fc.constantFrom('', '"', "'", '\n', '\t', '{', '*x', '&x ', '\\', '$', '#', 'é', '? ', '- '),
  );
  const property = fc.asyncProperty(
    fc.constantFrom(...Object.keys(SAMPLES)),
    fc.array(damage, { maxLength: 4 }),
    async (name, damages) => {
      const text = damages.reduce((each, [at, cut, put]) => {
        const offset = at % (each.length + 1);
        return each.slice(0, offset) + put + each.slice(offset + cut);
      }, SAMPLES[name][0]);
      let found = [];
      try {
        found = await PLACES.find(({ path }) => path.test(`/${name}`)).read(text);
      } catch (error) {
        assert.ok(error instanceof TfxError && error.line >= 1, error);
      }
      for (const { start, text: version } of found) assert.ok(text.startsWith(version, start));
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 500 });
});

test('what cannot be read is named, and hides nothing else', async (t) => {
  const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('');
  const box = repository(t, {
    '.github/workflows/broken.yml': 'jobs:\n  a: b: c\n',
    '.github/workflows/deep.yml': '['.repeat(20_000),
    '.gitlab-ci.yml': `a0: &a0 x\n${bomb}`,
    '.devcontainer.json': '{\n\n"features" {}}',
    Makefile: Buffer.from('TF_VERSION = 1.5.7\n', 'utf16le'),
    'big.mk': '#'.repeat(1024 * 1024 + 1),
    Dockerfile: 'FROM hashicorp/terraform:1.5.7\n',
  });
  execFileSync('mkfifo', [box.path('.env')]);
  symlinkSync('gone', box.path('compose.yml'));
  const { versions, unreadable } = await search(box);
  assert.deepEqual(
    versions.map(({ version }) => version),
    ['1.5.7'],
  );
  const expected = {
    '.devcontainer.json:3': /invalid JSON/,
    '.env:1': /FIFO/,
    '.gitlab-ci.yml:21': /aliases expand/,
    'Makefile:1': /NUL/,
    'big.mk:1': /larger than/,
    'compose.yml:1': /link leads to no file/,
    '.github/workflows/broken.yml:2': /not valid YAML/,
    '.github/workflows/deep.yml:1': /nests|not valid YAML/,
  };
  assert.deepEqual(
    unreadable.map(({ file, line }) => `${relative(box.project, file)}:${line}`),
    Object.keys(expected),
  );
  Object.values(expected).forEach((message, index) => assert.match(unreadable[index].message, message));
});

test('links inside the repository are one place; what is outside, ignored or vendored is none', async (t) => {
  const old = 'TF_VERSION=0.12.31\n';
  const box = repository(t, {
    'live/b/main.tf': '',
    versions: 'TF_VERSION=1.5.7\n',
    '../outside': old,
    '.gitignore': '.env.local\n',
    '.env.local': old,
    'vendor/x/Makefile': old,
    'submodule/.git': '',
    'submodule/Makefile': old,
  });
  for (const root of ['a', 'b']) symlinkSync('../../versions', box.path(`live/${root}/.env`));
  symlinkSync('../outside', box.path('.env'));
  const { versions, unreadable } = await search(box);
  assert.deepEqual(unreadable, []);
  assert.deepEqual(
    versions.map(({ file, directories }) => [file, directories]),
    [[box.path('versions'), [box.path('live/a'), box.path('live/b')]]],
  );
});
