// zstd, by the reference library. Its binding neither says where a frame ends nor gives what it had decoded
// when it meets damage, so it is fed one block at a time.
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type { _NapiBindings } from '@cloudpss/zstd/napi';
import { messageOf } from '../errors.js';
import type { Bytes } from './bytes.js';
import { DamagedData, PastLimit, Unusable } from './expansion.js';

const FRAME_MAGIC = 0xfd2fb528;
const MAX_BLOCK_BYTES = 128 * 1024;
const RUN_BLOCK = 1;

/** Decoders that ended cleanly. One holds a window of up to 128 MiB, which the garbage collector cannot see. */
const idle: InstanceType<typeof _NapiBindings.Decompressor>[] = [];
let binding: typeof _NapiBindings | undefined;

/** Loads the addon on first use. Its package's own entry is an ES module, and a sidecar's reader cannot wait for one. */
function zstdLibrary(): typeof _NapiBindings {
  if (binding) return binding;
  const manifest = createRequire(import.meta.url).resolve('@cloudpss/zstd/package.json');
  binding = createRequire(manifest)('node-gyp-build')(dirname(manifest)) as typeof _NapiBindings;
  return binding;
}

const compressors = new Map<number, InstanceType<typeof _NapiBindings.Compressor>>();

let contextLock: Int32Array | undefined;

/**
 * The addon's own `compress` takes a quarter less time than its stream, but has one context for the whole process, and two
 * threads in it corrupt each other's data. Threads that share `lock` take turns.
 */
export function shareContext(lock: Int32Array): void {
  contextLock = lock;
}

/** One frame. It never waits for its turn. */
export function compress(bytes: Buffer, level: number): Buffer {
  if (!contextLock || Atomics.exchange(contextLock, 0, 1)) return compressAsStream(bytes, level);
  try {
    return zstdLibrary().compress(bytes, level);
  } finally {
    Atomics.store(contextLock, 0, 0);
  }
}

function compressAsStream(bytes: Buffer, level: number): Buffer {
  const compressor = compressors.get(level) ?? new (zstdLibrary().Compressor)(level);
  compressors.set(level, compressor);
  const pieces: Buffer[] = [];
  const keep = (piece: Buffer) => void pieces.push(piece);
  compressor.data(bytes, keep);
  compressor.end(keep);
  return pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
}

export function decompress(bytes: Uint8Array): Buffer {
  return Buffer.concat([...unzstdWhole(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length))]);
}

export function isZstd(head: string): boolean {
  return head.startsWith('\x28\xb5\x2f\xfd') || (/^[\x50-\x5f]/.test(head) && head.startsWith('\x2a\x4d\x18', 1));
}

/** The next bytes of a frame. With those of a `block` or an `end`, all that came so far can be decoded. */
type Part = [kind: 'header' | 'block' | 'end', length: number];

/** Follows frames as RFC 8878 lays them out. It is sent the bytes of each part that it names. */
function* partsOfFrames(): Generator<Part, never, Buffer> {
  for (;;) {
    const magic = yield ['header', 4];
    if (!isZstd(magic.toString('latin1'))) throw damaged('more data after its end');
    if (magic.readUInt32LE() !== FRAME_MAGIC) {
      let left = (yield ['header', 4]).readUInt32LE();
      for (; left > MAX_BLOCK_BYTES; left -= MAX_BLOCK_BYTES) yield ['block', MAX_BLOCK_BYTES];
      yield ['end', left];
      continue;
    }
    const flags = (yield ['header', 1]).readUInt8();
    const [isSingleSegment, checksumBytes] = [flags & 0x20, flags & 0x04 ? 4 : 0];
    const contentSizeBytes = flags >> 6 ? 1 << (flags >> 6) : isSingleSegment ? 1 : 0;
    const dictionaryIdBytes = (1 << (flags & 3)) >> 1;
    yield ['header', (isSingleSegment ? 0 : 1) + dictionaryIdBytes + contentSizeBytes];
    for (let isLast = false; !isLast; ) {
      const header = (yield ['header', 3]).readUIntLE(0, 3);
      const length = ((header >> 1) & 3) === RUN_BLOCK ? 1 : header >> 3;
      isLast = Boolean(header & 1);
      yield isLast ? ['end', length + checksumBytes] : ['block', length];
    }
  }
}

export async function* unzstd(bytes: Bytes): Bytes {
  const reader = new ZstdReader();
  for await (const chunk of bytes) yield* reader.push(chunk);
  yield* reader.end();
}

export function* unzstdWhole(data: Buffer): Generator<Uint8Array> {
  const reader = new ZstdReader();
  yield* reader.push(data);
  yield* reader.end();
}

/** Decodes any number of frames, in pieces of at most 128 KiB. */
class ZstdReader {
  private readonly decoder = idle.pop() ?? new (zstdLibrary().Decompressor)();
  private readonly parts = partsOfFrames();
  private part = this.parts.next().value;
  /** Input that has not been decoded, and how much of it belongs to the parts before `part`. */
  private held: Buffer = Buffer.alloc(0);
  private passed = 0;
  private isInFrame = false;

  /** The caller may reuse `chunk` afterwards. */
  *push(chunk: Uint8Array): Generator<Uint8Array> {
    this.held = Buffer.concat([this.held, chunk]);
    while (this.passed + this.part[1] <= this.held.length) {
      const [kind, length] = this.part;
      const bytes = this.held.subarray(this.passed, this.passed + length);
      this.passed += length;
      if (kind !== 'header') {
        yield* this.decode(this.held.subarray(0, this.passed));
        this.held = this.held.subarray(this.passed);
        this.passed = 0;
        this.isInFrame = kind === 'block';
      }
      this.part = this.parts.next(bytes).value;
    }
  }

  *end(): Generator<Uint8Array> {
    if (this.held.length || this.isInFrame) {
      yield* this.decode(this.held);
      throw damaged('unexpected end of file');
    }
    idle.push(this.decoder);
  }

  private decode(input: Buffer): Buffer[] {
    const output: Buffer[] = [];
    try {
      this.decoder.data(input, (bytes) => output.push(bytes));
    } catch (error) {
      const reason = messageOf(error);
      if (/too much memory/.test(reason))
        throw new PastLimit('its zstd window is larger than 128 MiB; unpack it first');
      if (/dictionary/i.test(reason)) throw new Unusable('its zstd data needs a dictionary; unpack it first');
      // The blocks that were handed on are now known to be wrong.
      if (/checksum/.test(reason) && this.isInFrame) throw new Unusable(damaged(reason).message);
      throw damaged(reason);
    }
    return output;
  }
}

function damaged(reason: string): DamagedData {
  return new DamagedData(`zstd data is cut short or damaged (${reason})`);
}
