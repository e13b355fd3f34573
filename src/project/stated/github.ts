// GitHub's workflows and composite actions.
import { findTool, TOOLS } from '../../tools/index.js';
import { dereference, toolOfVariable, versionIn, versionInImage } from './statement.js';
import type { Statement, Text, Variables } from './statement.js';
import { at, entriesOf, itemsOf, textAt } from './tree.js';
import type { Tree } from './tree.js';

/** `setup-terraform`, `terragrunt-action`, `github-action-setup-atmos` and their like, whoever owns them. */
const INSTALLER = /\/(?:(?:github-action-)?setup-(\w+)|action-(\w+)|(\w+)-action)$/;

/** Such as `terraform-tools-setup`. Without inputs, it can only take its versions from the environment. */
const TOOLBOX = /\/(?:setup-(?:terraform|tofu)-tools|(?:terraform|tofu)-tools-setup)$/;

/** A command, and its `-chdir`. To ask its version is not to run it anywhere. */
const CALL = /(?<![\w./-])(\w+) (?!-*v(?:ersion)?\b)(?:-chdir=["']?([^\s"']+))?/g;

/** A job that runs in more is taken to run everywhere. */
const MAX_DIRECTORIES = 100;

/** The `env` of each of these, of which the first wins. */
function environmentOf(...scopes: Tree[]): Variables {
  return (name) => {
    const scope = scopes.map((each) => at(each, 'env')).find((env) => env instanceof Map && env.has(name));
    return textAt(scope, name);
  };
}

function toolboxVersions(variables: Variables): Statement[] {
  return TOOLS.flatMap((tool) => versionIn(variables(`${tool.name.toUpperCase()}_VERSION`), tool, variables));
}

function stepVersions(step: Tree, variables: Variables): Statement[] {
  const uses = textAt(step, 'uses');
  if (uses?.text.startsWith('docker://')) return versionInImage(uses, variables);
  const action = uses?.text.split('@')[0]!.toLowerCase() ?? '';
  const installed = findTool(INSTALLER.exec(action)?.slice(1).join('') ?? '');
  if (!installed && !action.endsWith('/tfx'))
    return TOOLBOX.test(action) && !at(step, 'with') ? toolboxVersions(variables) : [];

  const digested = textAt(step, 'with', 'checksums') !== undefined;
  return entriesOf(at(step, 'with'))
    .flatMap(([input, value]) =>
      versionIn(textAt(value), input === 'version' ? installed : toolOfVariable(input), variables),
    )
    .map((statement) => ({ ...statement, digested }));
}

function pathIn(directory: Text | undefined, variables: Variables): string | undefined {
  return dereference(directory, variables)?.text.replace(/^\$\{\{ *github\.workspace *\}\}/, '.');
}

/** Where a step runs one of the tools: nothing if it runs none, and undefined if that is not written. */
function directoriesOf(step: Tree, variables: Variables, byDefault?: Text): (string | undefined)[] {
  const input = textAt(step, 'with', 'tg_dir') ?? textAt(step, 'with', 'working-directory');
  if (input && stepVersions(step, variables).length > 0) return [pathIn(input, variables)];

  const base = pathIn(textAt(step, 'working-directory') ?? byDefault, variables);
  const calls = textAt(step, 'run')?.text.matchAll(CALL) ?? [];
  return [...calls]
    .filter(([, command]) => findTool(command!)?.name === command)
    .map(([, , chdir]) => (chdir ? `${base ?? '.'}/${chdir}` : base));
}

const isLiteral = (path?: string): path is string => path !== undefined && !path.includes('$');

function jobVersions(job: Tree, workflow: Tree): Statement[] {
  const steps = itemsOf(at(job, 'steps'));
  const [byDefault] = [job, workflow].flatMap(
    (each) => textAt(each, 'defaults', 'run', 'working-directory') ?? [],
  );
  const variablesOf = (step?: Tree): Variables => environmentOf(step, job, workflow);
  const statements = [
    ...versionInImage(textAt(job, 'container') ?? textAt(job, 'container', 'image'), variablesOf()),
    ...steps.flatMap((step) => stepVersions(step, variablesOf(step))),
  ];
  if (statements.length === 0) return [];

  const used = steps.flatMap((step) => directoriesOf(step, variablesOf(step), byDefault));
  const named = used.length > 0 ? used : [pathIn(byDefault, variablesOf())];
  const distinct = [...new Set(named)];
  const directories = distinct.length <= MAX_DIRECTORIES && distinct.every(isLiteral) ? distinct : undefined;
  return statements.map((statement) => ({ ...statement, directories }));
}

export function workflowVersions(workflow: Tree): Statement[] {
  return itemsOf(at(workflow, 'jobs')).flatMap((job) => jobVersions(job, workflow));
}

export function actionVersions(action: Tree): Statement[] {
  return jobVersions(at(action, 'runs'), undefined);
}
