// A Terragrunt repository with a root.hcl, stacks, generate blocks, path functions and both engines.

export const requires = (constraint) => `terraform {\n  required_version = "${constraint}"\n}\n`;
export const source = (expression) => `terraform {\n  source = ${expression}\n}\n`;
export const include = (name) => `include "${name}" {\n  path = find_in_parent_folders("${name}.hcl")\n}\n`;
export const generate = (contents, { path = 'versions.tf', more = '' } = {}) =>
  `generate "versions" {\n  path = "${path}"\n  if_exists = "overwrite"\n${more}  contents = <<EOF\n${contents}EOF\n}\n`;
export const component = (type, from, path, more = '') =>
  `${type} "${path}" {\n  source = "${from}"\n  path = "${path}"\n${more}}\n`;

const ROOT = include('root');
const ANY = source('"${get_repo_root()}/modules//any"');

export const ESTATE_VERSIONS = {
  terraform: ['1.3.9', '1.5.7', '1.9.8', '1.15.5'],
  tofu: ['1.9.1', '1.11.5'],
};

/** For each unit under `live`: what it runs, and its files. */
const UNITS = {
  'a-pinned': ['tofu 1.11.5', ROOT + ANY, { '.opentofu-version': '1.11.5' }],
  binary: ['tofu 1.9.1', `${ROOT}terraform_binary = "tofu"\n`, { 'main.tf': requires('~> 1.9.0') }],
  inherited: ['terraform 1.9.8', ROOT + ANY],
  overruled: ['terraform 1.15.5', `${ROOT + ANY}terraform_version_constraint = ">= 1.10"\n`],
  'parent-dir': ['terraform 1.5.7', ROOT + source('"${get_parent_terragrunt_dir()}/modules//five"')],
  'named-include': [
    'terraform 1.3.9',
    ROOT + include('live') + source('"${get_parent_terragrunt_dir("live")}/../modules//three"'),
  ],
  'to-repo-root': [
    'terraform 1.5.7',
    ROOT + source('"${get_terragrunt_dir()}/${get_path_to_repo_root()}/modules//five"'),
  ],
  'by-name/three': [
    'terraform 1.3.9',
    ROOT + source('"${path_relative_from_include()}/modules//${basename(get_terragrunt_dir())}"'),
  ],
  branch: [
    'terraform 1.5.7',
    ROOT + source('get_env("LOCAL", "1") == "1" ? "../../modules/five" : "../../modules/other"'),
  ],
  generated: ['terraform 1.5.7', ROOT + ANY + generate(requires('~> 1.5.0'))],
  'generated-over': [
    'terraform 1.3.9',
    ROOT +
      source('"../../modules/five"') +
      generate(requires('~> ${local.v}')) +
      'locals {\n  v = "1.3.0"\n}\n',
  ],
  'generated-off': [
    'terraform 1.9.8',
    ROOT + ANY + generate(requires('~> 1.5.0'), { more: '  disable = true\n' }),
  ],
  'laid-over': [
    'terraform 1.3.9',
    ROOT + source('"../../modules/five"'),
    { 'versions.tf': requires('~> 1.3.0') },
  ],
  'from-file/app': [
    'terraform 1.5.7',
    `${ROOT + ANY}terraform_version_constraint = file(find_in_parent_folders("engine.txt"))\n`,
    { '../engine.txt': '1.5.7\n' },
  ],
  'from-config': [
    'terraform 1.3.9',
    `${ROOT}locals {\n  live = read_terragrunt_config(find_in_parent_folders("live.hcl"))\n}\n` +
      source('"../../modules/${local.live.locals.module}"'),
  ],
};

export const ESTATE = {
  '.gitignore': '.terragrunt-stack\n.terragrunt-cache\n',
  'root.hcl': 'terraform_version_constraint = "< 1.12"\n',
  'live/live.hcl': 'locals {\n  module = "three"\n}\n',
  'modules/any/main.tf': '',
  'modules/other/main.tf': '',
  'modules/five/versions.tf': requires('~> 1.5.0'),
  'modules/three/versions.tf': requires('~> 1.3.0'),
  'catalog/app/terragrunt.hcl': ROOT + source('"${get_repo_root()}/modules//${values.module}"'),
  'catalog/open/terragrunt.hcl': ROOT + ANY,
  'catalog/open/.opentofu-version': '1.9.1',
  'catalog/inner/terragrunt.stack.hcl': component(
    'unit',
    '${get_repo_root()}/catalog/app',
    'deep',
    '  values = { module = values.module }\n',
  ),
  'live/stack/terragrunt.stack.hcl': [
    component('unit', '../../catalog/app', 'app', '  values = { module = "five" }\n'),
    component('unit', '../../catalog/open', 'open'),
    component('stack', '../../catalog/inner', 'inner', '  values = { module = "three" }\n'),
  ].join(''),
  ...Object.fromEntries(
    Object.entries(UNITS).flatMap(([unit, [, hcl, files]]) =>
      Object.entries({ 'terragrunt.hcl': hcl, ...files }).map(([name, text]) => [
        `live/${unit}/${name}`,
        text,
      ]),
    ),
  ),
};

/** From each unit's path under `live` to what it runs. */
export const WRITTEN_UNITS = Object.fromEntries(Object.entries(UNITS).map(([unit, [runs]]) => [unit, runs]));
export const GENERATED_UNITS = {
  'stack/.terragrunt-stack/app': 'terraform 1.5.7',
  'stack/.terragrunt-stack/open': 'tofu 1.9.1',
  'stack/.terragrunt-stack/inner/.terragrunt-stack/deep': 'terraform 1.3.9',
};
