// Looks through a root and its modules for whatever the target lacks or reads differently.
import { join } from 'node:path';
import { warning } from '../../errors.js';
import type { Finding, Place } from '../../errors.js';
import { evaluate } from '../../hcl/evaluate.js';
import { attributeOf } from '../../hcl/syntax.js';
import { dialectOf } from '../../project/module/dialects.js';
import { parseModule } from '../../project/module/files.js';
import { moduleTree } from '../../project/module/tree.js';
import type { ModuleTree, TreeModule } from '../../project/module/tree.js';
import { orWarn, syntaxWarning } from '../../tools/source-file.js';
import type { SourceFile } from '../../tools/source-file.js';
import { readTerragruntUnit } from '../../tools/terragrunt/unit.js';
import type { Context } from '../../base/context.js';
import { quoted } from '../../base/text.js';
import { otherEngine } from '../../tools/index.js';
import type { Engine } from '../../tools/index.js';
import { isAtLeast } from '../../version/version.js';
import { traitsOf } from '../../tools/engine-traits.js';
import { blocks, FEATURES } from './features.js';
import type { Feature } from './features.js';
import { acrossCode, rootCode } from '../root-code.js';
import { Cache } from '../../base/cache.js';

export interface FeatureUse extends Place {
  feature: Feature;
}

export interface FeatureUses {
  uses: FeatureUse[];
  /** Those that hold whichever release of the target is chosen. An error is a blocker. */
  findings: Finding[];
}

export function blocker(code: string, message: string, place: Place): Finding {
  return { ...warning(code, message, place), severity: 'error' };
}

/** What both engines accept, and take to mean different things. */
function trapsIn({ env }: Context, file: SourceFile, target: Engine): Finding[] {
  const source = otherEngine(target);
  const removal =
    `Without \`lifecycle\`, ${source.title} ${traitsOf(source).onBareRemoved} of this \`removed\` block, but ${target.title} ` +
    `${traitsOf(target).onBareRemoved}. Apply it and delete the block, or add lifecycle { destroy = true } or { destroy = false }.`;
  const cloud = `${target.title} has no default host for a \`cloud\` block. Add hostname = "app.terraform.io".`;
  const bareRemovals = blocks('removed')(file).filter(
    (block) => !blocks('lifecycle')(block).some(({ body }) => attributeOf(body, 'destroy')),
  );
  const clouds =
    traitsOf(target).needsCloudHostname && !env.TF_CLOUD_HOSTNAME ? blocks('terraform cloud')(file) : [];
  return [
    ...bareRemovals.map((block) => blocker('removed-without-lifecycle', removal, file.placeOf(block))),
    ...clouds
      .filter(({ body }) => !attributeOf(body, 'hostname'))
      .map((it) => blocker('cloud-without-hostname', cloud, file.placeOf(it))),
  ];
}

function scanModule(context: Context, { directory, downloaded }: TreeModule, target: Engine): FeatureUses {
  const { recorder } = context;
  const { files, warnings } = parseModule(recorder, directory, dialectOf(target));
  const isConstant = (body: SourceFile['body']): boolean =>
    body.attributes.some((it) => it.name === 'const' && evaluate(it.expression()) === true);
  const variables = files.flatMap((file) => blocks('variable')(file));
  const constants = new Set(
    variables.filter(({ body }) => isConstant(body)).map(({ labels }) => `var.${labels[0]}`),
  );

  const inFiles = files.flatMap((file) => {
    const searched = { body: file.body, mentions: file.body.mentions(), constants };
    return FEATURES.flatMap((feature) =>
      (feature.find?.(searched) ?? []).map((at) => ({ feature, ...file.placeOf(at) })),
    );
  });
  const findings = files.flatMap((file) => [
    ...syntaxWarning(file, 'features in it may have been missed'),
    ...trapsIn(context, file, target),
  ]);
  // A published module that ships a `.tofu` file beside its `.tf` twin means to serve both engines.
  const servesBoth = (path: string): boolean =>
    downloaded && recorder.kind(path.replace(/\.tofu(?=(\.json)?$)/, '.tf')) === 'file';
  const byName = FEATURES.flatMap((feature) =>
    (orWarn(findings, () => recorder.list(directory, feature.suffixes ?? [])) ?? [])
      .map((name) => ({ feature, file: join(directory, name), line: 1 }))
      .filter(({ file }) => recorder.kind(file) === 'file' && !servesBoth(file)),
  );
  const source = otherEngine(target);
  for (const { path, family } of downloaded ? [] : files) {
    if (dialectOf(source).families.includes(family)) continue;
    const message = `${source.title} ignores this file, but ${target.title} reads it, in place of any .tf file of the same name.`;
    findings.push(warning('file-newly-read', message, { file: path, line: 1 }));
  }
  return { uses: [...inFiles, ...byName], findings: [...warnings, ...findings] };
}

function terragruntFindings({ recorder }: Context, directory: string, target: Engine): Finding[] {
  const binary = readTerragruntUnit(recorder, directory)?.binary;
  if (!binary || binary.value === target.name) return [];
  return [
    warning(
      'terragrunt-binary',
      `Terragrunt runs what terraform_binary names. Set it to "${target.name}".`,
      binary,
    ),
  ];
}

const scannedModules = new Cache<FeatureUses>();

export function findFeatureUses(context: Context, directory: string, target: Engine): FeatureUses {
  const code = rootCode(context.recorder, directory);
  const treeOf = (top: string): ModuleTree => moduleTree(context.recorder, top, dialectOf(target));
  const trees = code.tops.map((top) => treeOf(top.directory));
  const usages = acrossCode(context.recorder, directory, (top) => treeOf(top).modules).map((module) =>
    scannedModules.get(context.recorder, `${target.name} ${module.directory}`, () =>
      scanModule(context, module, target),
    ),
  );
  const unseen = trees
    .flatMap(({ notInstalled }) => notInstalled)
    .map((call) => {
      const message = `Module ${quoted(call.name)} is not installed, so its features and provider sources are unchecked. Run \`${otherEngine(target).name} get\` first.`;
      return warning('module-not-installed', message, call);
    });
  return {
    uses: usages.flatMap(({ uses }) => uses),
    findings: [
      ...code.warnings,
      ...trees.flatMap(({ warnings }) => warnings),
      ...unseen,
      ...usages.flatMap((it) => it.findings),
      ...terragruntFindings(context, directory, target),
    ],
  };
}

/** Without a version, whether any release has it. */
export function hasFeature(engine: Engine, version: string | undefined, feature: Feature): boolean {
  const since = feature[engine.name];
  return since !== undefined && (version === undefined || isAtLeast(version, `${since}.0`));
}

export function missingFeatures(
  { uses }: FeatureUses,
  engine: Engine,
  version: string | undefined,
): Finding[] {
  return uses
    .filter(({ feature }) => !hasFeature(engine, version, feature))
    .map(({ feature, ...place }) => {
      const since = feature[engine.name];
      const message = since
        ? `${engine.title} ${version} lacks ${feature.title}: that needs ${since} or later.`
        : `${engine.title} does not support ${feature.title}.`;
      return blocker('feature-missing', message, place);
    });
}
