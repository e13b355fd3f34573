// Runs the engine that a directory asks for, if its policy allows: node embed.js <directory> [arguments...]
import { spawnSync } from 'node:child_process';
import { checkPolicy, ensureInstalled, TfxError } from 'tfx-version-manager';

const [cwd = '.', ...args] = process.argv.slice(2);

async function run() {
  const { ok, findings } = await checkPolicy({ cwd });
  for (const { message } of findings) console.error(message);
  if (!ok) return 1;

  const { tool, version, path } = await ensureInstalled({ cwd, onNotice: console.error });
  console.error(`Running ${tool} ${version}`);
  return spawnSync(path, args.length > 0 ? args : ['version'], { cwd, stdio: 'inherit' }).status ?? 1;
}

try {
  process.exitCode = await run();
} catch (error) {
  if (!(error instanceof TfxError)) throw error;
  console.error(`${error.code}: ${error.message}`);
  process.exitCode = 1;
}
