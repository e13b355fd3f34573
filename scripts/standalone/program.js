// Turns the source into one program: esbuild bundles it, and Bun joins the bundle to a target's runtime.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { pinnedPackage, signingEnvironment } from './fetch.js';

/** Bun's name for each target. */
export const TARGETS = {
  linux_amd64: 'linux-x64',
  linux_arm64: 'linux-aarch64',
  linux_amd64_musl: 'linux-x64-musl',
  linux_arm64_musl: 'linux-aarch64-musl',
  darwin_amd64: 'darwin-x64',
  darwin_arm64: 'darwin-aarch64',
  windows_amd64: 'windows-x64',
};

function hostTarget() {
  const target = `${process.platform.replace('win32', 'windows')}_${process.arch.replace('x64', 'amd64')}`;
  const isMusl = process.platform === 'linux' && !process.report.getReport().header.glibcVersionRuntime;
  return isMusl ? `${target}_musl` : target;
}

export const HOST = hostTarget();

/** Each is bundled on its own, by the name that imports it, so that a run sets up only those that it needs. */
const PARTS = {
  './main.js': './src/main.ts',
  './shim/launcher.js': './src/shim/launcher.ts',
  ...Object.fromEntries(['openpgp', 'tar', 'undici', 'yaml'].map((library) => [library, library])),
};

const COMPILE_OPTIONS = [
  '--compile',
  '--bytecode',
  // Most runs end before machine code would pay for compiling it.
  '--compile-jit-policy=8',
  // Otherwise the program obeys these files in the working directory, and a cloned repository could run code.
  ...['dotenv', 'bunfig', 'tsconfig', 'package-json'].map((file) => `--no-compile-autoload-${file}`),
  // Left to itself, Bun would fetch from npm a package that a library asks for and does not find.
  '--compile-exec-argv=--use-system-ca --no-install',
];

export const isWindows = (target) => target.startsWith('windows');
const executable = (name, target) => (isWindows(target) ? `${name}.exe` : name);
const runtimeOf = (target) =>
  join(pinnedPackage(`@oven/bun-${TARGETS[target]}`), 'bin', executable('bun', target));

/** What src/base/own-files.ts reads. */
function embeddedFiles() {
  const keys = readdirSync('keys').map((name) => `keys/${name}`);
  const paths = ['package.json', 'bin/shim.bash', 'bin/shim.sh', ...keys.sort()];
  return Object.fromEntries(paths.map((path) => [path, readFileSync(path, 'utf8')]));
}

const partName = (name) => basename(name, '.js');

const partsStayApart = {
  name: 'parts',
  setup(esbuild) {
    esbuild.onResolve({ filter: /./ }, ({ path, kind }) =>
      kind !== 'entry-point' && Object.hasOwn(PARTS, path)
        ? { path: `./${partName(path)}.cjs`, external: true }
        : undefined,
    );
  },
};

/** Bun's own bundler would put a stub in undici's place. */
export async function bundle(directory) {
  await build({
    entryPoints: [
      { in: 'src/standalone.ts', out: 'standalone' },
      ...Object.entries(PARTS).map(([name, source]) => ({ in: source, out: partName(name) })),
    ],
    outdir: directory,
    outExtension: { '.js': '.cjs' },
    plugins: [partsStayApart],
    supported: { 'dynamic-import': false },
    bundle: true,
    platform: 'node',
    format: 'cjs',
    mainFields: ['module', 'main'],
    // The bundle names its sources, and must be the same wherever node_modules really is.
    preserveSymlinks: true,
    // There are no files, so a module's own place is the program's.
    define: {
      EMBEDDED_FILES: JSON.stringify(embeddedFiles()),
      __filename: 'process.execPath',
      'import.meta.filename': 'process.execPath',
      'import.meta.url': 'process.execPath',
    },
    logLevel: 'warning',
  });
}

/** Makes a target's program from the bundle in `directory`, and returns its name there. */
export function compile(directory, target) {
  const name = executable('tfx', target);
  const runtime = [`--target=bun-${TARGETS[target]}`, `--compile-executable-path=${runtimeOf(target)}`];
  execFileSync(
    runtimeOf(HOST),
    ['build', ...COMPILE_OPTIONS, ...runtime, `--outfile=${name}`, 'standalone.cjs'],
    {
      cwd: directory,
      env: { ...process.env, DO_NOT_TRACK: '1' },
    },
  );
  if (readFileSync(join(directory, name)).includes(basename(directory))) {
    throw new Error(`${name} holds the name of its build directory, so no other build would match it.`);
  }
  // Bun signs the arm64 program again, but leaves this one with a signature that does not match.
  if (target === 'darwin_amd64') {
    execFileSync('codesign', ['--force', '--sign', '-', name], { cwd: directory, env: signingEnvironment() });
  }
  return name;
}
