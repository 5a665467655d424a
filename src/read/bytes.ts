/** A source may overwrite a chunk once the next one is asked for. */
export type Bytes = AsyncIterable<Uint8Array>;

/** The first header of a tar file. */
export const HEAD_BYTES = 512;

/** The first bytes, in Latin-1. */
export function headOf(bytes: Uint8Array, length = HEAD_BYTES): string {
  return Buffer.from(bytes.subarray(0, length)).toString('latin1');
}

/** The first bytes in Latin-1, and the whole stream. */
export async function peek(bytes: Bytes, length = HEAD_BYTES): Promise<[head: string, whole: Bytes]> {
  const iterator = bytes[Symbol.asyncIterator]();
  const chunks: Uint8Array[] = [];
  let failure: { error: unknown } | undefined;
  for (let size = 0; size < length; ) {
    const next = await iterator.next().catch((error) => {
      failure = { error };
    });
    if (!next || next.done) break;
    size += next.value.length;
    chunks.push(size < length ? Buffer.from(next.value) : next.value);
  }
  const first = chunks.length === 1 ? (chunks[0] as Uint8Array) : Buffer.concat(chunks);
  return [headOf(first, length), rejoined(first, failure, iterator)];
}

async function* rejoined(
  first: Uint8Array,
  failure: { error: unknown } | undefined,
  rest: AsyncIterator<Uint8Array>,
): Bytes {
  try {
    yield first;
    if (failure) throw failure.error;
    yield* { [Symbol.asyncIterator]: () => rest };
  } finally {
    await rest.return?.();
  }
}

/** Copies of at most `size` bytes, which their receiver may keep. */
export async function* pieces(bytes: Bytes, size: number): AsyncGenerator<Buffer> {
  for await (const chunk of bytes) {
    for (let at = 0; at < chunk.length; at += size) yield Buffer.from(chunk.subarray(at, at + size));
  }
}

export async function* counting(bytes: Bytes, count: (length: number) => void): Bytes {
  for await (const chunk of bytes) {
    count(chunk.length);
    yield chunk;
  }
}
