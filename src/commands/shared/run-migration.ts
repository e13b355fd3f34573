import { distinctFindings, TfxError } from '../../errors.js';
import type { Finding } from '../../errors.js';
import { migrate } from '../../migrate/migrate.js';
import { undoMigration } from '../../project/journal/undo.js';
import { findingData } from '../../resolve/describe.js';
import { describeProblem, displayPath } from '../../base/reporter.js';
import { printable } from '../../base/text.js';
import type { Engine } from '../../tools/index.js';
import type { Spec } from '../../version/spec.js';
import type { Invocation } from './command.js';
import { diffOf } from '../../project/journal/diff.js';
import { describeMigration } from './migration-report.js';

export interface Flags {
  recursive?: boolean;
  dryRun?: boolean;
  fix?: boolean;
  force?: boolean;
  verify?: boolean;
  platform?: string[];
  offline?: boolean;
  keepHashes?: boolean;
  lockOnly?: boolean;
  detailedExitcode?: boolean;
}

export interface Request extends Flags {
  engine: Engine;
  spec?: Spec;
}

type Printer = Omit<Invocation<unknown>, 'args' | 'options'>;

const MAX_LISTED = 50;
const FORCEABLE = [
  'feature-missing',
  'version-refused',
  'removed-without-lifecycle',
  'cloud-without-hostname',
];

function blockedError(errors: Finding[], cwd: string): TfxError {
  const canForce = errors.every(({ code }) => FORCEABLE.includes(code));
  const hint = `Nothing was written.${canForce ? ' `tfx migrate --force` goes on regardless.' : ''}`;
  if (errors.length === 1) return new TfxError(errors[0]!.code, errors[0]!.message, { ...errors[0], hint });
  const lines = errors.slice(0, MAX_LISTED).map((error) => `\n    ${describeProblem(error, cwd)}`);
  if (errors.length > MAX_LISTED)
    lines.push(`\n    and ${errors.length - MAX_LISTED} more, which --json lists`);
  return new TfxError('migration-blocked', `${errors.length} things block the migration:${lines.join('')}`, {
    hint,
  });
}

/** Migrates the working directory and reports on it. Returns the exit status. */
export async function runMigration({ context, output, colors }: Printer, request: Request): Promise<number> {
  const { cwd, report } = context;
  const { dryRun = false } = request;
  if (request.spec?.kind === 'system') {
    throw new TfxError('invalid-spec', 'A migration needs a version to check the module against.', {
      hint: 'Name one in place of "system".',
    });
  }
  const result = await migrate(context, { ...request, directory: cwd, platforms: request.platform });
  const findings = distinctFindings(result.roots.flatMap((root) => root.findings));
  for (const finding of findings) if (finding.severity === 'warning') report.warn(finding);

  const { ok, changed, engine, edits, backup = null } = result;
  const diff = dryRun ? diffOf(edits, cwd) : undefined;
  const roots = result.roots.map((it) => ({
    ...it,
    version: it.version ?? null,
    findings: it.findings.map(findingData),
  }));
  const data = { ok, changed, dryRun, engine, roots, files: edits.map(({ path }) => path), backup, diff };
  output(data, () => describeMigration(result, request, { cwd, colors, diff }));
  if (!result.ok)
    throw blockedError(
      findings.filter(({ severity }) => severity === 'error'),
      cwd,
    );
  if (result.backup) report.notice('`tfx migrate --undo` restores the files.');
  return result.changed && request.detailedExitcode ? 2 : 0;
}

export async function runUndo({ context, output }: Printer, flags: Flags): Promise<number> {
  const { cwd } = context;
  const { dryRun = false } = flags;
  const { roots, changes } = await undoMigration(context, { ...flags, directory: cwd });
  const changed = changes.length > 0;
  const diff = dryRun ? diffOf(changes, cwd) : undefined;
  const data = {
    ...{ ok: true, changed, dryRun, diff },
    roots: roots.map((root) => ({ root, status: dryRun ? 'ready' : 'restored' })),
    files: changes.map(({ path }) => path),
  };
  output(data, () => {
    if (!changed) return ['The files are already as they were.'];
    return diff
      ? [diff.trimEnd()]
      : changes.map(({ path, after }) =>
          printable(`${after ? 'Restored' : 'Removed'} ${displayPath(path, cwd)}`),
        );
  });
  return changed && flags.detailedExitcode ? 2 : 0;
}
