// Which engine and version made a saved plan. The file is a zip, whose `tfplan` entry is a protobuf message.
import { statSync } from 'node:fs';
import { LOCK_FILE, LOCK_HEADER } from '../../project/lockfile/engine.js';
import { withZip } from '../../release/zip.js';
import type { Zip } from '../../release/zip.js';
import type { SavedPlan } from '../../resolve/resolution.js';
import { terraform, tofu } from '../../tools/index.js';
import type { Engine } from '../../tools/index.js';
import { isAtLeast, parseVersion } from '../../version/version.js';

const MAX_PLAN_BYTES = 1024 ** 3;
const MAX_LOCK_BYTES = 16 * 1024 ** 2;
const MAX_VERSION_BYTES = 100;
const MAX_FIELDS = 5_000_000;

const VERSION_FIELD = 14;
const VARINT = 0;
const LENGTH_PREFIXED = 2;
/** The sizes of the other wire types. */
const FIXED_SIZES: Record<number, number> = { 1: 8, 5: 4 };
const MAX_VARINT_BYTES = 10;

/** Finds the version among the message's top-level fields, piece by piece, since a plan can be very large. */
export class VersionScanner {
  version: string | undefined;
  /** The start of a field whose end has not arrived. */
  private unread: Buffer = Buffer.alloc(0);
  private bytesToSkip = 0;
  private fields = 0;

  /** Throws on anything but a protobuf message. */
  push(piece: Buffer): void {
    const bytes = Buffer.concat([this.unread, piece]);
    let fieldStart = this.bytesToSkip;
    let offset = fieldStart;
    const varint = (): number => {
      for (let value = 0, index = 0; index < MAX_VARINT_BYTES; index++) {
        const byte = bytes[offset++];
        if (byte === undefined) return NaN;
        value += (byte & 0x7f) * 128 ** index;
        if (byte < 0x80) return value;
      }
      throw new Error('a number has no end');
    };
    for (; fieldStart < bytes.length; fieldStart = offset) {
      const key = varint();
      const type = key % 8;
      const value = type === VARINT || type === LENGTH_PREFIXED ? varint() : 0;
      if (Number.isNaN(key + value)) break;
      const size = type === VARINT ? 0 : type === LENGTH_PREFIXED ? value : FIXED_SIZES[type];
      if (size === undefined || this.fields++ > MAX_FIELDS) throw new Error('it is not a plan');
      if (key === VERSION_FIELD * 8 + LENGTH_PREFIXED && size <= MAX_VERSION_BYTES) {
        if (offset + size > bytes.length) break;
        this.version = bytes.toString('utf8', offset, offset + size);
      }
      offset += size;
    }
    this.unread = bytes.subarray(fieldStart);
    this.bytesToSkip = Math.max(fieldStart - bytes.length, 0);
  }
}

async function versionIn(zip: Zip): Promise<string | undefined> {
  const entry = zip.entries.find(({ fileName }) => fileName === 'tfplan');
  if (!entry || entry.uncompressedSize > MAX_PLAN_BYTES) return undefined;
  const scanner = new VersionScanner();
  await zip.read(entry, (piece) => scanner.push(piece));
  // A distribution's build of 1.9.8 may call itself 1.9.8-dev.
  return scanner.version && parseVersion(scanner.version.replace(/-dev$/, ''));
}

async function engineIn(zip: Zip, version: string): Promise<Engine | undefined> {
  const entry = zip.entries.find(({ fileName }) => fileName === LOCK_FILE);
  let start: string | undefined;
  if (entry && entry.uncompressedSize <= MAX_LOCK_BYTES)
    await zip.read(entry, (piece) => (start ??= piece.toString()));
  const program = LOCK_HEADER.exec(start ?? '')?.[2];
  if (program) return program === terraform.name ? terraform : tofu;
  return isAtLeast(version, tofu.releases.oldest) ? undefined : terraform;
}

/** Undefined for an encrypted or damaged plan, and for any other file: the engine has the last word on those. */
export async function makerOfPlan(file: string): Promise<SavedPlan | undefined> {
  try {
    // Reading a pipe would use it up.
    if (!statSync(file).isFile()) return undefined;
    return await withZip(file, async (zip) => {
      const version = await versionIn(zip);
      return version ? { file, version, engine: await engineIn(zip, version) } : undefined;
    });
  } catch {
    return undefined;
  }
}
