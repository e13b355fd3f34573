// Tries both builds of tfx on Windows, or elsewhere under Wine 10 or later. It is not part of .ci/run.
// Run `npm run build` and `npm run standalone -- windows_amd64` first. Under Wine it also needs `unzip`, and
// `micromamba` unless TFX_WINDOWS_NODE names a node.exe.
import { test } from 'node:test';
import { windowsMachine } from './windows/machine.js';
import { tryNpmPackage } from './windows/npm-package.js';
import { tryStandalone } from './windows/standalone.js';

await test('the standalone program', async (t) => tryStandalone(t, await windowsMachine(t)));
await test('the npm package', async (t) => tryNpmPackage(t, await windowsMachine(t)));
