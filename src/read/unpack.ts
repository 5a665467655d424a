import { createGunzip } from 'node:zlib';
import { messageOf } from '../errors.js';
import { type Bytes, counting, peek, pieces } from './bytes.js';
import { DamagedData, ExpansionMeter, PastLimit } from './expansion.js';
import { foreignEncoding, toUtf8 } from './text.js';

export { DamagedData };

/** Bytes that are not text. The message says what they are. */
export class NotText extends Error {}

const MAX_LAYERS = 3;
/** What the zstd tool itself opens without being told to. The window is held in memory, and moved for every block. */
const MAX_WINDOW_BYTES = 2 ** 27;

const BINARY_KINDS: [magic: string, kind: string][] = [
  ['PAR1', 'a Parquet file'],
  ['ARROW1', 'an Arrow file'],
  ['SQLite f', 'an SQLite database'],
  ['PK\x03\x04', 'a ZIP archive'],
  ['\xfd7zXZ', 'xz data; unpack it first'],
  ['BZh9', 'bzip2 data; unpack it first'],
  ['\x04\x22\x4d\x18', 'LZ4 data; unpack it first'],
  ['7z\xbc\xaf', 'a 7z archive; unpack it first'],
  ['Rar!\x1a', 'a RAR archive; unpack it first'],
  ['\x89PNG', 'an image'],
  ['\xff\xd8\xff', 'an image'],
  ['GIF8', 'an image'],
  ['%PDF', 'a PDF file'],
];

export interface Unpacked {
  /** The first bytes, in Latin-1. */
  head: string;
  bytes: Bytes;
  wasWrapped: boolean;
}

/** What lies inside any gzip, zstd and UTF-16. Content decides, never a file name. */
export async function unpack(source: Bytes, meter = new ExpansionMeter()): Promise<Unpacked> {
  const noteRead = (length: number) => {
    meter.read += length;
  };
  let [head, bytes] = await peek(counting(source, noteRead));
  let layers = 0;
  for (let inflate = inflaterFor(head); inflate; inflate = inflaterFor(head)) {
    if (++layers > MAX_LAYERS)
      throw new PastLimit(`it is compressed more than ${MAX_LAYERS} times over; unpack it first`);
    [head, bytes] = await peek(counting(inflate(bytes), (length) => meter.produce(length)));
  }
  const encoding = foreignEncoding(Buffer.from(head, 'latin1'));
  if (encoding) [head, bytes] = await peek(toUtf8(bytes, encoding));
  return { head, bytes, wasWrapped: layers > 0 || encoding !== undefined };
}

/** What a file that starts with `head` is, if it is known not to be text. */
export function binaryKind(head: string): string | undefined {
  return isTar(head) ? 'a tar archive' : BINARY_KINDS.find(([magic]) => head.startsWith(magic))?.[1];
}

export function isTar(head: string): boolean {
  return head.startsWith('ustar\0', 257) || head.startsWith('ustar  ', 257);
}

export function isZip(head: string): boolean {
  return head.startsWith('PK\x03\x04') || head.startsWith('PK\x05\x06');
}

/** Whether a file that starts with `head` can hold more bytes than it has. */
export function canExpand(head: string): boolean {
  return isZip(head) || isTar(head) || inflaterFor(head) !== undefined;
}

function inflaterFor(head: string): ((bytes: Bytes) => Bytes) | undefined {
  if (head.startsWith('\x1f\x8b')) return gunzip;
  const isSkippableFrame = /^[\x50-\x5f]/.test(head) && head.startsWith('\x2a\x4d\x18', 1);
  return isSkippableFrame || head.startsWith('\x28\xb5\x2f\xfd') ? unzstd : undefined;
}

// Small enough that one piece cannot fill memory: gzip expands up to 1,000 times, and zstd 32,000 times.
const PIECE_BYTES = 32 * 1024;
const ZSTD_PIECE_BYTES = 2 * 1024;

async function* gunzip(bytes: Bytes): Bytes {
  const stream = createGunzip({ chunkSize: 256 * 1024 });
  const output: Buffer[] = [];
  let failure: unknown;
  stream.on('data', (chunk: Buffer) => output.push(chunk));
  stream.on('error', (error) => {
    failure = error;
  });
  const closed = new Promise((resolve) => stream.on('close', resolve));
  let fed = 0;
  try {
    for await (const piece of pieces(bytes, PIECE_BYTES)) {
      if (stream.bytesWritten === fed) {
        await new Promise((resolve) => {
          stream.once('close', resolve).write(piece, () => resolve(stream.off('close', resolve)));
        });
      }
      yield* output.splice(0);
      fed += piece.length;
      // zlib stops at NUL padding without a word, whatever comes after it.
      const unread = piece.subarray(Math.max(0, piece.length - (fed - stream.bytesWritten)));
      if (unread.some(Boolean)) failure ??= 'more data after its end';
      if (failure) break;
    }
    stream.end();
    await closed;
    yield* output;
  } finally {
    stream.destroy();
  }
  if (failure) throw new DamagedData(`gzip data is cut short or damaged (${messageOf(failure)})`);
}

async function* unzstd(bytes: Bytes): Bytes {
  const { Decompress } = await import('fzstd');
  const output: Uint8Array[] = [];
  const stream = new Decompress((chunk) => {
    // fzstd has no option for this, and keeps the frame's window in `s.w`.
    if (((stream as unknown as { s?: { w?: Uint8Array } }).s?.w?.length ?? 0) > MAX_WINDOW_BYTES)
      throw new PastLimit(`its zstd window is larger than ${MAX_WINDOW_BYTES / 2 ** 20} MiB; unpack it first`);
    output.push(chunk);
  });
  function* feed(piece: Uint8Array, last: boolean): Iterable<Uint8Array> {
    let failure: unknown;
    try {
      stream.push(piece, last);
    } catch (error) {
      if (error instanceof PastLimit) throw error;
      failure = error;
    }
    yield* output.splice(0);
    if (failure) throw new DamagedData(`zstd data is cut short or damaged (${messageOf(failure)})`);
  }
  for await (const piece of pieces(bytes, ZSTD_PIECE_BYTES)) yield* feed(piece, false);
  yield* feed(new Uint8Array(0), true);
}
