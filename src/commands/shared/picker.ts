import { TfxError } from '../../errors.js';
import { releasedVersions } from '../../install/resolve.js';
import { asIntended, constraintsOn, refusalsOf } from '../../resolve/constraints.js';
import { engineOf } from '../../resolve/needs.js';
import { statedFor } from '../../project/stated/stated.js';
import { installedVersions } from '../../store/layout.js';
import type { Context } from '../../base/context.js';
import { displayPlace } from '../../base/reporter.js';
import { printable } from '../../base/text.js';
import { COMPANIONS, isEngine, otherEngine } from '../../tools/index.js';
import type { Tool } from '../../tools/index.js';
import { parseSpec } from '../../version/spec.js';
import { isPrerelease, newestFirst } from '../../version/version.js';
import type { ToolAndSpec } from './arguments.js';

interface Choice {
  name: string;
  value: { tool: Tool; version: string };
  /** What a search is matched against. */
  words: string[];
  /** Shown only to a search that names a prerelease. */
  isHidden: boolean;
  isStated: boolean;
  /** The module accepts it, as its constraints were meant. */
  fits: boolean;
}

async function choicesFor(context: Context, tool: Tool, askIndex: boolean): Promise<Choice[]> {
  const installed = installedVersions(context, tool);
  // Without an index there is still what is installed.
  const released = askIndex ? await releasedVersions(context, tool).catch(() => []) : [];
  const { requirements } = constraintsOn(context, tool, context.cwd);
  const { agreed } = await statedFor(context, tool, context.cwd);
  return newestFirst([...installed, ...released]).map((version) => {
    const isStated = version === agreed?.version;
    const notes = [
      ...(isStated ? [`stated in ${printable(displayPlace(agreed, context.cwd))}`] : []),
      ...(installed.includes(version) ? ['installed'] : []),
      ...(refusalsOf(requirements, version).length > 0 ? ['refused here'] : []),
    ];
    const name = `${tool.name} ${version}${notes.length > 0 ? `  (${notes.join(', ')})` : ''}`;
    const words = [tool.name, ...tool.aliases, version, ...version.split('-').slice(1), ...notes];
    return {
      name,
      value: { tool, version },
      words,
      isHidden: isPrerelease(version) && !installed.includes(version) && !isStated,
      isStated,
      fits: refusalsOf(requirements.map(asIntended), version).length === 0,
    };
  });
}

/** A searchable list of versions, this directory's engine first. */
export async function pickVersion(context: Context): Promise<ToolAndSpec> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    throw new TfxError('usage', 'Name a tool: the list to pick from needs a terminal.', {
      hint: 'For example: tfx use tofu 1.6',
    });
  }
  const engine = engineOf(context, context.cwd);
  // Listing the other tools spends GitHub's small allowance of requests, so it is not done unasked.
  const lists = [engine, otherEngine(engine), ...COMPANIONS].map((tool) =>
    choicesFor(context, tool, isEngine(tool)),
  );
  const choices = (await Promise.all(lists)).flat();
  if (choices.length === 0) await releasedVersions(context, engine);

  const fitting = choices.filter(({ value, fits }) => value.tool === engine && fits);
  const start =
    fitting.find(({ isStated }) => isStated) ?? fitting.find(({ value }) => !isPrerelease(value.version));

  const source = (typed = ''): Choice[] => {
    const terms = typed.toLowerCase().split(/[\s@]+/);
    const wantsPrereleases = /-|\b(alpha|beta|rc)/i.test(typed);
    return choices
      .filter(({ isHidden }) => wantsPrereleases || !isHidden)
      .filter(({ words }) => terms.every((term) => words.some((word) => word.startsWith(term))));
  };
  const { default: search } = await import('@inquirer/search');
  const escape = new AbortController();
  const onKey = (_text: unknown, key?: { name?: string }): void => {
    if (key?.name === 'escape') escape.abort();
  };
  process.stdin.on('keypress', onKey);
  try {
    const message = 'Which version? Type to search:';
    const { tool, version } = await search(
      { message, source, pageSize: 12, default: start?.value },
      { output: process.stderr, signal: escape.signal },
    );
    return { tool, spec: parseSpec(version) };
  } catch (cause) {
    if ((cause as Error).name !== 'ExitPromptError' && !escape.signal.aborted) throw cause;
    throw new TfxError('cancelled', 'Cancelled; nothing was changed.', { cause });
  } finally {
    process.stdin.off('keypress', onKey);
  }
}
