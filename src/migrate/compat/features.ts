// The language features that one engine has and the other lacks, or gained in another release.
import type { Attribute, Block, Body, Mention } from '../../hcl/syntax.js';
import type { EngineName } from '../../tools/index.js';

/** One file, and what must be known of the rest of its module. */
export interface Searched {
  body: Body;
  mentions: Mention[];
  /** References to the variables that are marked `const`, such as `var.version`. */
  constants: ReadonlySet<string>;
}

export interface Feature extends Partial<Record<EngineName, string>> {
  /** Fits "OpenTofu lacks ...". Under each engine's name is its first release with the feature. */
  title: string;
  find?: (file: Searched) => { start: number }[];
  /** The feature is a kind of file. */
  suffixes?: string[];
}

type Search<T> = (file: Pick<Searched, 'body'>) => T[];

const LABEL_COUNTS: Record<string, number> = {
  ...{ resource: 2, data: 2, ephemeral: 2, action: 2 },
  ...{ module: 1, variable: 1, output: 1, provider: 1, backend: 1, provisioner: 1 },
};

/** `path` is such as `resource|data lifecycle`: blocks of the second type inside those of the first. */
export function blocks(path: string): Search<Block> {
  return ({ body }) =>
    path
      .split(' ')
      .reduce<Block[]>(
        (outer, types) =>
          outer.flatMap((block) =>
            types.split('|').flatMap((type) => block.body.blocks(type, LABEL_COUNTS[type])),
          ),
        [{ body, labels: [], start: 0, end: 0 }],
      );
}

function settings(path: string, name: RegExp): Search<Attribute> {
  return (file) =>
    blocks(path)(file).flatMap(({ body }) => body.attributes.filter((it) => name.test(it.name)));
}

function mentioning(search: Search<Attribute>, prefix: RegExp): Search<Mention> {
  return (file) =>
    search(file).flatMap((attribute) => attribute.mentions().filter(({ name }) => prefix.test(name)));
}

const calls = (name: RegExp) => (file: Searched) =>
  file.mentions.filter((it) => it.isCall && name.test(it.name));
const reads = (name: string) => (file: Searched) => file.mentions.filter((it) => it.name === name);

const moduleSources = settings('module', /^(source|version)$/);
const plainVariables = (file: Searched): Mention[] =>
  mentioning(
    moduleSources,
    /^var\./,
  )(file).filter(({ name }) => !file.constants.has(name.split('.', 2).join('.')));

const s3Locking: Search<Attribute> = (file) =>
  blocks('terraform backend')(file)
    .filter(({ labels }) => labels[0] === 's3')
    .flatMap(({ body }) => body.attributes.filter(({ name }) => name === 'use_lockfile'));

const crossValidation: Search<Mention> = (file) =>
  blocks('variable')(file).flatMap((variable) =>
    mentioning(
      settings('validation', /^condition$/),
      /^(var|local|data|module)\./,
    )(variable).filter(({ name }) => name.split('.', 2).join('.') !== `var.${variable.labels[0]}`),
  );

const both = (first: string, second = first): Omit<Feature, 'title'> => ({ terraform: first, tofu: second });

export const FEATURES: readonly Feature[] = [
  { title: '`removed` blocks', ...both('1.7'), find: blocks('removed') },
  { title: '`lifecycle` in `removed`', ...both('1.7', '1.10'), find: blocks('removed lifecycle') },
  { title: '`provisioner` in `removed`', ...both('1.9', '1.10'), find: blocks('removed provisioner') },
  { title: '`for_each` in `import`', ...both('1.7'), find: settings('import', /^for_each$/) },
  { title: '`identity` in `import`', ...both('1.12'), find: settings('import', /^identity$/) },
  { title: 'validation that reads other values', ...both('1.9'), find: crossValidation },
  { title: 'ephemeral resources', ...both('1.10', '1.11'), find: blocks('ephemeral') },
  { title: 'ephemeral values', ...both('1.10', '1.11'), find: settings('variable|output', /^ephemeral$/) },
  { title: '`ephemeralasnull`', ...both('1.10', '1.11'), find: calls(/^ephemeralasnull$/) },
  { title: '`terraform.applying`', ...both('1.10', '1.11'), find: reads('terraform.applying') },
  { title: 'write-only attributes', ...both('1.11'), find: settings('resource', /_wo$/) },
  { title: '`action` blocks', terraform: '1.14', find: blocks('action') },
  { title: '`action_trigger`', terraform: '1.14', find: blocks('resource lifecycle action_trigger') },
  { title: 'query files', terraform: '1.14', suffixes: ['.tfquery.hcl'] },
  { title: 'stacks', terraform: '1.13', suffixes: ['.tfcomponent.hcl', '.tfdeploy.hcl', '.tfstack.hcl'] },
  { title: 'state `encryption`', tofu: '1.7', find: blocks('terraform encryption') },
  { title: '`for_each` in `provider`', tofu: '1.9', find: settings('provider', /^for_each$/) },
  { title: 'plain variables in module sources', tofu: '1.8', find: plainVariables },
  {
    title: 'references in `backend`',
    tofu: '1.8',
    find: mentioning(settings('terraform backend', /^/), /^(var|local)\./),
  },
  {
    title: 'local values in module sources',
    ...both('1.15', '1.8'),
    find: mentioning(moduleSources, /^local\./),
  },
  { title: '`const` on a variable', ...both('1.15', '1.12'), find: settings('variable', /^const$/) },
  {
    title: '`enabled` in `lifecycle`',
    tofu: '1.11',
    find: settings('resource|data|ephemeral|module lifecycle', /^enabled$/),
  },
  {
    title: "`destroy` in a resource's `lifecycle`",
    tofu: '1.12',
    find: settings('resource lifecycle', /^destroy$/),
  },
  {
    title: 'references in `prevent_destroy`',
    tofu: '1.12',
    find: mentioning(settings('resource lifecycle', /^prevent_destroy$/), /\./),
  },
  { title: '`.tofu` files', tofu: '1.8', suffixes: ['.tofu', '.tofu.json'] },
  { title: '`language` blocks', tofu: '1.12', find: blocks('language') },
  {
    title: '`deprecated` on a variable or output',
    ...both('1.15', '1.10'),
    find: settings('variable|output', /^deprecated$/),
  },
  { title: '`type` on an output', terraform: '1.15', find: settings('output', /^type$/) },
  { title: '`convert`', ...both('1.15', '1.13'), find: calls(/^convert$/) },
  { title: '`cidrcontains`', tofu: '1.7', find: calls(/^cidrcontains$/) },
  { title: '`urldecode`', tofu: '1.7', find: calls(/^urldecode$/) },
  { title: '`base64gunzip`', tofu: '1.7', find: calls(/^base64gunzip$/) },
  { title: '`tofu.workspace`', tofu: '1.9', find: reads('tofu.workspace') },
  { title: '`issensitive`', ...both('1.8', '1.7'), find: calls(/^issensitive$/) },
  { title: '`templatestring`', ...both('1.9', '1.7'), find: calls(/^templatestring$/) },
  { title: "providers' functions", ...both('1.8', '1.7'), find: calls(/^provider::(?!terraform::)/) },
  {
    title: "the built-in provider's functions",
    ...both('1.8', '1.10'),
    find: calls(/^provider::terraform::/),
  },
  { title: '`use_lockfile` in the S3 backend', ...both('1.10'), find: s3Locking },
];
