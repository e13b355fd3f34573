import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startMirror } from '../support/mirror.js';
import { needs, realProgram, systemProgram } from '../support/optional.js';
import { sandbox, succeeded, until } from '../support/sandbox.js';

const MODULE = `variable "my-name" {}
resource "terraform_data" "greeting" { input = var.my-name }
output "name" { value = terraform_data.greeting.output }
`;
const SLOW =
  'resource "terraform_data" "slow" {\n  provisioner "local-exec" { command = "touch started; exec sleep 120" }\n}\n';

for (const [tool, spec, version] of [
  ['tofu', '1.9', '1.9.1'],
  ['terraform', '1.5', '1.5.7'],
  ['terraform', 'latest', '1.15.5'],
]) {
  const program = realProgram(tool, version);

  test(`${tool} ${version}, from \`tfx use\` on`, needs(program, systemProgram('script')), async (t) => {
    const mirror = await startMirror(t, { [tool]: [{ version, program }] });
    const box = sandbox(t, { env: { ...mirror.env, 'TF_VAR_my-name': 'tfx' }, files: { 'main.tf': MODULE } });
    const terraform = (args, options) => box.shim('terraform', args, options);
    succeeded(await box.tfx(['use', tool, spec]));

    await t.test('init, plan, apply and output run through the shim', async () => {
      const probe = await terraform(['version', '-json']);
      assert.equal(JSON.parse(probe.stdout + probe.stderr).terraform_version, version);
      assert.equal(succeeded(await terraform(['init'])).stderr, '');
      assert.equal((await terraform(['plan', '-detailed-exitcode'])).status, 2);
      succeeded(await terraform(['apply'], { input: 'yes\n' }));
      succeeded(await terraform(['plan', '-detailed-exitcode']));
      const output = await terraform([`-chdir=${box.project}`, 'output', '-json'], { cwd: '..' });
      assert.deepEqual([JSON.parse(output.stdout).name.value, output.stderr], ['tfx', '']);
    });

    await t.test('the engine has the terminal', async () => {
      // Only on a terminal does the console prompt.
      const { stdout } = await box.run('script', ['-qec', 'stty cols 80; terraform console', '/dev/null'], {
        input: '6 * 7\nexit\n',
      });
      assert.match(stdout, /> [^]*42/);
    });

    for (const [signal, sign] of [
      ['SIGINT', -1],
      ['SIGINT', 1],
      ['SIGTERM', 1],
    ]) {
      await t.test(
        `an apply ended by ${signal} to the ${sign < 0 ? 'group' : 'process'} releases its lock`,
        async () => {
          const cwd = `${signal}${sign}`;
          box.write({ [`${cwd}/main.tf`]: SLOW });
          const lock = box.path(`${cwd}/.terraform.tfstate.lock.info`);
          const { child, done } = box.start(join(box.shims, 'terraform'), ['apply', '-auto-approve'], {
            cwd,
            detached: true,
          });
          await until(() => existsSync(box.path(`${cwd}/started`)), 'the provisioner');
          assert.ok(existsSync(lock));
          process.kill(sign * child.pid, signal);
          const { status, stdout, stderr } = await done;
          assert.match(stdout, /Gracefully shutting down/);
          assert.doesNotMatch(stdout + stderr, /Two interrupts/);
          assert.deepEqual([status, existsSync(lock)], [1, false]);
        },
      );
    }
  });
}
