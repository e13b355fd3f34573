import { join, resolve } from 'node:path';
import type { Finding } from '../errors.js';
import type { Recorder } from '../base/recorder.js';
import { attributeOf } from '../hcl/syntax.js';
import { requirementsFrom } from './own-constraint.js';
import type { OwnConstraint } from './own-constraint.js';
import { readSource, syntaxWarning } from './source-file.js';
import { onGitHub } from './tool.js';
import type { Tool } from './tool.js';
import { readConstraint } from './written-constraint.js';

const CONFIG_FILES = ['.tflint.hcl', '.tflint.json'];
const CONFIG_VARIABLES = ['_TFX_TFLINT_CONFIG', 'TFLINT_CONFIG_FILE'];

/** TFLint looks in its directory and then in the home directory, and in none between them. */
function configFile(recorder: Recorder, directory: string): string | undefined {
  const named = recorder.firstVariable(CONFIG_VARIABLES);
  if (named) return resolve(directory, named);
  const home = recorder.variable(process.platform === 'win32' ? 'USERPROFILE' : 'HOME');
  return (home ? [directory, home] : [directory])
    .flatMap((each) => CONFIG_FILES.map((name) => join(each, name)))
    .find((path) => recorder.kind(path) === 'file');
}

function requiredVersion(
  recorder: Recorder,
  directory: string,
  warnings: Finding[],
): OwnConstraint | undefined {
  const path = configFile(recorder, directory);
  const file = path && readSource(recorder, path, ['required_version']);
  if (!file) return undefined;
  warnings.push(...syntaxWarning(file, 'its required_version may be missed'));
  const [block] = file.body.blocks('tflint');
  const attribute = block && attributeOf(block.body, 'required_version');
  return attribute && readConstraint(file, attribute);
}

export const tflint: Tool = {
  name: 'tflint',
  title: 'TFLint',
  aliases: [],
  versionFile: '.tflint-version',
  pluginNames: ['tflint', 'terraform-linters/tflint'],
  peerVersionVariables: [],
  peerDefaultVariables: [],
  banner: /^TFLint version v?(\S+)/m,
  versionCall: { variables: { TFLINT_DISABLE_VERSION_CHECK: '1' } },
  ownRequirements: (recorder, directory) =>
    requirementsFrom((warnings) => requiredVersion(recorder, directory, warnings)),
  directoryOption: { flags: ['chdir'], variables: [] },
  configOption: { flags: ['config', 'c'], variables: CONFIG_VARIABLES },
  releases: {
    ...onGitHub('terraform-linters/tflint'),
    oldest: '0.8.0',
    checksumsName: () => 'checksums.txt',
    buildNames: (_version, { os, arch }) => [`tflint_${os}_${arch}.zip`],
    unversionedNames: true,
  },
};
