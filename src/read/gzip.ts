import { constants, createGunzip, gunzipSync } from 'node:zlib';
import { messageOf, systemCode } from '../errors.js';
import { type Bytes, pieces } from './bytes.js';
import { DamagedData, tooLarge, Unusable } from './expansion.js';

/** Small enough that one piece cannot fill memory: gzip expands up to 1,000 times. */
const PIECE_BYTES = 32 * 1024;
const MORE_DATA = 'more data after its end';

export function isGzip(head: string): boolean {
  return head.startsWith('\x1f\x8b');
}

export async function* gunzip(bytes: Bytes): Bytes {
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
      if (unread.some(Boolean)) failure ??= MORE_DATA;
      if (failure) break;
    }
    stream.end();
    await closed;
    yield* output;
  } finally {
    stream.destroy();
  }
  if (failure) throw damaged(failure);
}

/** As `gunzip`, for data in memory and a caller that cannot wait. Node has no gzip stream that blocks. */
export function* gunzipWhole(data: Buffer, maxBytes: number): Generator<Uint8Array> {
  const inflate = (finishFlush: number) => {
    try {
      const result = gunzipSync(data, { finishFlush, maxOutputLength: maxBytes, info: true });
      return result as unknown as { buffer: Buffer; engine: { bytesWritten: number } };
    } catch (error) {
      throw systemCode(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge(maxBytes) : damaged(error);
    }
  };
  let whole: ReturnType<typeof inflate>;
  try {
    whole = inflate(constants.Z_FINISH);
  } catch (error) {
    // If only its end is missing, this gives what there is.
    if (error instanceof DamagedData) yield inflate(constants.Z_SYNC_FLUSH).buffer;
    throw error;
  }
  yield whole.buffer;
  if (data.subarray(whole.engine.bytesWritten).some(Boolean)) throw damaged(MORE_DATA);
}

function damaged(error: unknown): Error {
  const message = `gzip data is cut short or damaged (${messageOf(error)})`;
  // A wrong checksum shows that bytes which were handed on are wrong.
  return message.includes('incorrect data check') ? new Unusable(message) : new DamagedData(message);
}
