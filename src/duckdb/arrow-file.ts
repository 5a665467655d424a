import { RecordBatchFileWriter } from 'apache-arrow';
import { toRecordBatch } from './arrow.js';
import type { Piece } from './database.js';

class CountingWriter extends RecordBatchFileWriter {
  get bytesWritten(): number {
    return this._position;
  }
}

/** The bytes of an Arrow IPC file. The writer queues without limit, so it is drained after each batch. */
export async function* arrowFile(pieces: AsyncIterable<Piece>): AsyncGenerator<Uint8Array> {
  const writer = new CountingWriter();
  const queue = writer[Symbol.asyncIterator]();
  let drained = 0;
  for await (const piece of pieces) {
    writer.write(toRecordBatch(piece));
    while (drained < writer.bytesWritten) {
      const { value } = await queue.next();
      drained += value.length;
      yield value;
    }
  }
  writer.finish();
  yield* queue;
}
