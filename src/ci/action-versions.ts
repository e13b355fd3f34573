import { resolve } from 'node:path';
import Range from 'semver/classes/range.js';
import validRange from 'semver/ranges/valid.js';
import { TfxError, warning } from '../errors.js';
import { findRoots } from '../project/roots.js';
import { engineOf } from '../resolve/needs.js';
import type { Context } from '../base/context.js';
import { readProjectFile, withoutQuoting } from '../base/project-files.js';
import { decodeText } from '../base/text.js';
import { COMPANIONS, ENGINES, requireEngine, tofu } from '../tools/index.js';
import type { Engine, Tool } from '../tools/index.js';
import { ANY_STABLE, parseSpec } from '../version/spec.js';
import type { Spec } from '../version/spec.js';
import { parseVersion } from '../version/version.js';
import type { Wanted } from './job.js';

/** An input of action.yml, which passes each one in a variable. Empty when it was not given. */
export function actionInput({ env }: Context, name: string): string {
  return env[`INPUT_${name.toUpperCase().replaceAll('-', '_')}`]?.trim() ?? '';
}

export function invalidInput(message: string, hint: string): TfxError {
  return new TfxError('invalid-input', message, { hint });
}

/** A range as the official actions read it, which is npm's way. They misread Terraform's commas. */
function npmSpec(text: string): Spec | undefined {
  if (text.includes(',') || parseVersion(text.replace(/^=\s*/, '')) || !validRange(text)) return undefined;
  const range = new Range(text);
  return { ...ANY_STABLE, text, filter: (versions) => versions.filter((version) => range.test(version)) };
}

/** `~> 1.8` ends before 1.9 for the official actions, and switching from them must not raise a version. */
const officialSpec = (text: string): Spec => npmSpec(text) ?? parseSpec(text);

function ownSpec(text: string): Spec {
  try {
    return parseSpec(text);
  } catch (error) {
    const spec = npmSpec(text);
    if (spec) return spec;
    throw error;
  }
}

/** As in setup-opentofu, a missing or empty file only warns. */
function specInFile(context: Context, workspace: string): Spec | undefined {
  const name = actionInput(context, 'tofu_version_file');
  if (!name) return undefined;
  const path = resolve(workspace, name);
  const file = readProjectFile(context.recorder, path);
  const lines = file ? decodeText(file.bytes).text.split(/[\r\n]/) : [];
  const text = lines.map((line) => line.replace(/#.*/, '').trim()).find(Boolean);
  if (file && text) return withoutQuoting(file, () => officialSpec(text));
  context.report.warn(warning('no-version-file', 'tofu_version_file is missing or empty.', { file: path }));
  return undefined;
}

async function projectEngine(context: Context, recursive: boolean): Promise<Engine> {
  const directories = recursive ? await findRoots(context, context.cwd) : [context.cwd];
  const [only, another] = new Set(directories.map((directory) => engineOf(context, directory)));
  if (!another) return only!;
  throw invalidInput(
    'The roots use both engines, so version could mean either.',
    'Leave it out, so that each root chooses its own.',
  );
}

/** The tools that the action's inputs name. The first engine among them is the one behind `terraform`. */
export async function wantedByInputs(
  context: Context,
  workspace: string,
  recursive: boolean,
): Promise<Wanted[]> {
  const input = (name: string): string => actionInput(context, name);
  const wanted = new Map<Tool, Spec | undefined>();
  if (input('engine')) wanted.set(requireEngine(input('engine')), undefined);

  for (const engine of ENGINES) {
    const text = input(`${engine.name}_version`);
    const spec = (engine === tofu && specInFile(context, workspace)) || (text && officialSpec(text));
    if (spec) wanted.set(engine, spec);
  }
  // setup-opentofu needs no version, and only a step that came from it has these inputs.
  if (wanted.size === 0 && (input('tofu_version_file') || input('tofu_wrapper'))) wanted.set(tofu, undefined);
  const implied = wanted.size === 0;
  if (input('version')) {
    const [engine = await projectEngine(context, recursive)] = wanted.keys();
    if (wanted.get(engine)) {
      throw invalidInput(
        `Both version and ${engine.name}_version name a version of ${engine.title}.`,
        'Remove one.',
      );
    }
    wanted.set(engine, ownSpec(input('version')));
  }
  for (const tool of COMPANIONS) {
    const text = input(`${tool.name}_version`);
    if (text) wanted.set(tool, ownSpec(text));
  }
  // A job that ran both official actions expects `terraform` to stay Terraform.
  return [...wanted].map(([tool, spec]) => ({
    tool,
    spec,
    implied,
    yields: tool === tofu && !input('engine'),
  }));
}
