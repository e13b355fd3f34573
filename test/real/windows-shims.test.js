// The text of the PowerShell and Git Bash shims, run by this system's pwsh and sh. scripts/try-windows.js runs cmd's.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { windowsScripts } from '../../dist/shim/setup/windows-scripts.js';
import { needs } from '../support/optional.js';
import { checkout, failed, sandbox, writeFiles } from '../support/sandbox.js';
import { pwsh, PWSH_ENV } from '../support/terminal.js';

const ENGINE = `#!/bin/sh
case "$1" in
  input) cat ;;
  variables) env | grep 'NODE_OPTIONS\\|^_TFX' ;;
  *) for word; do printf '<%s>' "$word"; done; echo ;;
esac
exit 2
`;
const BAD_OPTIONS = { NODE_OPTIONS: '--require ./missing.js' };

function withShims(t, settings = {}) {
  const box = sandbox(t, { env: PWSH_ENV, files: { '.terraform-version': '1.5.7', 'a.b/main.tf': '' } });
  box.preinstall('terraform', '1.5.7', ENGINE);
  const launcher = join(checkout, 'bin/launch.js');
  const shims = join(box.root, "José's $shims");
  writeFiles(
    shims,
    windowsScripts('terraform', { node: process.execPath, launcher, home: box.tfxHome, ...settings }),
  );
  Object.assign(box.env, { TFX_HOME: undefined, PATH: `${shims}:/usr/bin:/bin` });
  box.powershell = (lines, options) => {
    box.write({
      'call.ps1': ['Set-Alias terraform (Get-Command terraform.ps1).Source', ...lines].join('\n'),
    });
    return box.run(pwsh, ['-NoProfile', '-File', 'call.ps1'], options);
  };
  return { box, shims };
}

test('PowerShell: arguments arrive as they were typed', needs(pwsh), async (t) => {
  const { box } = withShims(t);
  const calls = {
    terraform: '',
    'terraform plan': '<plan>',
    'terraform -chdir=a.b plan -var-file=x.tfvars': '<-chdir=a.b><plan><-var-file=x.tfvars>',
    'terraform run -- plan -target=a.b[0] -- x': '<run><--><plan><-target=a.b[0]><--><x>',
    'terraform -out=C:\\a\\b.plan -out:c -x .y -z: 1': '<-out=C:\\a\\b.plan><-out:c><-x><.y><-z:><1>',
    [`terraform '' 'a "b"' -var="n=$name" 1.10 007 1kb a,b`]: '<><a "b"><-var=n=x y><1.10><007><1kb><a,b>',
    'terraform -a=b.c @list -d=e.f $list': '<-a=b.c><p><q r><-d=e.f><p><q r>',
    'terraform @list @list': '<p><q r><p><q r>',
    "terraform '-a=b.c' (++$count) $null; terraform (++$count)": '<-a=b.c><1>\n<2>',
    '$out = & terraform -a=b.c 2>&1 | Out-String; $out.Trim()': '<-a=b.c>',
    'function wrap { terraform @args }; wrap plan "-a=b.c"': '<plan><-a=b.c>',
    'terraform plan `\n  -a=b.c': '<plan><-a=b.c>',
    'terraform --env-file=missing --version': '<--env-file=missing><--version>',
  };
  const start = "Set-StrictMode -Version Latest; $name = 'x y'; $list = 'p', 'q r'; $count = 0";
  const { stdout, stderr } = await box.powershell([start, ...Object.keys(calls)]);
  assert.deepEqual([stdout, stderr], [`${Object.values(calls).join('\n')}\n`, '']);
});

test('PowerShell: input, status and variables are kept', needs(pwsh), async (t) => {
  const { box, shims } = withShims(t);
  const lines = ["'yes' | terraform input", '$LASTEXITCODE', 'terraform variables', '$env:NODE_OPTIONS'];
  const { stdout } = await box.powershell(lines, { env: BAD_OPTIONS });
  assert.equal(stdout, `yes\n2\nNODE_OPTIONS=${BAD_OPTIONS.NODE_OPTIONS}\n${BAD_OPTIONS.NODE_OPTIONS}\n`);
  const direct = await box.run(pwsh, ['-NoProfile', '-File', join(shims, 'terraform.ps1'), 'plan', '-a=b.c']);
  assert.deepEqual([direct.stdout, direct.status], ['<plan><-a=b.c>\n', 2]);
});

test('Git Bash: arguments, input, status and variables are kept', async (t) => {
  const { box } = withShims(t);
  const run = (args, options) => box.run('terraform', args, options);
  const { stdout, status } = await run(['-chdir=a.b', '', 'a "b" $c', '--', '*']);
  assert.deepEqual([stdout, status], ['<-chdir=a.b><><a "b" $c><--><*>\n', 2]);
  assert.equal((await run(['input'], { input: 'yes' })).stdout, 'yes');
  assert.equal((await run(['variables'])).stdout, '');
  assert.equal(
    (await run(['variables'], { env: BAD_OPTIONS })).stdout,
    `NODE_OPTIONS=${BAD_OPTIONS.NODE_OPTIONS}\n`,
  );
});

test('a shim that has lost tfx says so', async (t) => {
  const { box } = withShims(t, { launcher: '/gone/launch.js' });
  failed(await box.run('terraform', ['plan']), /cannot find tfx/);
});
