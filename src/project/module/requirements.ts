import { distinctFindings } from '../../errors.js';
import type { Finding } from '../../errors.js';
import { TOO_DEEP } from '../../hcl/syntax.js';
import type { Block, Body } from '../../hcl/syntax.js';
import { TEXT_WITHHELD } from '../../base/project-files.js';
import type { Recorder } from '../../base/recorder.js';
import type { Engine } from '../../tools/index.js';
import { satisfies } from '../../version/constraint.js';
import { dialectOf, dialectsOf } from './dialects.js';
import type { Dialect } from './dialects.js';
import { idOf, isGenerated, parseModule, VERSION_WORDS } from './files.js';
import type { Module, ParsedFile } from './files.js';
import { moduleTree } from './tree.js';
import { syntaxWarning } from '../../tools/source-file.js';
import { readConstraint } from '../../tools/written-constraint.js';
import type { Requirement, Requirements, WrittenConstraint } from '../../tools/written-constraint.js';
import { Cache, remember } from '../../base/cache.js';

/** With no constraint it is a `language` block, which no release that sees it as unknown will accept. */
type Condition = WrittenConstraint & { refusesAll?: boolean; generated?: boolean };

interface FileConditions {
  required: Condition[];
  compatibleWith: Condition[];
  languageBlocks: Condition[];
  warnings: Finding[];
}

const fileConditions = new Cache<Map<Body, FileConditions>>();

function conditionsIn(recorder: Recorder, file: ParsedFile): FileConditions {
  // A file on disk and one that Terragrunt will generate may have the same path.
  return remember(
    fileConditions.get(recorder, file.path, () => new Map()),
    file.body,
    () => {
      const read = (blocks: Block[], name: string): Condition[] =>
        blocks.flatMap(({ body }) =>
          body.attributes
            .filter((it) => it.name === name)
            .map((attribute) => ({ ...readConstraint(file, attribute), generated: isGenerated(file) })),
        );
      const required = read(file.body.blocks('terraform'), 'required_version');
      const languages = file.body.blocks('language');
      const compatibleWith = read(
        languages.flatMap(({ body }) => body.blocks('compatible_with')),
        'opentofu',
      );
      const text = 'a language block, which needs OpenTofu 1.12 or later';
      const languageBlocks = languages.map((block) => ({ ...file.placeOf(block), text, refusesAll: true }));
      // Any other syntax error is for the engine to report.
      const mayHideOne =
        file.problem?.message === TOO_DEEP ||
        (required.length === 0 && file.text.includes('required_version'));
      const warnings = mayHideOne ? syntaxWarning(file, 'a version constraint may have been missed') : [];
      if (!file.generated) return { required, compatibleWith, languageBlocks, warnings };
      // The unit has a note for what cannot be worked out of a `generate` block.
      const known = (conditions: Condition[]): Condition[] =>
        conditions.map((it) => ({ ...it, problem: undefined }));
      return {
        required: known(required),
        compatibleWith: known(compatibleWith),
        languageBlocks,
        warnings: [],
      };
    },
  );
}

const moduleConditions = new Cache<{ conditions: Condition[]; warnings: Finding[] }>();

/** The conditions that one module, without its children, sets on the releases of one dialect. */
function conditionsOf(
  recorder: Recorder,
  module: Module,
  dialect: Dialect,
): { conditions: Condition[]; warnings: Finding[] } {
  return moduleConditions.get(recorder, `${dialect.id} ${idOf(module)}`, () => {
    let required: Condition[][] = [];
    const others: Condition[][] = [];
    const warnings: Finding[] = [];
    for (const file of parseModule(recorder, module, dialect, VERSION_WORDS).files) {
      const found = conditionsIn(recorder, file);
      warnings.push(...found.warnings);
      others.push(dialect.readsLanguageBlock ? found.compatibleWith : found.languageBlocks);
      if (found.required.length === 0 || !dialect.constraintFamilies.includes(file.family)) continue;
      if (dialect.replacing === 'any' || (dialect.replacing === 'overrides' && file.isOverride))
        required = [];
      required.push(found.required);
    }
    const conditions = [...required, ...others].flat();
    return { conditions, warnings: warnings.concat(conditions.flatMap(({ problem }) => problem ?? [])) };
  });
}

/** Whether the newest releases ignore a condition that those just before them heeded. */
function isDropped(engine: Engine, dialects: Set<Dialect>): boolean {
  const [newest, previous] = dialectsOf(engine).toReversed();
  return dialects.has(previous!) && !dialects.has(newest!);
}

function requirementFrom(
  condition: Condition,
  engine: Engine,
  dialects: Set<Dialect>,
  downloaded: boolean,
): Requirement {
  const { text, file, line, written, generated } = condition;
  const constraint = written?.constraint;
  const namesPrerelease = constraint?.some((term) => term.prerelease) ?? false;
  return {
    text: namesPrerelease ? `${text} (current releases refuse a prerelease in a constraint)` : text,
    file,
    line,
    downloaded,
    generated,
    isIntended: written !== undefined && isDropped(engine, dialects),
    written,
    accepts(version) {
      const dialect = dialectOf(engine, version);
      if (!dialects.has(dialect)) return true;
      if (!constraint || (namesPrerelease && dialect.refusesPrereleaseTerms)) return false;
      return satisfies(version, constraint);
    },
  };
}

function withoutText(finding: Finding): Finding {
  return finding.code === 'constraint-malformed' ? { ...finding, message: TEXT_WITHHELD } : finding;
}

const rootRequirements = new Cache<Requirements>();

/** What a module, and all that it calls, asks of the engine. Never throws on a user's file. */
export function readRequirements(recorder: Recorder, root: Module, engine: Engine): Requirements {
  return rootRequirements.get(recorder, `${engine.name} ${idOf(root)}`, () => {
    const uses = new Map<Condition, { dialects: Set<Dialect>; downloaded: boolean }>();
    const warnings: Finding[][] = [];
    // The newest first, so that the requirements that matter today lead a message.
    for (const [age, dialect] of dialectsOf(engine).toReversed().entries()) {
      const tree = moduleTree(recorder, root, dialect);
      // Older releases also see files that are hidden or overridden today, whose flaws are not worth a warning.
      const isCurrent = age < 2;
      if (isCurrent) warnings.push(tree.warnings);
      for (const { module, downloaded, isOutside } of tree.modules) {
        const found = conditionsOf(recorder, module, dialect);
        if (isOutside)
          for (const { path } of parseModule(recorder, module, dialect, VERSION_WORDS).files)
            recorder.markPrivate(path);
        if (isCurrent) warnings.push(isOutside ? found.warnings.map(withoutText) : found.warnings);
        for (const condition of found.conditions.filter((it) => it.written ?? it.refusesAll)) {
          const use = uses.get(condition) ?? { dialects: new Set(), downloaded };
          uses.set(condition, use);
          use.dialects.add(dialect);
        }
      }
    }
    const requirements = [...uses].map(([it, use]) =>
      requirementFrom(it, engine, use.dialects, use.downloaded),
    );
    return { requirements, warnings: distinctFindings(warnings.flat()) };
  });
}
