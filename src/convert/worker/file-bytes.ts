import { closeSync, openSync, readSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { systemCode } from '../../errors.js';
import type { InputFile } from '../../inputs/input.js';
import { CHUNK_BYTES } from '../../read/kernel.js';
import { kernelBuffer } from '../../read/lifted.js';

const spareBuffers = [kernelBuffer()];

/** Reads with blocking calls, so it is for worker threads. Each chunk is overwritten by the next. */
export async function* fileBytes(
  file: InputFile,
  onRead: (chunk: Uint8Array) => void = () => {},
  range?: { start: number; end: number },
): AsyncGenerator<Buffer> {
  const fd = file.fd ?? openSync(file.path, 'r');
  const buffer = spareBuffers.pop() ?? Buffer.allocUnsafeSlow(CHUNK_BYTES);
  try {
    for (let at = range?.start ?? 0; ; ) {
      const length = range ? readSync(fd, buffer, 0, Math.min(CHUNK_BYTES, range.end - at), at) : readSome(fd, buffer);
      at += length ?? 0;
      if (length === 0) return;
      if (length === null) await setTimeout(5);
      else {
        onRead(buffer.subarray(0, length));
        yield buffer.subarray(0, length);
      }
    }
  } finally {
    spareBuffers.push(buffer);
    if (file.fd === undefined) closeSync(fd);
  }
}

/** Null if a non-blocking pipe has nothing yet. */
function readSome(fd: number, buffer: Buffer): number | null {
  try {
    return readSync(fd, buffer);
  } catch (error) {
    if (systemCode(error) === 'EAGAIN') return null;
    if (systemCode(error) === 'EOF') return 0;
    throw error;
  }
}
