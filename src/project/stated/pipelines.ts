// GitLab's, Azure's, CircleCI's and Bitbucket's pipelines, and Compose files: all name images in the same ways.
import { findTool } from '../../tools/index.js';
import { toolOfVariable, versionIn, versionInImage } from './statement.js';
import type { Statement, Text, Variables } from './statement.js';
import { at, entriesOf, itemsOf, textAt } from './tree.js';
import type { Tree } from './tree.js';

/** A map, or Azure's list of names and values. GitLab may put a value under `value`. */
function declaredIn(node: Tree): [string, Text | undefined][] {
  const declared = at(node, 'variables');
  const entries = Array.isArray(declared)
    ? declared.map((item): [string, Tree] => [textAt(item, 'name')?.text ?? '', item])
    : entriesOf(declared);
  return entries.map(([name, value]) => [name, textAt(value) ?? textAt(value, 'value')]);
}

/** A matrix gives a variable several values, so it has none that could be stated. */
function variablesOf(node: Tree, outer: Variables): Variables {
  const own = new Map(declaredIn(node));
  const matrix = itemsOf(at(node, 'parallel', 'matrix') ?? at(node, 'strategy', 'matrix'));
  for (const [name] of matrix.flatMap(entriesOf)) own.set(name, undefined);
  return own.size === 0 ? outer : (name) => (own.has(name) ? own.get(name) : outer(name));
}

/** Azure's `TerraformInstaller@1` and its like, which may have their publisher's name in front. */
function installerVersions(step: Tree, variables: Variables): Statement[] {
  const task = textAt(step, 'task')?.text.split('.').at(-1) ?? '';
  const installed = findTool(/^([a-z]+)installer@/i.exec(task)?.[1] ?? '');
  return entriesOf(installed && at(step, 'inputs')).flatMap(([input, value]) =>
    input === 'version' || toolOfVariable(input) ? versionIn(textAt(value), installed, variables) : [],
  );
}

export function pipelineVersions(node: Tree, outer: Variables = () => undefined): Statement[] {
  const variables = variablesOf(node, outer);
  const images = [textAt(node, 'image') ?? textAt(node, 'image', 'name'), textAt(node, 'container')];
  const matrix = at(node, 'matrix');
  return [
    ...images.flatMap((image) => versionInImage(image, variables)),
    ...installerVersions(node, variables),
    ...itemsOf(node).flatMap((child) => (child === matrix ? [] : pipelineVersions(child, variables))),
  ];
}
