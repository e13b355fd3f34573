// The token for a registry or a mirror, from the places where the engines look, in their order.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Cache } from '../base/cache.js';
import type { Context } from '../base/context.js';
import { TfxError } from '../errors.js';
import { currentPlatform, platformName } from '../release/platform.js';
import { configDirectory, hostKey } from './cli-config.js';
import type { CliConfig } from './cli-config.js';

const PREFIX = 'TF_TOKEN_';
const HELPER_TIMEOUT_MS = 60_000;

export const tokenVariable = (host: string): string =>
  PREFIX + hostKey(host).replaceAll('-', '__').replaceAll('.', '_');

function variableToken({ env }: Context, host: string): string | undefined {
  const hostOf = (name: string): string =>
    name.slice(PREFIX.length).replaceAll('__', '-').replaceAll('_', '.');
  const name = Object.keys(env).find((it) => it.startsWith(PREFIX) && hostKey(hostOf(it)) === host);
  return (name && env[name]) || undefined;
}

/** As with the engines, a helper that is not installed is passed over. */
async function helperToken(context: Context, config: CliConfig, host: string): Promise<string | undefined> {
  const { credentialsHelper: helper, engine } = config;
  const directory = helper && configDirectory(context, engine);
  if (!helper || !directory) return undefined;
  const isHelper = (name: string): boolean =>
    name.replace(/(_v\d.*)?(\.exe)?$/, '') === `terraform-credentials-${helper.name}`;
  const program = ['', platformName(currentPlatform(context))]
    .map((below) => join(directory, 'plugins', below))
    .flatMap((each) =>
      context.recorder
        .list(each)
        .filter(isHelper)
        .map((name) => join(each, name)),
    )
    .at(-1);
  if (!program) return undefined;
  try {
    const options = { env: context.env, timeout: HELPER_TIMEOUT_MS };
    const { stdout } = await promisify(execFile)(program, [...helper.args, 'get', host], options);
    const { token } = JSON.parse(stdout) as { token?: unknown };
    return typeof token === 'string' ? token : undefined;
  } catch {
    // Its arguments and its output may hold secrets.
    throw new TfxError('invalid-cli-config', `The credentials helper failed for ${host}.`, {
      ...helper,
      hint: `Run ${program} yourself to see why.`,
    });
  }
}

const tokens = new Cache<Promise<string | undefined>>();

export function tokenFor(context: Context, config: CliConfig, host: string): Promise<string | undefined> {
  const key = hostKey(host);
  return tokens.get(context.recorder, `${config.engine.name} ${key}`, async () => {
    const found =
      variableToken(context, key) ?? config.tokens.get(key) ?? (await helperToken(context, config, key));
    const token = found?.trim();
    if (!token || /^[ -~]+$/.test(token)) return token;
    const message = `The token for ${host} holds a line break or another character that no token has.`;
    throw new TfxError('invalid-cli-config', message, { hint: 'Copy it again.' });
  });
}
