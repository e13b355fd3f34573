// A small module for each row of the feature table, under the row's title.

/** `nest('a', 'b', 'c = 1')` is the argument `c` in the block `b` in the block `a`. */
const nest = (first, ...rest) => (rest.length > 0 ? `${first} {\n${nest(...rest)}\n}\n` : first);
const main = (...texts) => ({ 'main.tf': texts.join(''), 'm/main.tf': '\n' });
const local = (value) => main(nest('locals', `a = ${value}`));
const DATA = 'resource "terraform_data" "a"';
const REMOVED = 'from = terraform_data.gone';
const variable = (...lines) => nest('variable "v"', ['type = string', 'default = "m"', ...lines].join('\n'));
const importing = (lines) => nest('import', `to = terraform_data.a${lines}`);

export const FEATURE_SAMPLES = {
  '`removed` blocks': main(nest('removed', REMOVED)),
  '`lifecycle` in `removed`': main(nest('removed', `${REMOVED}\nlifecycle`, 'destroy = false')),
  '`provisioner` in `removed`': main(
    nest(
      'removed',
      `${REMOVED}\nlifecycle { destroy = true }\nprovisioner "local-exec"`,
      'when = destroy\ncommand = "true"',
    ),
  ),
  '`for_each` in `import`': main(
    nest(DATA, 'for_each = { a = 1 }'),
    importing('[each.key]\nid = "a"\nfor_each = { a = 1 }'),
  ),
  '`identity` in `import`': main(nest(DATA, ''), importing('\nidentity = { id = "a" }')),
  'validation that reads other values': main(
    nest('locals', 'a = 1'),
    variable(nest('validation', 'condition = var.v != local.a\nerror_message = "No."')),
  ),
  'ephemeral resources': main(nest('ephemeral "a_b" "c"', '')),
  'ephemeral values': main(variable('ephemeral = true')),
  '`ephemeralasnull`': local('ephemeralasnull(1)'),
  '`terraform.applying`': local('terraform.applying'),
  'write-only attributes': main(nest('resource "a_b" "c"', 'password_wo = "a"')),
  '`action` blocks': main(nest('action "a_b" "c"', '')),
  '`action_trigger`': main(nest('resource "a_b" "c"', 'lifecycle', 'action_trigger', '')),
  'query files': { 'a.tfquery.hcl': '' },
  stacks: { 'a.tfcomponent.hcl': '' },
  'state `encryption`': main(nest('terraform', 'encryption', '')),
  '`for_each` in `provider`': main(nest('provider "terraform"', 'alias = "a"\nfor_each = { a = 1 }')),
  'plain variables in module sources': main(variable(), nest('module "m"', 'source = "./${var.v}"')),
  'references in `backend`': main(variable(), nest('terraform', 'backend "local"', 'path = var.v')),
  'local values in module sources': main(nest('locals', 'a = "./m"'), nest('module "m"', 'source = local.a')),
  '`const` on a variable': main(variable('const = true'), nest('module "m"', 'source = "./${var.v}"')),
  '`enabled` in `lifecycle`': main(nest(DATA, 'lifecycle', 'enabled = true')),
  "`destroy` in a resource's `lifecycle`": main(nest(DATA, 'lifecycle', 'destroy = false')),
  'references in `prevent_destroy`': main(
    variable(),
    nest(DATA, 'lifecycle', 'prevent_destroy = var.v == "a"'),
  ),
  '`.tofu` files': { 'a.tofu': '' },
  '`language` blocks': main(nest('language', '')),
  '`deprecated` on a variable or output': main(variable('deprecated = "Old."')),
  '`type` on an output': main(nest('output "a"', 'type = string\nvalue = "a"')),
  '`convert`': local('convert("1", number)'),
  '`cidrcontains`': local('cidrcontains("10.0.0.0/8", "10.0.0.1")'),
  '`urldecode`': local('[for a in ["a"] : "-${urldecode(a)}"]'),
  '`base64gunzip`': local('base64gunzip(base64gzip("a"))'),
  '`tofu.workspace`': local('tofu.workspace'),
  '`issensitive`': local('issensitive(1)'),
  '`templatestring`': main(variable(), nest('locals', 'a = templatestring(var.v, {})')),
  "providers' functions": local('provider::a_b::c(1)'),
  "the built-in provider's functions": main(
    nest('terraform', 'required_providers', 'terraform = { source = "terraform.io/builtin/terraform" }'),
    nest('locals', 'a = provider::terraform::encode_tfvars({})'),
  ),
  '`use_lockfile` in the S3 backend': main(nest('terraform', 'backend "s3"', 'use_lockfile = true')),
};
