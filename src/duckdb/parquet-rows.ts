import {
  type DuckDBBlobValue,
  type DuckDBListValue,
  type DuckDBMapValue,
  type DuckDBStructValue,
  type DuckDBTimestampNanosecondsValue,
  type DuckDBTimestampValue,
  type DuckDBType,
  DuckDBTypeId,
  type DuckDBValue,
} from '@duckdb/node-api';
import { messageOf } from '../errors.js';
import { type ColumnCheck, plainNumber, plainTime, withoutNulls } from '../read/cell-values.js';
import { type JsonObject, parseData } from '../read/json.js';
import { DamagedData, NotText } from '../read/unpack.js';
import { startEngine } from './engine.js';
import { readParquet } from './parquet.js';

/** A Parquet file's rows as JSON objects. One chunk is in memory at a time: a row group, or 2,048 rows of a longer one. */
export async function* parquetRows(path: string, check?: ColumnCheck): AsyncGenerator<JsonObject, void> {
  const engine = await startEngine({
    threads: 1,
    enable_external_file_cache: false,
    read_ahead_depth: 0,
    temp_directory: '',
  });
  try {
    const table = await engine.connection.prepare(`FROM ${readParquet(path)}`);
    const columns = Array.from({ length: table.columnCount }, (_, at) => ({
      name: table.columnName(at),
      type: table.columnType(at),
    }));
    check?.(columns.map(({ name }) => name));
    const result = await table.stream();
    for await (const chunk of result) {
      const vectors = columns.map((_, n) => chunk.getColumnVector(n));
      for (let at = 0; at < chunk.rowCount; at++) {
        // A vector caches every value that it hands out. Reading through a short-lived slice lets them be collected.
        const values = vectors.map((vector) => vector.slice(at, 1).getItem(0));
        yield withoutNulls(columns.map(({ name, type }, n) => [name, plain(values[n], type)]));
      }
      // The garbage collector cannot see how large a chunk is, and would let many pile up.
      chunk.reset();
    }
  } catch (error) {
    if (error instanceof NotText) throw error;
    throw new DamagedData(
      `a Parquet file that cannot be read (${messageOf(error).split('\n')[0]?.replaceAll(path, '…')})`,
    );
  } finally {
    engine.close();
  }
}

function plain(value: DuckDBValue | undefined, type: DuckDBType): unknown {
  if (value === null || value === undefined) return null;
  if (typeof value === 'string') return type.alias === 'JSON' ? (parseData(value) ?? value) : value;
  if (typeof value === 'number' || typeof value === 'bigint') return plainNumber(value);
  if (typeof value !== 'object') return value;
  switch (type.typeId) {
    case DuckDBTypeId.LIST:
    case DuckDBTypeId.ARRAY:
      return (value as DuckDBListValue).items.map((item) => plain(item, type.valueType));
    case DuckDBTypeId.STRUCT: {
      const { entries } = value as DuckDBStructValue;
      return withoutNulls(type.entryNames.map((name) => [name, plain(entries[name], type.typeForEntry(name))]));
    }
    case DuckDBTypeId.MAP:
      return Object.fromEntries(
        (value as DuckDBMapValue).entries.map((it) => [`${it.key}`, plain(it.value, type.valueType)]),
      );
    case DuckDBTypeId.BLOB:
      // Some writers leave text unmarked.
      return Buffer.from((value as DuckDBBlobValue).bytes).toString();
    case DuckDBTypeId.DECIMAL:
      return Number(`${value}`);
    case DuckDBTypeId.TIMESTAMP:
    case DuckDBTypeId.TIMESTAMP_TZ:
      return plainTime(Number((value as DuckDBTimestampValue).micros / 1000n));
    case DuckDBTypeId.TIMESTAMP_NS:
      return plainTime(Number((value as DuckDBTimestampNanosecondsValue).nanos / 1_000_000n));
    default:
      // Dates and UUIDs, in forms that decoders read.
      return `${value}`;
  }
}
