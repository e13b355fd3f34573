import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { startMirror } from '../support/mirror.js';
import { needs } from '../support/optional.js';
import { requires } from '../support/projects.js';
import { sandbox, succeeded } from '../support/sandbox.js';
import { inTerminal, prepareShell, SHELLS, tmux } from '../support/terminal.js';

const RELEASES = { terraform: ['1.5.7', '1.9.8'], tofu: ['1.6.2', '1.7.3', '1.8.0-rc1'] };
const ODD_DIRECTORY = `it's $HOME "é" \\ \`x\` [a] ‘b’ !`;
const COLOUR = /\[(3[1-6]|2)m/;

async function prepared(t, shell, files) {
  const mirror = await startMirror(t, RELEASES);
  const box = sandbox(t, { env: mirror.env, files });
  prepareShell(box, shell);
  return { box, mirror };
}

/** The line that a command's help gives for this shell. */
const LOAD_COMPLETIONS = {
  bash: 'eval "$(tfx completion bash)"',
  zsh: 'eval "$(tfx completion zsh)"',
  fish: 'tfx completion fish | source',
  powershell: 'tfx completion powershell | Out-String | Invoke-Expression',
};

for (const [shell, { command, profile, text }] of Object.entries(SHELLS)) {
  const options = needs(tmux, command[0]);

  test(`${shell}: Tab completes commands, flags, tools, versions and paths`, options, async (t) => {
    const { box } = await prepared(t, shell, { 'network/main.tf': '', 'saved.json': '' });
    succeeded(await box.tfx(['list-remote', 'tofu']));
    box.preinstall('terraform', '1.4.6');
    await inTerminal(box, shell, async (terminal) => {
      await terminal.run(LOAD_COMPLETIONS[shell]);
      for (const [typed, completed] of [
        ['tfx doc', /tfx doctor$/],
        ['tfx use --gl', /use --global$/],
        ['tfx use to', /use tofu$/],
        ['tfx use tofu 1.7', /use tofu 1\.7\.3$/],
        ['tfx tf uninstall ', /uninstall 1\.4\.6$/],
        ['tfx exec tofu@1.6', /exec tofu\\?@1\.6\.2$/],
        ['tfx which -C netw', /-C (\.\/)?network\/?$/],
        ['tfx plan-summary sav', /summary (\.\/)?saved\.json$/],
      ]) {
        await terminal.clear();
        terminal.type(typed);
        terminal.press('Tab');
        await terminal.sees(completed);
      }
    });
  });

  test(`${shell}: env and the profile put an oddly named directory on PATH`, options, async (t) => {
    const { box } = await prepared(t, shell, { '.opentofu-version': '1.6.2' });
    // PowerShell takes a backslash for a slash.
    box.env.TFX_HOME = join(
      box.root,
      shell === 'powershell' ? ODD_DIRECTORY.replace('\\', '') : ODD_DIRECTORY,
    );
    await inTerminal(box, shell, async (terminal) => {
      const [, activation] = /in this shell, run: (.*)/.exec(
        await terminal.run('tfx setup --modify-profile'),
      );
      await terminal.run(activation);
      assert.match(await terminal.run('terraform plan'), /^tofu 1\.6\.2 plan$/m);
    });
    const inNewShell = async (terminal) => {
      assert.match(await terminal.run('terraform plan'), /^tofu 1\.6\.2 plan$/m);
      assert.match(await terminal.run('tfx doctor'), /No problems found/);
      assert.match(await terminal.run('tfx setup --modify-profile'), /already/);
      await terminal.run('tfx setup --undo');
    };
    await inTerminal(box, shell, inNewShell, { TFX_HOME: undefined });
    assert.equal(readFileSync(join(box.home, profile), 'utf8'), text);
  });

  test(
    `${shell}: the picker starts on the stated version, or else the newest that fits`,
    options,
    async (t) => {
      const { box } = await prepared(t, shell);
      await inTerminal(box, shell, async (terminal) => {
        const states = { '.git/HEAD': '', Dockerfile: 'FROM hashicorp/terraform:1.5.7\n' };
        for (const files of [{ 'main.tf': requires('~> 1.5.0') }, { 'main.tf': '', ...states }]) {
          box.write(files);
          await terminal.start('tfx use');
          await terminal.sees(/❯ terraform 1\.5\.7/);
          terminal.press('Escape');
          await terminal.sees(/nothing was changed[^]*READY>$/);
        }
      });
    },
  );

  test(`${shell}: the picker searches, cancels and pins`, options, async (t) => {
    const { box } = await prepared(t, shell);
    await inTerminal(box, shell, async (terminal) => {
      await terminal.start('tfx use');
      assert.doesNotMatch(await terminal.sees(/terraform 1\.9\.8[^]*tofu 1\.6\.2/), /rc1/);
      terminal.type('rc');
      await terminal.sees(/tofu 1\.8\.0-rc1/);
      terminal.press('Escape');
      await terminal.sees(/nothing was changed[^]*READY>$/);
      assert.ok(!existsSync(box.path('.terraform-version')));

      await terminal.start('tfx use');
      await terminal.sees(/tofu 1\.6\.2/);
      terminal.type('tofu 1.6');
      await terminal.sees(/search: tofu 1\.6\n. tofu 1\.6\.2\n(?!.*1\.\d)/);
      terminal.press('Enter');
      await terminal.sees(/is pinned[^]*READY>$/);
      assert.match(await terminal.run('tfx'), /OpenTofu 1\.6\.2[^]*\.opentofu-version/);
      assert.match(await terminal.run('tfx instal'), /Did you mean install/);
    });
  });
}

test('colour is for terminals without NO_COLOR', needs(tmux), async (t) => {
  const { box } = await prepared(t, 'bash');
  await inTerminal(box, 'bash', async (terminal) => {
    for (const line of ['tfx', 'tfx doctor', 'tfx use tofo', 'tfx use']) {
      for (const prefix of ['', 'NO_COLOR=1 ']) {
        await terminal.start(prefix + line);
        await terminal.sees(/\nREADY>$|1\.6\.2\n[^]*select/);
        assert.equal(COLOUR.test(terminal.screen('-e')), !prefix, terminal.screen('-e'));
        terminal.press('C-c');
        await terminal.sees(/\nREADY>$/);
      }
    }
  });
});

test('a download shows a bar, which leaves nothing behind', needs(tmux), async (t) => {
  const { box, mirror } = await prepared(t, 'bash');
  let finish;
  mirror.intercept = (request, response, serve) => {
    if (!request.url.endsWith('.zip')) return serve();
    const bytes = readFileSync(mirror.path(request.url));
    response.writeHead(200, { 'content-length': bytes.length }).write(bytes.subarray(0, 100));
    finish = () => response.end(bytes.subarray(100));
  };
  await inTerminal(box, 'bash', async (terminal) => {
    await terminal.start('tfx install tofu 1.6.2');
    await terminal.sees(/\[[=-]+\] .* MiB/);
    finish();
    assert.doesNotMatch(await terminal.sees(/\nREADY>$/), /\[[=-]+\]/);
  });
});
