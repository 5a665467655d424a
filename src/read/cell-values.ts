// What the typed cells of Parquet and Arrow become, so that both give the row that JSON would.
import type { JsonObject } from './json.js';

/** Sees a table's column names before its rows, and may refuse it by throwing `NotText`. */
export type ColumnCheck = (names: readonly string[]) => void;

/** Rows share one schema, so a key that a record never had comes back as null. It is left out again. */
export function withoutNulls(entries: readonly (readonly [string, unknown])[]): JsonObject {
  return Object.fromEntries(entries.filter(([, value]) => value !== null && value !== undefined));
}

export function plainNumber(value: number | bigint): number | string | null {
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  return Number.isSafeInteger(Number(value)) ? Number(value) : `${value}`;
}

/** ISO text in UTC, to the millisecond. Null for a time that no calendar has, such as infinity. */
export function plainTime(ms: number): string | null {
  return new Date(Math.floor(ms)).toJSON();
}
