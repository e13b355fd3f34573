import assert from 'node:assert/strict';
import { appendFileSync, chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { ciMachine, commandsIn, githubJob } from '../support/ci-runner.js';
import { failed, standIn, succeeded, TFX, TFX_IN_SHELL, writeFiles } from '../support/sandbox.js';

const requires = (constraint) => `terraform {\n  required_version = "${constraint}"\n}\n`;
const policy = (rules) => JSON.stringify({ policy: { terraform: rules } });
const ci = (job, args = [], options) => job.step(TFX[0], [...TFX.slice(1), 'ci', ...args], options);

test('GitHub: later steps run what was installed, with no network and not from PATH', async (t) => {
  const { box, mirror } = await ciMachine(t, {
    'main.tf': requires('~> 1.6.0'),
    'bin/terraform': standIn('terraform', '1.6.9'),
  });
  const job = githubJob(box);
  job.env.PATH += `:${box.path('bin')}`;
  const { outputs, summary } = succeeded(await ci(job));
  const versions = join(job.toolCache, 'tfx/versions');
  assert.deepEqual(outputs, {
    engine: 'terraform',
    version: '1.6.6',
    path: join(versions, 'terraform/1.6.6/terraform'),
    'cache-key': outputs['cache-key'],
    'cache-path': versions,
  });
  assert.match(summary, /Terraform \| 1\.6\.6 \| signature/);
  mirror.requests.length = 0;
  assert.equal((await job.sh('terraform plan')).stdout, 'terraform 1.6.6 plan\n');
  assert.deepEqual(mirror.requests, []);
});

test('tools named on the command line hold for the job, whatever is pinned', async (t) => {
  const { box, mirror } = await ciMachine(t, { '.terraform-version': '1.5.7', 'other/main.tf': '' });
  const job = githubJob(box);
  succeeded(await ci(job, ['tofu@1.6', 'terraform@1.8', 'terragrunt']));
  await mirror.stop();
  const { stdout } = await job.sh('cd other; terraform; tofu; terragrunt; TFX_ENGINE=terraform terraform');
  assert.equal(stdout, 'tofu 1.6.2\ntofu 1.6.2\nterragrunt 0.67.16\nterraform 1.8.5\n');
});

test("a choice in the step's own variables reaches later steps, but a pin is not made global", async (t) => {
  const { box } = await ciMachine(t, { '.terraform-version': '1.5.7' });
  assert.deepEqual(Object.keys((await ci(githubJob(box))).variables), ['TFX_HOME', 'TFX_PATH_BINARIES']);
  const job = githubJob(box);
  succeeded(await ci(job, [], { env: { TFENV_TERRAFORM_VERSION: '1.6.0' } }));
  assert.equal((await job.sh('terraform')).stdout, 'terraform 1.6.0\n');
});

test("the tool cache gives way to TFX_HOME and to the user's config", async (t) => {
  const { box } = await ciMachine(t);
  const named = await ci(githubJob(box), [], { env: { TFX_HOME: '../own' } });
  assert.equal(named.variables.TFX_HOME, join(box.home, 'own'));

  writeFiles(box.home, { '.config/tfx/config.json': '{ "engine": "tofu" }' });
  const job = githubJob(box);
  const { stderr, outputs } = succeeded(await ci(job));
  assert.match(stderr, /Not using the runner's tool cache.*config\.json/);
  assert.equal(outputs.engine, 'tofu');
  assert.equal((await job.sh('terraform')).stdout, 'tofu 1.9.1\n');
});

test('the cache key is known before installing, and follows the versions alone', async (t) => {
  const { box, mirror } = await ciMachine(t, { 'main.tf': requires('< 1.9') });
  const key = async () => succeeded(await box.tfx(['ci', '--cache-key'])).stdout;
  const before = await key();
  assert.deepEqual(mirror.downloads(), []);
  assert.equal(`${(await box.json(['ci']))['cache-key']}\n`, before);
  box.write({ 'more.tf': '# nothing' });
  assert.equal(await key(), before);
  box.write({ '.terraform-version': '1.5.7' });
  assert.notEqual(await key(), before);
});

test('a cached program that has changed is fetched again', async (t) => {
  const { box, mirror } = await ciMachine(t);
  const { path } = await box.json(['ci']);
  await box.json(['ci']);
  assert.equal(mirror.downloads().length, 1);
  appendFileSync(path, 'echo changed\n');
  assert.match(succeeded(await box.tfx(['ci'])).stderr, /has changed/);
  assert.equal((await box.shim('terraform')).stdout, 'terraform 1.9.8\n');
});

test('so is one that a cache left unable to run, or without a readable receipt', async (t) => {
  const { box } = await ciMachine(t);
  const { path } = await box.json(['ci']);
  assert.ok(existsSync(join(dirname(path), 'last-used')), 'the path output counts as use');
  chmodSync(path, 0o644);
  assert.match(succeeded(await box.tfx(['ci'])).stderr, /is not executable/);
  for (const file of [path, join(dirname(path), 'receipt.json')]) writeFileSync(file, '');
  assert.match(succeeded(await box.tfx(['ci'])).stderr, /receipt that cannot be read/);
  assert.equal((await box.shim('terraform')).stdout, 'terraform 1.9.8\n');
});

test('a doubtful copy stays until its replacement has been verified', async (t) => {
  const { box } = await ciMachine(t, { '.terraform-version': '1.9.8' });
  const { path } = await box.json(['ci']);
  writeFileSync(join(dirname(path), 'receipt.json'), '{"format": 2}');
  failed(await box.tfx(['ci'], { env: { TFX_MIRROR: `file://${box.root}/gone` } }), /not found/);
  assert.equal((await box.shim('terraform')).stdout, 'terraform 1.9.8\n');
});

test('a copy that was never verified is a finding', async (t) => {
  const { box } = await ciMachine(t);
  const lax = { env: { TFX_VERIFY: 'checksum' } };
  succeeded(await box.tfx(['ci', 'tofu@1.6.2', '--strict'], lax));
  failed(await box.tfx(['ci', 'tofu@1.6.2', '--strict']), /without its signature/);

  writeFiles(box.home, { '.tfenv/versions/1.5.7/terraform': standIn('terraform', '1.5.7') });
  succeeded(await box.tfx(['import']));
  const { findings } = await box.json(['ci', 'terraform@1.5.7']);
  assert.deepEqual(
    findings.map(({ code }) => code),
    ['not-verified'],
  );
});

test('findings are annotations on their line, and fail only --strict', async (t) => {
  const { box } = await ciMachine(t, { 'a,b/.terraform-version': '# 100%\n1.6\n' });
  const result = succeeded(await ci(githubJob(box), ['-C', 'a,b']));
  assert.equal(commandsIn(result).length, 1);
  assert.match(result.stdout, /^::warning file=a%2Cb\/\.terraform-version,line=2,title=tfx pin-floating::/m);
  assert.match(result.summary, /floats/);
  failed(await ci(githubJob(box), ['-C', 'a,b', '--strict']), /floats/);
});

test('a finding that many roots share is one annotation, with a count', async (t) => {
  const roots = Array.from({ length: 11 }, (_, index) => [`r${index}/main.tf`, 'provider "null" {}\n']);
  const { box } = await ciMachine(t, Object.fromEntries(roots));
  const result = succeeded(await ci(githubJob(box), ['-r']));
  assert.equal(commandsIn(result).length, 1);
  assert.match(result.stdout, /title=tfx provider-unbounded::.*11 like this/);
});

test('an engine that only the files suggest is set up, with a warning about `terraform`', async (t) => {
  const { box } = await ciMachine(t, { 'main.tofu': '' });
  const { engine, findings } = await box.json(['ci']);
  assert.deepEqual([engine, ...findings.map(({ code }) => code)], ['tofu', 'engine-not-chosen']);
  assert.deepEqual((await box.json(['ci', 'tofu'])).findings, []);
});

test('-r installs for every root, and one that fails does not stop the others', async (t) => {
  const { box, mirror } = await ciMachine(t, {
    'a/main.tf': requires('< 1.6'),
    'b/main.tf': requires('< 1.6'),
    'c/main.tf': '',
    'c/.opentofu-version': '1.6.2',
    'd/main.tf': requires('> 9'),
  });
  const job = githubJob(box);
  const result = failed(await ci(job, ['-r']), /d\/main\.tf:2/);
  assert.match(commandsIn(result).join('\n'), /^::error file=d\/main\.tf,line=2,[^\n]*$/);
  assert.equal(result.outputs.engine, '');
  assert.equal(mirror.downloads().length, 2);
  await mirror.stop();
  const { stdout } = await job.sh('for root in a c; do (cd $root; terraform); done');
  assert.equal(stdout, 'terraform 1.5.7\ntofu 1.6.2\n');
});

test('with -r, a named range gives a version that every root accepts', async (t) => {
  const { box } = await ciMachine(t, { 'a/main.tf': requires('>= 1.5'), 'b/main.tf': requires('~> 1.6.0') });
  const { version, findings } = await box.json(['ci', '-r', 'terraform@1']);
  assert.deepEqual([version, findings], ['1.6.6', []]);
  box.write({ 'c/main.tf': requires('>= 1.8') });
  failed(await box.tfx(['ci', '-r', 'terraform@1']), /b\/main\.tf:2: .* fits every root/);
});

test('Azure Pipelines is told through logging commands', async (t) => {
  const { box } = await ciMachine(t, { 'a;b]/.terraform-version': '1.6' });
  const tools = join(box.root, 'tools 100%');
  const env = {
    ...{ TF_BUILD: 'True', TFX_HOME: undefined, BUILD_SOURCESDIRECTORY: box.project },
    ...{ AGENT_TOOLSDIRECTORY: tools, AGENT_TEMPDIRECTORY: box.root },
  };
  const commands = commandsIn(succeeded(await box.tfx(['ci'], { env, cwd: 'a;b]' })));
  for (const expected of [
    `##vso[task.prependpath]${box.root}/tools 100%AZP25/tfx/shims`,
    '##vso[task.setvariable variable=TFX_PATH_BINARIES]false',
    '##vso[task.setvariable variable=version;isOutput=true]1.6.6',
    '##vso[task.logissue type=warning;sourcepath=a%3Bb%5D/.terraform-version;linenumber=1;code=pin-floating]',
  ]) {
    assert.ok(
      commands.some((command) => command.startsWith(expected)),
      `${expected} in\n${commands.join('\n')}`,
    );
  }
  assert.match(readFileSync(commands.at(-1).replace('##vso[task.uploadsummary]', ''), 'utf8'), /1\.6\.6/);
});

test('on Azure, --json says that later steps are not set up', async (t) => {
  const { box } = await ciMachine(t);
  const run = async (...flags) => succeeded(await box.tfx(['ci', '--service', 'azure', ...flags])).stderr;
  assert.match(await run('--json'), /not set up/);
  assert.equal(await run(), '');
});

test('CircleCI is told through BASH_ENV, which keeps what it held', async (t) => {
  const { box } = await ciMachine(t, { 'bash-env': 'export EARLIER=kept' });
  const env = { CIRCLECI: 'true', BASH_ENV: box.path('bash-env') };
  succeeded(await box.tfx(['ci', 'tofu'], { env }));
  const { stdout } = await box.run('bash', ['-c', 'terraform "$EARLIER" "$TFX_CI_VERSION"'], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  assert.equal(stdout, 'tofu 1.9.1 kept 1.9.1\n');
  failed(await box.tfx(['ci'], { env: { CIRCLECI: 'true' } }), /BASH_ENV is not set[^]*--service shell/);
});

test('eval sets up a plain shell, and fails when tfx does', async (t) => {
  const { box } = await ciMachine(t);
  const env = { TFX_HOME: join(box.root, `it's $(here)`) };
  const run = (tool) =>
    box.run('sh', ['-ec', `eval "$(${TFX_IN_SHELL} ci ${tool})"; terraform "$TFX_CI_ENGINE"`], { env });
  assert.equal(succeeded(await run('terraform@1.5')).stdout, 'terraform 1.5.7 terraform\n');
  assert.equal(failed(await run('terraform@1.4.0'), /1\.4\.0/).stdout, '');
  assert.equal(failed(await run('terrafrom'), /Unknown tool/).stdout, '');
});

test('mistakes on the command line are explained', async (t) => {
  const { box } = await ciMachine(t, {}, {});
  failed(await box.tfx(['ci', 'tofu', '1.9']), /tofu@1\.9/);
  failed(await box.tfx(['ci', 'tofu@1.6', 'opentofu@1.9']), /named twice/);
  failed(await box.tfx(['ci', '--service', 'gitlab']), /use shell/);
  failed(
    await box.tfx(['ci'], { env: { TFX_HOME: join(box.root, 'a\nB=c') } }),
    /TFX_HOME holds a line break/,
  );
});

test("a project's text and directory names stay text on every service", async (t) => {
  const text =
    "x\n::set-output name=a::b\r ::error::c ##[error]d #\u200d#vso[task.complete]\nFINDINGS\nEXTRA=1\n$(touch ran)'`touch ran`";
  const { box } = await ciMachine(t, {
    '.tfx.json': policy({ max: '1.5', message: text }),
    [`${text}/main.tf`]: '',
    [`${text}/.terraform-version`]: '1.6',
    '::warning::x/main.tf': '',
    '::warning::x/.terraform-version': text.replaceAll('\n', ' '),
  });
  const ours =
    /^::(warning|error) [^:]*title=tfx [\w-]+::|^##vso\[task\.(logissue|prependpath|setvariable variable=(TFX_\w+|[a-z-]+;isOutput=true)\])/;
  for (const service of ['github', 'azure', 'circleci', 'shell']) {
    for (const flags of ['', '--strict', '--json', '--cache-key']) {
      const env = { BASH_ENV: service === 'circleci' ? join(box.root, 'bash-env') : undefined };
      const result = await ci(githubJob(box), ['-r', '--service', service, ...(flags ? [flags] : [])], {
        env,
      });
      failed(result, /terraform-version/);
      for (const line of commandsIn(result)) {
        assert.match(line, ours);
        assert.doesNotMatch(line.slice(2), /##(vso)?\[/);
      }
      assert.ok(Object.keys(result.variables).every((name) => name.startsWith('TFX_')));
      if (flags === '--json') assert.equal(JSON.parse(result.stdout).ok, false);
      else assert.equal((await box.run('sh', ['-c', result.stdout])).stderr, '');
      assert.ok(!existsSync(box.path('ran')));
    }
  }
});
