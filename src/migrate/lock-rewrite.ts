// Edits a lock file's text in place. What the engine wrote comes out as the target would write it,
// and what a person added stays.
import type { Span } from '../hcl/syntax.js';
import { LOCK_HEADER } from '../project/lockfile/engine.js';
import { lineEndOf } from '../base/text.js';
import { hashLines } from '../project/lockfile/format.js';
import type { Engine } from '../tools/index.js';
import { addressOf, compareAddresses } from '../project/lockfile/parse.js';
import type { LockEntry, LockFile } from '../project/lockfile/parse.js';
import type { Move } from './lock-moves.js';
import { replaceSpans } from '../hcl/text-edit.js';

const COMMENT = /(?:#|\/\/)[^\r\n]*|\/\*[^]*?\*\//g;
const LINE_COMMENT = /^[ \t]*(?:#|\/\/)/;
const HEADER_LINE = /^# (?:This file is maintained automatically|Manual edits may be lost)/;
const TRAILING_COMMENT = /[ \t]*(?:#|\/\/)[^\r\n]*/y;

/** An entry with the comments that touch it, which go where it goes. */
interface Chunk {
  address: string;
  above: string;
  block: string;
  after: string;
}

function commentsAbove(gap: string): string {
  const lines = gap.split(/(?<=\n)/);
  const last = lines.findLastIndex(
    (line) => !LINE_COMMENT.test(line) || HEADER_LINE.test(line) || line.includes('*/'),
  );
  return lines.slice(last + 1).join('');
}

/** `gaps` is the text before each chunk, and then that after the last. */
function split({ text, entries }: LockFile): { gaps: string[]; chunks: Chunk[] } {
  const gaps: string[] = [];
  let done = 0;
  const chunks = entries.map((entry) => {
    const above = commentsAbove(text.slice(done, entry.start));
    gaps.push(text.slice(done, entry.start - above.length));
    TRAILING_COMMENT.lastIndex = entry.end;
    const after = TRAILING_COMMENT.exec(text)?.[0] ?? '';
    done = entry.end + after.length;
    return { address: addressOf(entry), above, block: text.slice(entry.start, entry.end), after };
  });
  return { gaps: [...gaps, text.slice(done)], chunks };
}

/** The comments in `span`, whose `strings` may look like comments and are passed over. */
function commentsIn(text: string, span: Span, strings: Span[]): string[] {
  const cuts = strings.map(({ start, end }) => ({
    start: start - span.start,
    end: end - span.start,
    text: '',
  }));
  return replaceSpans(text.slice(span.start, span.end), cuts).match(COMMENT) ?? [];
}

function withHashes(text: string, entry: LockEntry, hashes: string[], lineEnd: string): string {
  const { start, end, hashList } = entry;
  const comments = hashList ? commentsIn(text, hashList, hashList.items) : [];
  const items = [...comments, ...hashLines(hashes)];
  const lines = hashes.length > 0 ? ['hashes = [', ...items.map((item) => `  ${item}`), ']'] : comments;
  const argument = lines.join(`${lineEnd}  `);
  if (hashList) {
    const before = text.slice(start, hashList.start);
    return (argument ? before + argument : before.trimEnd()) + text.slice(hashList.end, end);
  }
  const block = text.slice(start, end);
  if (!argument) return block;
  // A block on one line can hold only one argument.
  const opened = block
    .slice(0, -1)
    .trimEnd()
    .replace(/\{[ \t]*(?=version)/, `{${lineEnd}  `);
  return `${opened}${lineEnd}  ${argument}${lineEnd}}`;
}

export function rewriteLock(lock: LockFile, target: Engine, moves: readonly Move[]): Buffer {
  const { text } = lock;
  const lineEnd = lineEndOf(text);
  const { gaps, chunks } = split(lock);
  const byAddress = new Map(chunks.map((chunk) => [chunk.address, chunk]));
  const changes = moves.filter(({ action }) => action !== 'kept');

  for (const { entry, action, hashes } of changes) {
    const old = byAddress.get(addressOf(entry))!;
    const address = addressOf({ ...entry, host: target.registryHost });
    if (action !== 'copied') byAddress.delete(old.address);
    if (action === 'merged') {
      const inside = commentsIn(
        text,
        { start: entry.start, end: entry.end + old.after.length },
        entry.hashList?.items ?? [],
      );
      byAddress.get(address)!.above += old.above + inside.map((comment) => comment + lineEnd).join('');
      continue;
    }
    const block = (hashes ? withHashes(text, entry, hashes, lineEnd) : old.block).replace(
      `"${old.address}"`,
      `"${address}"`,
    );
    byAddress.set(
      address,
      action === 'copied' ? { address, block, above: '', after: '' } : { ...old, address, block },
    );
  }

  const ordered =
    changes.length > 0
      ? [...byAddress.values()].sort((a, b) => compareAddresses(a.address, b.address))
      : chunks;
  const tail = gaps.pop()!;
  const gapBefore = (index: number): string => gaps[index] ?? lineEnd + lineEnd;
  const spareComments = gaps.slice(ordered.length).map((gap) => gap.trimEnd());
  const body = ordered.map(({ above, block, after }, index) => gapBefore(index) + above + block + after);
  const rewritten = [...body, ...spareComments, tail].join('');
  return lock.encode(rewritten.replace(LOCK_HEADER, `$1${target.name}$3`));
}
