import { closeSync, openSync, readSync } from 'node:fs';
import type { Stats } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, sep } from 'node:path';
import type { Context } from '../base/context.js';
import { isEngine, programName, terraform } from '../tools/index.js';
import type { Tool } from '../tools/index.js';
import { identifyProgram } from './identify.js';
import type { Candidate } from './resolution.js';

// Another manager's shim reports one version here and another there, and may call ours in turn.
const DISPATCHERS = /^(mise|rtx|asdf|aqua|aqua-proxy|tenv|hermit|proto-shim)(\.exe)?$/;
const MANAGER_SCRIPT = /tfx shim|\b(tfenv|tofuenv|tgenv|asdf|mise exec|hermit)\b/i;

function startOf(path: string): string {
  const buffer = Buffer.alloc(4096);
  try {
    const descriptor = openSync(path, 'r');
    try {
      return buffer.toString('latin1', 0, readSync(descriptor, buffer));
    } finally {
      closeSync(descriptor);
    }
  } catch {
    // A program may be executable without being readable.
    return '';
  }
}

function isManagerShim({ view }: Context, target: string, script: string): boolean {
  // tenv's proxies are compiled programs, known only by the company they keep.
  const tenv = join(dirname(target), process.platform === 'win32' ? 'tenv.exe' : 'tenv');
  return DISPATCHERS.test(basename(target)) || MANAGER_SCRIPT.test(script) || view.kind(tenv) === 'file';
}

/** A wrapper's version changes with the program that it names. */
function programsNamedIn({ view, paths }: Context, script: string): Stats[] {
  const body = script
    .replace(/^#.*/gm, '')
    .replace(/["']/g, '')
    .replace(/~(?=\/)|\$HOME\b|\$\{HOME\}/g, () => paths.userHome);
  const named = new Set(body.match(/(?<![^\s=])\/[^\s;|&<>()]+/g));
  return [...named].flatMap(
    (path) => (view.isExecutable(path) && view.realpath(path) && view.program(path)) || [],
  );
}

/** The absolute entries of PATH. A relative one would let a cloned repository choose the program. */
export function pathFolders({ view }: Context): string[] {
  return [...new Set((view.variable('PATH') ?? '').split(delimiter).filter((folder) => isAbsolute(folder)))];
}

async function search(context: Context, tool: Tool): Promise<Candidate[]> {
  const { view, paths } = context;
  // Some systems install OpenTofu under Terraform's name too.
  const names = new Set([tool, ...(isEngine(tool) ? [terraform] : [])].map(programName));
  const found: Candidate[] = [];
  for (const folder of pathFolders(context).filter((each) => basename(each) !== 'shims')) {
    for (const path of [...names].map((name) => join(folder, name))) {
      const stats = view.program(path);
      const target = stats && view.realpath(path);
      if (!target || target.startsWith(paths.versions + sep)) continue;
      const start = startOf(target);
      const script = start.startsWith('#!') ? start : '';
      if (isManagerShim(context, target, script)) continue;
      const identity = await identifyProgram(context, path, [stats, ...programsNamedIn(context, script)]);
      if (identity?.tool === tool.name) {
        found.push({ version: identity.version, path, installed: true, external: true });
      }
    }
  }
  return found;
}

/** The tool's own programs on PATH, in PATH's order. */
export function programsOnPath(context: Context, tool: Tool): Promise<Candidate[]> {
  return context.view.once(`on path ${tool.name}`, () => search(context, tool));
}
