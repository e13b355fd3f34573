import { join, resolve } from 'node:path';
import { TfxError, warning } from '../errors.js';
import type { Place } from '../errors.js';
import { asText, evaluate } from '../hcl/evaluate.js';
import { attributeOf } from '../hcl/syntax.js';
import type { Body } from '../hcl/syntax.js';
import { readSource } from '../tools/source-file.js';
import type { SourceFile } from '../tools/source-file.js';
import type { Context } from '../base/context.js';
import type { Engine } from '../tools/index.js';
import { traitsOf } from '../tools/engine-traits.js';

/** What an engine's CLI configuration says about its own registry. */
export interface RegistryConfig {
  /** A `host` block, which stands in for discovery. */
  override?: Place & { providersUrl: string | undefined };
  token?: string;
  /** A mirror in `provider_installation`. */
  mirror?: Place;
}

export function namedConfigFile({ env, cwd }: Context): string | undefined {
  const named = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  return named ? resolve(cwd, named) : undefined;
}

function configFiles(context: Context, engine: Engine): string[] {
  const { env, recorder, paths, report } = context;
  const exists = (path: string): boolean => recorder.kind(path) !== 'absent';
  const named = namedConfigFile(context);
  if (named) {
    if (!exists(named))
      report.warn(warning('cli-config-missing', 'This CLI configuration does not exist.', { file: named }));
    return [named];
  }
  const { configNames, xdgConfig } = traitsOf(engine);
  const isWindows = process.platform === 'win32';
  const base = (isWindows && env.APPDATA) || paths.userHome;
  const mains = configNames[isWindows ? 'windows' : 'posix'].map((name) => join(base, name));
  const directories = [join(base, isWindows ? 'terraform.d' : '.terraform.d')];
  if (xdgConfig && env.XDG_CONFIG_HOME) {
    directories.push(resolve(context.cwd, env.XDG_CONFIG_HOME, xdgConfig.directory));
    mains.push(join(directories[1]!, xdgConfig.file));
  }
  const directory = directories.find(exists);
  const extras = directory
    ? recorder.list(directory, ['.tfrc', '.tfrc.json']).map((name) => join(directory, name))
    : [];
  return [...mains.filter(exists).slice(0, 1), ...extras];
}

function readConfig({ recorder }: Context, path: string): SourceFile[] {
  const file = readSource(recorder, path);
  if (!file?.problem) return file ? [file] : [];
  // Reading on might send a request to the public registry that was meant for another.
  throw new TfxError('invalid-cli-config', `The CLI configuration cannot be read: ${file.problem.message}.`, {
    ...file.placeOf({ start: file.problem.offset }),
    hint: 'Correct the file.',
  });
}

function textIn(body: Body, name: string): string | undefined {
  const attribute = attributeOf(body, name);
  return attribute && asText(evaluate(attribute.expression(true)));
}

function tokenVariable({ env }: Context, host: string): string | undefined {
  const hostOf = (name: string): string =>
    name.slice('TF_TOKEN_'.length).replaceAll('__', '-').replaceAll('_', '.');
  const name = Object.keys(env).find((it) => it.startsWith('TF_TOKEN_') && hostOf(it).toLowerCase() === host);
  return (name && env[name]) || undefined;
}

export function readRegistryConfig(context: Context, engine: Engine): RegistryConfig {
  const config: RegistryConfig = {};
  const isOurs = ({ labels }: { labels: string[] }): boolean =>
    labels[0]?.toLowerCase() === engine.registryHost;
  for (const file of configFiles(context, engine).flatMap((path) => readConfig(context, path))) {
    for (const block of file.body.blocks('host', 1).filter(isOurs)) {
      const [services] = block.body.blocks('services');
      config.override = {
        ...file.placeOf(block),
        providersUrl: services && textIn(services.body, 'providers.v1'),
      };
    }
    for (const { body } of file.body.blocks('credentials', 1).filter(isOurs))
      config.token = textIn(body, 'token');
    for (const { body } of file.body.blocks('provider_installation')) {
      const [mirror] = [...body.blocks('filesystem_mirror'), ...body.blocks('network_mirror')];
      if (mirror) config.mirror = file.placeOf(mirror);
    }
  }
  return { ...config, token: (tokenVariable(context, engine.registryHost) ?? config.token)?.trim() };
}
