// Which stated versions move along with the pins, and why the others do not.
import { remember } from '../base/cache.js';
import type { Context } from '../base/context.js';
import { displayPath } from '../base/reporter.js';
import { editableText } from '../base/text.js';
import { replaceSpans } from '../hcl/text-edit.js';
import { changedMeanwhile } from '../project/journal/transaction.js';
import type { FileEdit } from '../project/pins/edits.js';
import { specOf } from '../project/pins/pins.js';
import { admits, covers } from '../project/stated/stated.js';
import type { StatedVersion } from '../project/stated/stated.js';
import { constraintsOn, refusalsOf } from '../resolve/constraints.js';
import { orWarn } from '../tools/source-file.js';
import { coversVersion } from '../version/spec.js';
import type { PinPlan } from './pin-plan.js';
import { judgedIn, nearestPin, toolsUsedIn } from './pinned.js';

export interface StatedMove {
  stated: StatedVersion;
  /** Absent where it is left as it is. */
  target?: string;
  /** Why it is left. */
  reason?: string;
}

/** Whether a root that does not move could run the stated version, and could not run the target. */
function needsOldVersion(
  context: Context,
  root: string,
  { tool, version }: StatedVersion,
  target: string,
): boolean {
  if (!toolsUsedIn(context, root).includes(tool)) return false;
  const pin = nearestPin(context, tool, root)?.pin;
  const { requirements } = constraintsOn(context, tool, root);
  const takes = (each: string): boolean =>
    (!pin || coversVersion(specOf(pin), each)) && refusalsOf(requirements, each).length === 0;
  return takes(version) && !takes(target);
}

function decide(context: Context, stated: StatedVersion, plans: PinPlan[], stayers: string[]): StatedMove[] {
  const covered = plans.filter(
    (plan) => plan.tool === stated.tool && judgedIn(plan).some((root) => covers(stated, root)),
  );
  const named = covered.filter(({ version }) => admits(stated, version));
  const leave = (reason: string): StatedMove[] => [{ stated, reason }];
  if (named.length === 0) {
    const fitsSome = covered.length === 0 || covered.some(({ target }) => admits(stated, target));
    return fitsSome ? [] : leave(`it did not name the old version, ${covered[0]!.version}`);
  }
  const { target } = named[0]!;
  if (!stated.exact) return named.every((plan) => admits(stated, plan.target)) ? [] : leave('it is a range');
  if (!stated.editable) return leave('a digest, a checksum or another tool goes with it');
  if (named.some((plan) => plan.target !== target))
    return leave('the roots that it covers go to different versions');
  const stayer = stayers.find(
    (root) => covers(stated, root) && orWarn([], () => needsOldVersion(context, root, stated, target)),
  );
  return stayer
    ? leave(`it also covers ${displayPath(stayer, context.cwd)}, which stays`)
    : [{ stated, target }];
}

/** `plans` are those of the pins that move, and `roots` all of the repository's. */
export function planStatedMoves(
  context: Context,
  versions: readonly StatedVersion[],
  plans: PinPlan[],
  roots: readonly string[],
): StatedMove[] {
  const stayers = new Map<string, string[]>();
  return versions.flatMap((stated) => {
    const staying = remember(stayers, stated.tool.name, () => {
      const moving = new Set(plans.flatMap((plan) => (plan.tool === stated.tool ? plan.roots : [])));
      return roots.filter((root) => !moving.has(root));
    });
    return decide(context, stated, plans, staying);
  });
}

/** One edit for each file, of nothing but the versions' own bytes. */
export function statedEdits({ recorder }: Context, moves: readonly StatedMove[]): FileEdit[] {
  const byFile = new Map<string, StatedMove[]>();
  for (const move of moves) if (move.target) remember(byFile, move.stated.file, () => []).push(move);
  return [...byFile].map(([path, inFile]) => {
    const before = recorder.read(path);
    const { text, encode } = editableText(before ?? Buffer.alloc(0));
    // The search for stated versions read the file apart from this recorder.
    if (inFile.some(({ stated }) => text.slice(stated.start, stated.end) !== stated.version))
      throw changedMeanwhile(path);
    const replacements = inFile.map(({ stated: { start, end }, target }) => ({ start, end, text: target! }));
    return { path, before, after: encode(replaceSpans(text, replacements)) };
  });
}
