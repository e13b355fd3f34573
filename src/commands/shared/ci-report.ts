import type { Service } from '../../ci/service.js';
import type { CiResult } from '../../ci/set-up.js';
import { exportLines } from '../../ci/shell.js';
import { findingFrom, TfxError, warning } from '../../errors.js';
import type { Finding } from '../../errors.js';
import { findingData } from '../../resolve/describe.js';
import type { Context } from '../../base/context.js';
import { describeProblem } from '../../base/reporter.js';
import type { Invocation } from './command.js';
import { groupFindings } from './grouped-findings.js';
import { jsonText } from './json.js';

/** `eval "$(tfx ci)"` loses tfx's exit status, and has that of the last line instead. */
const FAILING_LINE = 'false # tfx ci failed';
/** GitHub shows no more than this of a step's warnings. */
const MAX_ANNOTATIONS = 10;

export function failure(failures: Finding[], cwd: string): TfxError {
  const [first, ...others] = groupFindings(failures, cwd) as [Finding, ...Finding[]];
  const message = [first.message, ...others.map((finding) => `  ${describeProblem(finding, cwd)}`)].join(
    '\n',
  );
  return new TfxError(first.code, message, { file: first.file, line: first.line });
}

function asJson({ handover, roots, findings, failures }: CiResult): string {
  const { outputs, shims, variables } = handover;
  const tools = roots.map(({ directory, resolutions }) => ({
    folder: directory,
    tools: resolutions.map(({ tool, version, path }) => ({ tool: tool.name, version, path })),
  }));
  const data = {
    ok: failures.length === 0,
    ...outputs,
    shims,
    variables,
    roots: tools,
    findings: findings.map(findingData),
  };
  return jsonText(data);
}

/** Tells the service and the user what `setUp` did. Stdout is a shell script, unless it is JSON. */
export async function reportSetUp(
  { context, print, json }: Invocation<object>,
  findService: () => Service,
  setUp: (context: Context) => Promise<CiResult>,
): Promise<void> {
  let service: Service | undefined;
  let result: CiResult | undefined;
  const annotate = (findings: Finding[]): boolean => {
    if (json || !service?.annotate || findings.length === 0) return false;
    print(service.annotate(context, groupFindings(findings, context.cwd, MAX_ANNOTATIONS)).join('\n'));
    return true;
  };
  try {
    service = findService();
    result = await setUp(context);
    const { findings, failures, handover } = result;
    if (!annotate(findings)) {
      const fatal = new Set(failures);
      const others = findings.filter((finding) => !fatal.has(finding));
      for (const finding of groupFindings(others, context.cwd)) context.report.warn(finding);
    }
    const lines = await service.handOver(context, handover);
    if (json && lines.length > 0) {
      const message =
        'This service reaches later steps through stdout, so with --json they are not set up. Run `tfx ci` without it too.';
      context.report.warn(warning('not-handed-over', message));
    }
    print(json ? asJson(result) : [...lines, ...exportLines(handover)].join('\n'));
    if (failures.length > 0) throw failure(failures, context.cwd);
  } catch (error) {
    if (!result && error instanceof TfxError) annotate([findingFrom(error, 'error')]);
    if (!json) print(FAILING_LINE);
    throw error;
  }
}
