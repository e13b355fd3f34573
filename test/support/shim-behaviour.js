// What every shim promises, whichever shell runs it.
import assert from 'node:assert/strict';
import { chmodSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startMirror } from './mirror.js';
import { project, requires } from './projects.js';
import { cli, failed, sandbox, standalone, succeeded, until } from './sandbox.js';

const nodeProgram = (code) => `#!${process.execPath}\n${code}\n`;

/** `shell` gives the interpreter for a sandbox, or nothing for the one that tfx picks. */
export function testShims(shell = (box) => box.env.TFX_SHIM_SHELL) {
  const setUp = async (box) => {
    succeeded(await box.tfx(['setup'], { env: { TFX_SHIM_SHELL: shell(box) } }));
    return box;
  };
  const withEngine = (t, program, files) => {
    const box = project(t, { files: { '.terraform-version': '1.5.7\n', ...files } });
    box.preinstall('terraform', '1.5.7', program);
    return setUp(box);
  };
  const mirrored = async (t, files) => {
    const mirror = await startMirror(t, { terraform: ['1.5.7'], tofu: ['1.6.2'] });
    return Object.assign(await setUp(sandbox(t, { env: mirror.env, files })), { mirror });
  };
  /** The first call asks Node; under bash the second runs from a memo. */
  const coldAndWarm = async (check) => [await check(), await check()];

  test("arguments, stdin, both streams, the status and the process id are the engine's own", async (t) => {
    const report = `console.log(JSON.stringify([process.pid, process.argv.slice(2), require('fs').readFileSync(0, 'utf8')]));`;
    const box = await withEngine(t, nodeProgram(`${report} console.error('err'); process.exitCode = 2;`));
    const args = ['plan', '', 'a b', '$(x) `y` *', `'"\\`, 'two\nlines', '--', '-chdir=late', 'größe'];
    await coldAndWarm(async () => {
      const { child, done } = box.start(join(box.shims, 'terraform'), args, { input: 'yes\n' });
      const stdout = `${JSON.stringify([child.pid, args, 'yes\n'])}\n`;
      assert.deepEqual(await done, { status: 2, signal: null, stdout, stderr: 'err\n' });
    });
  });

  test('the environment arrives as it was, and nothing in it steers the shim', async (t) => {
    const box = await withEngine(t, '');
    const program = join(box.tfxHome, 'versions/terraform/1.5.7/terraform');
    box.write({
      [program]: '#!/usr/bin/awk -f\nBEGIN { for (name in ENVIRON) printf "%s=%s|", name, ENVIRON[name] }\n',
      'hook.sh': 'echo hooked',
    });
    chmodSync(program, 0o755);
    const env = {
      ...{
        'TF_VAR_my-name': "it's\n$(x)",
        'TF_VAR_a.b': '',
        '1st': 'x',
        'BASH_FUNC_read%%': '() { echo hooked; }',
      },
      ...{
        BASH_ENV: box.path('hook.sh'),
        ENV: box.path('hook.sh'),
        CDPATH: '/',
        GLOBIGNORE: '*',
        POSIXLY_CORRECT: '1',
      },
      ...{ NODE_OPTIONS: '--require=/nowhere', NODE_EXTRA_CA_CERTS: '/nowhere.pem' },
      ...{ BUN_OPTIONS: '--preload=/nowhere.js', BUN_BE_BUN: '1', DO_NOT_TRACK: '0' },
    };
    const entries = ({ stdout }) =>
      stdout
        .split('|')
        .filter((entry) => !/^(PWD|SHLVL|_)=/.test(entry))
        .sort();
    const direct = entries(await box.run(program, [], { env }));
    assert.ok(direct.includes("TF_VAR_my-name=it's\n$(x)"));
    await coldAndWarm(async () => {
      const result = await box.shim('terraform', [], { env });
      assert.deepEqual([entries(result), result.stderr], [direct, '']);
    });
  });

  for (const signal of ['SIGINT', 'SIGTERM']) {
    test(`${signal} reaches the engine exactly once, sent to the process or to its group`, async (t) => {
      const listen = `process.on('${signal}', () => console.log('heard')).on('SIGUSR2', () => setTimeout(process.exit, 50));`;
      const box = await withEngine(
        t,
        nodeProgram(`${listen} setInterval(() => {}, 1000); console.log('ready');`),
      );
      for (const sign of [1, -1, 1]) {
        const { child, output, done } = box.start(join(box.shims, 'terraform'), ['apply'], {
          detached: true,
        });
        await until(() => output.stdout.includes('ready'), 'the engine');
        process.kill(sign * child.pid, signal);
        await until(() => output.stdout.includes('heard'), 'the signal');
        child.kill('SIGUSR2');
        assert.equal(succeeded(await done).stdout, 'ready\nheard\n');
      }
    });

    test(`${signal} during a download ends the shim and the download, and the engine never starts`, async (t) => {
      const box = await mirrored(t, { '.terraform-version': '1.5.7' });
      box.mirror.intercept = (request, response, serve) => request.url.endsWith('.zip') || serve();
      const { child, done } = box.start(join(box.shims, 'terraform'), ['apply'], {
        env: { TFX_TIMEOUT: '3600' },
      });
      await until(() => box.mirror.downloads().length > 0, 'the download');
      child.kill(signal);
      await until(() => child.stderr.closed, 'the shim and its download to end');
      const result = await done;
      assert.deepEqual([result.signal, result.stdout], [signal, '']);
    });
  }

  test('-chdir chooses the pin, and a missing directory is left to the engine', async (t) => {
    const box = await withEngine(t, undefined, { 'a/b c/.opentofu-version': '1.6.2', 'a/b c/d/main.tf': '' });
    box.preinstall('tofu', '1.6.2');
    symlinkSync('a/b c/d', box.path('link'));
    await coldAndWarm(async () => {
      for (const [directory, engine] of [
        ['a/b c', 'tofu 1.6.2'],
        ['a', 'terraform 1.5.7'],
        ['link/..', 'tofu 1.6.2'],
        ['gone', 'terraform 1.5.7'],
      ]) {
        assert.equal(
          (await box.shim('terraform', [`-chdir=${directory}`, 'plan'])).stdout,
          `${engine} -chdir=${directory} plan\n`,
        );
      }
    });
  });

  test('-chdir from the home directory is the same as going there', async (t) => {
    const box = await withEngine(t, undefined, { '.terraform-version': '', '../.opentofu-version': '1.6.2' });
    const { stdout } = await box.shim('terraform', ['-chdir=project', 'plan'], { cwd: '..' });
    assert.equal(stdout, 'terraform 1.5.7 -chdir=project plan\n');
  });

  test('terragrunt is handed a tf shim that exists, and no variable that its file names is run', async (t) => {
    const box = await withEngine(t, undefined, {
      'terragrunt.hcl': 'include { path = get_env("x ]]; touch pwned; [[ x", "none") }',
    });
    const other = join(box.root, 'other-home');
    box.write({
      [join(other, 'versions/terragrunt/1.0.6/receipt.json')]: '{}',
      [join(other, 'versions/terragrunt/1.0.6/terragrunt')]: '#!/bin/sh\nls "$TG_TF_PATH"\n',
    });
    await coldAndWarm(() =>
      coldAndWarm(async () => {
        assert.equal(
          (await box.shim('terragrunt', ['plan'], { env: { TFX_HOME: other } })).stdout,
          `${other}/shims/tf\n`,
        );
      }),
    );
    assert.ok(!existsSync(box.path('pwned')));
  });

  test('the first run installs, with no node on PATH and no TFX_HOME, and later runs say nothing', async (t) => {
    const box = await mirrored(t, { '.opentofu-version': '1.6' });
    const env = { PATH: box.shims, TFX_HOME: undefined, NODE_EXTRA_CA_CERTS: box.mirror.keyFile };
    const first = succeeded(await box.shim('terraform', ['plan'], { env }));
    assert.equal(first.stdout, 'tofu 1.6.2 plan\n');
    assert.match(first.stderr, /^tfx: Installing OpenTofu 1\.6\.2/m);
    assert.ok(existsSync(join(box.tfxHome, 'versions/tofu/1.6.2/tofu')));
    box.mirror.requests.length = 0;
    await coldAndWarm(async () => assert.equal((await box.shim('terraform', ['plan'], { env })).stderr, ''));
    assert.deepEqual(box.mirror.requests, []);
  });

  test('a version probe is silent, even while installing and in breach of a policy', async (t) => {
    const box = await mirrored(t, { '.tfx.json': '{"policy":{"terraform":{"min":"1.9"}}}' });
    for (const args of [['version', '-json'], ['-version'], ['--version'], ['-chdir=.', 'version']]) {
      await coldAndWarm(async () => assert.equal(succeeded(await box.shim('terraform', args)).stderr, ''));
    }
    assert.match((await box.shim('terraform', ['plan'])).stderr, /below the minimum/);
  });

  test('a version probe never installs an engine that the directory does not use', async (t) => {
    const box = await mirrored(t, { '.terraform-version': '1.5.7' });
    assert.equal(failed(await box.shim('tofu', ['-version']), /this directory does not use it/).stdout, '');
    assert.deepEqual(box.mirror.requests, []);
    box.write({ '.opentofu-version': '1.6.2' });
    assert.equal((await box.shim('tofu', ['-version'])).stdout, 'OpenTofu v1.6.2\n');
  });

  test('every failure is status 1 with nothing on stdout', async (t) => {
    const box = await mirrored(t);
    const fails = async (pin, message, env) => {
      box.write({ '.terraform-version': pin });
      assert.equal(
        failed(await box.shim('terraform', ['plan', '-detailed-exitcode'], { env }), message).stdout,
        '',
      );
    };
    await fails('what', /\.terraform-version:1: "what" is not a version/);
    await fails('1.5.7', /automatic installs are off[^]*tfx install terraform 1\.5\.7/, {
      TFX_AUTO_INSTALL: 'false',
    });
    assert.deepEqual(box.mirror.requests, []);
    await fails('1.5', /1\.5\.7 is not installed, and automatic installs are off/, { TFX_AUTO_INSTALL: '0' });
    assert.deepEqual(box.mirror.downloads(), []);
    await fails('1.2.3', /1\.2\.3/);
    box.preinstall('terraform', '1.4.0', 'not executable');
    await fails('1.4.0', /Cannot run .*1\.4\.0\/terraform/);
  });

  test('when nothing fits, only the commands that the engine runs regardless go ahead', async (t) => {
    const box = await withEngine(t, undefined, {
      '.terraform-version': '',
      'main.tf': `${requires('> 9')}broken {{ "`,
    });
    await coldAndWarm(async () => {
      const { stdout, stderr } = succeeded(await box.shim('terraform', ['fmt']));
      assert.equal(stdout, 'terraform 1.5.7 fmt\n');
      assert.match(stderr, /warning: .*No Terraform release fits[^]*Using Terraform 1\.5\.7/);
      failed(await box.shim('terraform', ['plan']), /error: .*No Terraform release fits/);
      succeeded(await box.shim('terraform', ['plan', '-help']));
    });
  });

  test('a shim never calls itself, through a link or through a wrapper', async (t) => {
    const box = await withEngine(t, undefined, {
      '.terraform-version': '1.5.7',
      '../wrap/terraform': '#!/bin/sh\nexec terraform "$@"\n',
    });
    mkdirSync(join(box.home, 'link'));
    symlinkSync(join(box.shims, 'terraform'), join(box.home, 'link/terraform'));
    box.write({ '.terraform-version': 'system' });
    const PATH = `${box.env.PATH}:${box.home}/link:${box.home}/wrap`;
    failed(await box.shim('terraform', ['plan'], { env: { PATH } }), /PATH has none/);
  });

  test('a provisioner that calls terraform in another directory resolves anew', async (t) => {
    const box = await withEngine(t, '#!/bin/sh\ncd inner && exec terraform "$@"\n', {
      'inner/.opentofu-version': '1.6.2',
    });
    box.preinstall('tofu', '1.6.2');
    await coldAndWarm(async () =>
      assert.equal((await box.shim('terraform', ['apply'])).stdout, 'tofu 1.6.2 apply\n'),
    );
  });

  test('a shim whose Node or tfx has moved finds them on PATH, or says what to do', async (t) => {
    const box = await withEngine(t);
    const shim = join(box.shims, 'terraform');
    box.write({
      [shim]: box
        .read(shim)
        .replace(/(_tfx_(?:program|node|launcher))=(?!'')\S+/g, (all, name) =>
          all.includes('$') ? all : `${name}=/gone`,
        ),
    });
    mkdirSync(join(box.home, 'bin'));
    const env = { PATH: join(box.home, 'bin') };
    failed(
      await box.shim('terraform', ['plan'], { env }),
      standalone ? /cannot find tfx[^]*tfx setup/ : /cannot find Node or tfx[^]*tfx setup/,
    );
    if (!standalone) symlinkSync(process.execPath, join(box.home, 'bin/node'));
    symlinkSync(standalone || cli, join(box.home, 'bin/tfx'));
    assert.equal((await box.shim('terraform', ['plan'], { env })).stdout, 'terraform 1.5.7 plan\n');
  });

  test('names and contents stay text', async (t) => {
    const box = await withEngine(t);
    for (const name of [
      `a "b" 'c'`,
      '$(touch pwned)`touch pwned`',
      '*?[a]\\',
      'two\nlines\n',
      '-é\u0001\u007f',
      'x'.repeat(250),
    ]) {
      const policy = JSON.stringify({ policy: { terraform: { max: '1', min: '1.9', message: name } } });
      box.write({
        [`${name}/${name}.tf`]: `# ${JSON.stringify(name)}\n${requires('>= 1')}`,
        [`${name}/.tfx.json`]: policy,
      });
      const [cold, warm] = await coldAndWarm(() => box.shim('terraform', ['plan'], { cwd: name }));
      assert.deepEqual([warm, cold.stdout], [cold, 'terraform 1.5.7 plan\n']);
      await coldAndWarm(async () =>
        assert.match(succeeded(await box.shim('terraform', [`-chdir=${name}`])).stderr, /below the minimum/),
      );
      assert.ok(![box.path('pwned'), box.path(`${name}/pwned`)].some(existsSync));
    }
  });
}
