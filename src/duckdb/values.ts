// Values on their way between JavaScript and DuckDB.
import type { DuckDBConnection } from '@duckdb/node-api';
import {
  DuckDBTimestampTZValue,
  DuckDBTypeId,
  type DuckDBValue,
  type DuckDBValueConverter,
  JSDuckDBValueConverter,
  listValue,
} from '@duckdb/node-api';

type Param = null | boolean | number | bigint | string | Date | readonly Param[];
/** By position for `?` and `$1`, or by name for `$name`. */
export type Params = readonly Param[] | Readonly<Record<string, Param>>;

export type Value = null | boolean | number | bigint | string | Date | Uint8Array | Value[] | { [key: string]: Value };
export type Row = Record<string, Value>;

function toDuckDB(param: Param): DuckDBValue {
  if (param instanceof Date) return new DuckDBTimestampTZValue(BigInt(param.getTime()) * 1000n);
  if (Array.isArray(param)) return listValue(param.map(toDuckDB));
  // The client would bind a larger whole number as a 32-bit integer.
  if (typeof param === 'number' && Number.isSafeInteger(param) && Math.abs(param) >= 2 ** 31) return BigInt(param);
  return param as DuckDBValue;
}

export function bindable(params: Params | undefined): [values?: DuckDBValue[] | Record<string, DuckDBValue>] {
  if (!params) return [];
  if (Array.isArray(params)) return [params.map(toDuckDB)];
  return [Object.fromEntries(Object.entries(params).map(([name, param]) => [name, toDuckDB(param)]))];
}

const AS_TEXT = new Set([
  DuckDBTypeId.DATE,
  DuckDBTypeId.TIME,
  DuckDBTypeId.TIME_NS,
  DuckDBTypeId.TIME_TZ,
  DuckDBTypeId.INTERVAL,
  DuckDBTypeId.BIT,
]);

/** Integers become numbers unless that would round them, instants become `Date`s, and dates become ISO text. */
export const plainValue: DuckDBValueConverter<Value> = (value, type) => {
  if (value === null) return null;
  if (typeof value === 'string' || typeof value === 'number') return value;
  if (AS_TEXT.has(type.typeId)) return `${value}`;
  const converted = JSDuckDBValueConverter(value, type, plainValue as Parameters<typeof JSDuckDBValueConverter>[2]);
  return typeof converted === 'bigint' && Number.isSafeInteger(Number(converted)) ? Number(converted) : converted;
};

/** All rows of a small result, as objects of plain values. */
export async function queryRows<T = Row>(connection: DuckDBConnection, query: string): Promise<T[]> {
  return (await connection.runAndReadAll(query)).convertRowObjects(plainValue) as T[];
}
