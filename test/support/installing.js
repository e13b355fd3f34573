// What the tests of downloads and of the store share.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createContext } from '../../dist/base/context.js';
import { startMirror } from './mirror.js';
import { needs, systemProgram } from './optional.js';
import { failed, sandbox, standIn, succeeded } from './sandbox.js';

/** A stand-in too large to arrive in one piece. */
export const bulkyStandIn = (tool, version, bytes = 1 << 20) =>
  `${standIn(tool, version)}exit\n#${randomBytes(bytes).toString('base64')}\n`;

/** Every file in the store, hidden ones too. */
export function storeFiles(box) {
  const versions = join(box.tfxHome, 'versions');
  const entries = existsSync(versions) ? readdirSync(versions, { recursive: true }) : [];
  return entries.filter((name) => name.includes('/')).sort();
}

/** A mirror and a sandbox that uses it. `install` and `refused` work on the first of `releases`. */
export async function installing(t, releases = { terraform: ['1.5.7'] }, mirrorOptions) {
  const mirror = await startMirror(t, releases, mirrorOptions);
  const box = sandbox(t, { env: mirror.env });
  const [tool, [first]] = Object.entries(releases)[0];
  const version = first.version ?? first;
  const directory = join(box.tfxHome, 'versions', tool, version);
  const tryInstall = (env) => box.tfx(['install', tool, version], { env });
  return {
    ...{ mirror, box, directory, tryInstall },
    release: mirror.release(tool, version),
    receipt: () => JSON.parse(readFileSync(join(directory, 'receipt.json'), 'utf8')),
    async install(env) {
      const result = succeeded(await tryInstall(env));
      assert.equal((await box.run(join(directory, tool))).stdout, `${tool} ${version}\n`);
      return result;
    },
    /** The install fails with `message`, and leaves nothing behind. */
    async refused(message, env) {
      const result = failed(await tryInstall(env), message);
      assert.deepEqual(storeFiles(box), []);
      return result;
    },
  };
}

/** A context for calling the library directly. What it reports is collected in `messages`. */
export function contextIn(box, env = {}, messages = []) {
  const report = { notice: (text) => messages.push(text), warn: ({ message }) => messages.push(message) };
  return createContext({ env: { ...box.env, ...env }, cwd: box.project, report });
}

/** The tool as if its vendor were somewhere else, such as on loopback. */
export const withVendor = (tool, facts) => ({ ...tool, releases: { ...tool.releases, ...facts } });

// Root ignores permissions until it gives up these capabilities.
const asOwner =
  process.getuid() === 0 ? [systemProgram('setpriv'), '--bounding-set=-dac_override,-dac_read_search'] : [];
export const needsPermissions = needs(...asOwner.slice(0, 1));
export const runAsOwner = (box, ...command) =>
  box.run([...asOwner, ...command][0], [...asOwner, ...command].slice(1));
