import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { createRequire } from 'node:module';
import {
  CompressionType,
  compressionRegistry,
  DataType,
  type Field,
  type RecordBatch,
  RecordBatchReader,
  util,
  type Vector,
} from 'apache-arrow';
import { messageOf } from '../errors.js';
import { type ColumnCheck, plainNumber, plainTime, withoutNulls } from './cell-values.js';
import { DamagedData, type ExpansionMeter, Unusable } from './expansion.js';
import { type JsonObject, parseData } from './json.js';
import { NotText } from './unpack.js';
import { unzstdWhole } from './zstd.js';

/** The rows of an Arrow IPC stream or file as JSON objects. One record batch is in memory at a time. */
export async function* arrowRows(
  path: string,
  isStream: boolean,
  meter: ExpansionMeter,
  check?: ColumnCheck,
): AsyncGenerator<JsonObject> {
  useCodecs(meter);
  const source = isStream ? createReadStream(path, { highWaterMark: 2 ** 20 }) : await open(path);
  try {
    const batches: AsyncIterable<RecordBatch> = await RecordBatchReader.from(source as never);
    for await (const batch of batches) {
      check?.(batch.schema.names as string[]);
      const columns = batch.schema.fields.map((field, n) => ({ field, vector: batch.getChildAt(n) as Vector }));
      for (let at = 0; at < batch.numRows; at++)
        yield withoutNulls(columns.map(({ field, vector }) => [field.name, plain(vector.get(at), field)]));
    }
  } catch (error) {
    if (error instanceof Unusable || error instanceof NotText) throw error;
    throw new DamagedData(`an Arrow file that cannot be read (${messageOf(error).split('\n')[0]})`);
  } finally {
    await source.close();
  }
}

/** Feather files are compressed by default. The library leaves the codecs to its user. */
function useCodecs(meter: ExpansionMeter): void {
  const viewOf = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const metered = (piece: Uint8Array) => {
    meter.produce(piece.length);
    return piece;
  };
  // The copies start at offset 0, as typed arrays over them need.
  compressionRegistry.set(CompressionType.ZSTD, {
    decode: (bytes) => new Uint8Array(Buffer.concat(Array.from(unzstdWhole(viewOf(bytes)), metered))),
  });
  compressionRegistry.set(CompressionType.LZ4_FRAME, {
    decode(bytes) {
      const lz4: typeof import('lz4-napi') = createRequire(import.meta.url)('lz4-napi');
      return new Uint8Array(metered(lz4.decompressFrameSync(viewOf(bytes))));
    },
  });
}

function plain(value: unknown, field: Field): unknown {
  if (value === null || value === undefined) return null;
  const type: DataType = DataType.isDictionary(field.type) ? field.type.dictionary : field.type;
  if (typeof value === 'string')
    return field.metadata.get('ARROW:extension:name') === 'arrow.json' ? (parseData(value) ?? value) : value;
  if (DataType.isTimestamp(type)) return plainTime(Number(value));
  if (DataType.isDate(type)) return plainTime(Number(value))?.slice(0, 10);
  if (DataType.isDecimal(type)) return Number(`${util.BN.decimal(value as Uint32Array)}e${-type.scale}`);
  if (typeof value === 'number' || typeof value === 'bigint') return plainNumber(value);
  // Some writers leave text unmarked.
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  const [first] = type.children ?? [];
  if (typeof value !== 'object' || !first) return value;
  const items = [...(value as Iterable<unknown>)];
  const pairs = items as [string, unknown][];
  if (DataType.isStruct(type))
    return withoutNulls(pairs.map(([name, item], n) => [name, plain(item, type.children[n] as Field)]));
  if (DataType.isMap(type))
    return Object.fromEntries(pairs.map(([key, item]) => [key, plain(item, first.type.children[1])]));
  return items.map((item) => plain(item, first));
}
