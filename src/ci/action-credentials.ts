import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Resolution } from '../resolve/resolution.js';
import type { Context } from '../base/context.js';
import { decodeText } from '../base/text.js';
import { writeAtomically } from '../base/write-file.js';
import { isEngine } from '../tools/index.js';
import { compareVersions } from '../version/version.js';
import { actionInput, invalidInput } from './action-versions.js';
import type { Variables } from './service.js';

const FIRST_WITH_TOKEN_VARIABLES = '1.2.0';

export interface Credentials {
  host: string;
  token: string;
}

export function credentialsInput(context: Context): Credentials | undefined {
  const token = actionInput(context, 'cli_config_credentials_token');
  const host = actionInput(context, 'cli_config_credentials_hostname').toLowerCase() || 'app.terraform.io';
  if (!token) return undefined;
  if (!/^[a-z\d][a-z\d.-]*(:\d+)?$/.test(host)) {
    throw invalidInput(
      'cli_config_credentials_hostname is not a host name.',
      'Write it as app.terraform.io.',
    );
  }
  if (!/^[!-~]+$/.test(token)) {
    throw invalidInput(
      'cli_config_credentials_token is not one word of ASCII.',
      'Check the secret that it names.',
    );
  }
  return { host, token };
}

/** The user's CLI configuration with the token added, as a new file that ends with the job. */
async function extendedConfiguration(context: Context, { host, token }: Credentials): Promise<string> {
  const { env, recorder, paths, cwd } = context;
  const usual = env.APPDATA ? join(env.APPDATA, 'terraform.rc') : join(paths.userHome, '.terraformrc');
  const existing = recorder.read(resolve(cwd, env.TF_CLI_CONFIG_FILE || usual));
  const text = existing ? decodeText(existing).text : '';
  const block = `credentials "${host}" {\n  token = ${JSON.stringify(token)}\n}\n`;
  if (text.trimStart().startsWith('{')) {
    throw invalidInput(
      'The token cannot be added to a CLI configuration that is written in JSON.',
      'Put it in that file, and leave cli_config_credentials_token out.',
    );
  }
  const path = join(env.RUNNER_TEMP || tmpdir(), `${randomUUID()}.tfrc`);
  await writeAtomically(path, `${text}\n${block}`, 0o600);
  return path;
}

/** Variables that give later steps the token. No file of the user's is changed. */
export async function credentialVariables(
  context: Context,
  credentials: Credentials,
  resolutions: Resolution[],
): Promise<Variables> {
  const name = `TF_TOKEN_${credentials.host.replaceAll('-', '__').replaceAll('.', '_')}`;
  const hasOldEngine = resolutions.some(
    ({ tool, version }) => isEngine(tool) && compareVersions(version, FIRST_WITH_TOKEN_VARIABLES) < 0,
  );
  return {
    [name]: credentials.token,
    ...(hasOldEngine && { TF_CLI_CONFIG_FILE: await extendedConfiguration(context, credentials) }),
  };
}
