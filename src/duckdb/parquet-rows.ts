import {
  type DuckDBBlobValue,
  type DuckDBListValue,
  type DuckDBMapValue,
  type DuckDBStructValue,
  type DuckDBType,
  DuckDBTypeId,
  type DuckDBValue,
} from '@duckdb/node-api';
import { messageOf } from '../errors.js';
import { type JsonObject, tryParse } from '../read/json.js';
import { DamagedData, NotText } from '../read/unpack.js';
import { startEngine } from './engine.js';
import { readParquet } from './parquet.js';

/** Columns that can hold messages or a log as JSON text. Nested columns may hold them under any name. */
const TEXT_COLUMNS = /^(?:messages?|conversations?|traces?|traj|trajectory|steps|content|payload)$/;

/** A Parquet file's rows as JSON objects. One chunk is in memory at a time: a row group, or 2,048 rows of a longer one. */
export async function* parquetRows(path: string, { onlyLogs = true } = {}): AsyncGenerator<JsonObject, void> {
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
    if (onlyLogs && !columns.some(({ name, type }) => TEXT_COLUMNS.test(name) || holdsObjects(type))) {
      throw new NotText('a Parquet file with no column of messages or traces');
    }
    const result = await table.stream();
    for await (const chunk of result) {
      const vectors = columns.map((_, n) => chunk.getColumnVector(n));
      for (let at = 0; at < chunk.rowCount; at++) {
        // A vector caches every value that it hands out. Reading through a short-lived slice lets them be collected.
        const values = vectors.map((vector) => vector.slice(at, 1).getItem(0));
        yield Object.fromEntries(columns.flatMap(({ name, type }, n) => field(name, values[n], type)));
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

function holdsObjects(type: DuckDBType): boolean {
  if (type.typeId === DuckDBTypeId.LIST) return holdsObjects(type.valueType);
  return type.alias === 'JSON' || type.typeId === DuckDBTypeId.STRUCT || type.typeId === DuckDBTypeId.MAP;
}

/** Rows share one schema, so a key that a record never had comes back as NULL. It is left out again. */
function field(name: string, value: DuckDBValue | undefined, type: DuckDBType | undefined): [string, unknown][] {
  return value === null || value === undefined || !type ? [] : [[name, plain(value, type)]];
}

function plain(value: DuckDBValue, type: DuckDBType): unknown {
  if (value === null) return null;
  if (typeof value === 'string') return type.alias === 'JSON' ? (tryParse(value) ?? value) : value;
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : `${value}`;
  if (typeof value !== 'object') return value;
  switch (type.typeId) {
    case DuckDBTypeId.LIST:
    case DuckDBTypeId.ARRAY:
      return (value as DuckDBListValue).items.map((item) => plain(item, type.valueType));
    case DuckDBTypeId.STRUCT: {
      const { entries } = value as DuckDBStructValue;
      return Object.fromEntries(type.entryNames.flatMap((name, at) => field(name, entries[name], type.entryTypes[at])));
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
    default:
      // Times, dates and UUIDs, in forms that decoders read.
      return `${value}`;
  }
}
