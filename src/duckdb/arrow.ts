// DuckDB results as Arrow record batches.
import {
  type DuckDBBlobValue,
  type DuckDBDataChunk,
  type DuckDBDateValue,
  type DuckDBDecimalValue,
  type DuckDBListValue,
  type DuckDBMapValue,
  type DuckDBStructValue,
  type DuckDBTimestampValue,
  type DuckDBType,
  DuckDBTypeId,
  type DuckDBValue,
  STRUCT,
  structValue,
} from '@duckdb/node-api';
import bindings from '@duckdb/node-bindings';
import * as arrow from 'apache-arrow';
import { TracetabError } from '../errors.js';
import type { Piece } from './database.js';

const { makeData } = arrow;

export function toRecordBatch({ names, types, chunk }: Piece): arrow.RecordBatch {
  const children = types.map((type, index) =>
    chunk && type.typeId === DuckDBTypeId.VARCHAR
      ? textData(chunk, index)
      : toData(type, chunk?.getColumnValues(index) ?? []),
  );
  const fields = children.map((child, index) => new arrow.Field(names[index] as string, child.type, true));
  const data = makeData({ type: new arrow.Struct(fields), length: chunk?.rowCount ?? 0, nullCount: 0, children });
  return new arrow.RecordBatch(new arrow.Schema(fields), data);
}

/** Text is most of the bytes, so it is copied as UTF-8 without becoming JavaScript strings. */
function textData({ chunk, rowCount }: DuckDBDataChunk, column: number): arrow.Data {
  const vector = bindings.data_chunk_get_vector(chunk, column);
  const validity: Uint8Array | null = bindings.vector_get_validity(vector, Math.ceil(rowCount / 64) * 8);
  const cells = bindings.vector_get_data(vector, rowCount * 16);
  const view = new DataView(cells.buffer, cells.byteOffset, cells.length);
  const values = Array.from({ length: rowCount }, (_, row) => {
    if (validity && !((validity[row >> 3] as number) & (1 << (row & 7)))) return null;
    const [at, length] = [row * 16, view.getUint32(row * 16, true)];
    if (length <= 12) return cells.subarray(at + 4, at + 4 + length);
    return bindings.get_data_from_pointer(cells.buffer as ArrayBuffer, cells.byteOffset + at + 8, length);
  });
  return makeData({ type: new arrow.Utf8(), ...nulls(values), ...packed(values) });
}

function toData(type: DuckDBType, values: readonly DuckDBValue[]): arrow.Data {
  const shape = nulls(values);
  const each = <V extends DuckDBValue, R>(convert: (value: V) => R, empty: R) =>
    values.map((value) => (value === null ? empty : convert(value as V)));

  switch (type.typeId) {
    case DuckDBTypeId.BOOLEAN:
      return makeData({ type: new arrow.Bool(), ...shape, data: arrow.util.packBools(values) });
    case DuckDBTypeId.TINYINT:
    case DuckDBTypeId.SMALLINT:
    case DuckDBTypeId.INTEGER:
    case DuckDBTypeId.UTINYINT:
    case DuckDBTypeId.USMALLINT:
      return makeData({ type: new arrow.Int32(), ...shape, data: Int32Array.from(each(Number, 0)) });
    case DuckDBTypeId.UINTEGER:
    case DuckDBTypeId.BIGINT:
    case DuckDBTypeId.HUGEINT:
    case DuckDBTypeId.UHUGEINT:
      return makeData({ type: new arrow.Int64(), ...shape, data: BigInt64Array.from(each(toInt64, 0n)) });
    case DuckDBTypeId.UBIGINT:
      return makeData({ type: new arrow.Uint64(), ...shape, data: BigUint64Array.from(each((n: bigint) => n, 0n)) });
    case DuckDBTypeId.FLOAT:
    case DuckDBTypeId.DOUBLE:
      return makeData({ type: new arrow.Float64(), ...shape, data: Float64Array.from(each(Number, 0)) });
    case DuckDBTypeId.DECIMAL: {
      const data = Float64Array.from(each((decimal: DuckDBDecimalValue) => decimal.toDouble(), 0));
      return makeData({ type: new arrow.Float64(), ...shape, data });
    }
    case DuckDBTypeId.DATE: {
      const data = Int32Array.from(each((date: DuckDBDateValue) => date.days, 0));
      return makeData({ type: new arrow.DateDay(), ...shape, data });
    }
    case DuckDBTypeId.TIMESTAMP:
    case DuckDBTypeId.TIMESTAMP_TZ: {
      const zone = type.typeId === DuckDBTypeId.TIMESTAMP_TZ ? 'UTC' : null;
      const data = BigInt64Array.from(each((time: DuckDBTimestampValue) => time.micros, 0n));
      return makeData({ type: new arrow.TimestampMicrosecond(zone), ...shape, data });
    }
    case DuckDBTypeId.BLOB:
      return makeData({
        type: new arrow.Binary(),
        ...shape,
        ...packed(each((blob: DuckDBBlobValue) => blob.bytes, null)),
      });
    case DuckDBTypeId.LIST:
    case DuckDBTypeId.ARRAY:
      return listData(
        type.valueType,
        each((list: DuckDBListValue) => list.items, null),
      );
    case DuckDBTypeId.MAP: {
      const entries = each((map: DuckDBMapValue) => map.entries.map((entry) => structValue({ ...entry })), null);
      return listData(STRUCT({ key: type.keyType, value: type.valueType }), entries);
    }
    case DuckDBTypeId.STRUCT: {
      const children = type.entryNames.map((name) =>
        toData(
          type.typeForEntry(name),
          each((struct: DuckDBStructValue) => struct.entries[name] ?? null, null),
        ),
      );
      const fields = children.map(
        (child, index) => new arrow.Field(type.entryNames[index] as string, child.type, true),
      );
      return makeData({ type: new arrow.Struct(fields), ...shape, children });
    }
    default:
      return makeData({ type: new arrow.Utf8(), ...shape, ...packed(each((value) => Buffer.from(`${value}`), null)) });
  }
}

function listData(itemType: DuckDBType, lists: (readonly DuckDBValue[] | null)[]): arrow.Data {
  const child = toData(
    itemType,
    lists.flatMap((items) => items ?? []),
  );
  const type = new arrow.List(new arrow.Field('item', child.type, true));
  return makeData({ type, ...nulls(lists), valueOffsets: offsetsOf(lists), child });
}

/** `sum()` of integers is 128 bits wide in DuckDB, a type that Arrow lacks. */
function toInt64(value: number | bigint): bigint {
  if (BigInt.asIntN(64, BigInt(value)) === BigInt(value)) return BigInt(value);
  throw new TracetabError('QUERY_FAILED', `${value} does not fit Arrow's Int64. Cast it to DOUBLE or VARCHAR.`);
}

function nulls(values: readonly unknown[]) {
  const nullCount = values.reduce<number>((count, value) => count + (value === null ? 1 : 0), 0);
  const nullBitmap = nullCount ? arrow.util.packBools(values.map((value) => value !== null)) : null;
  return { length: values.length, nullCount, nullBitmap };
}

function offsetsOf(values: readonly ({ length: number } | null)[]): Int32Array {
  const offsets = new Int32Array(values.length + 1);
  for (const [row, value] of values.entries()) offsets[row + 1] = (offsets[row] as number) + (value?.length ?? 0);
  return offsets;
}

function packed(values: readonly (Uint8Array | null)[]) {
  return { valueOffsets: offsetsOf(values), data: Buffer.concat(values.filter((value) => value !== null)) };
}
