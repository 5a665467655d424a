// Numbers in Parquet's PLAIN encoding.
import type { ColumnType } from '../../schema/column.js';

export type NumberType = Exclude<ColumnType, 'VARCHAR' | 'INTEGER[]'>;

const WORD = 2 ** 32;
const MICROSECONDS = 1000;

/** Room for a value of any type. */
export const NUMBER_BYTES = 8;

/** Writes the first `count` values to `page` from `at` on, and returns where they end. */
export function encodeNumbers(type: NumberType, values: Float64Array, count: number, page: Buffer, at: number): number {
  const view = new DataView(page.buffer, page.byteOffset + at, page.length - at);
  if (type === 'DOUBLE') return at + putDoubles(values, count, view);
  if (type === 'INTEGER') return at + putIntegers(values, count, view);
  if (type === 'BOOLEAN') return at + putBits(values, count, view);
  return at + putLongs(values, count, view, type === 'BIGINT' ? 1 : MICROSECONDS);
}

export function bytesOfNumbers(type: NumberType, values: ArrayLike<number>): Buffer {
  const bytes = Buffer.allocUnsafe(values.length * NUMBER_BYTES);
  return bytes.subarray(0, encodeNumbers(type, Float64Array.from(values), values.length, bytes, 0));
}

function putDoubles(values: Float64Array, count: number, view: DataView): number {
  for (let index = 0; index < count; index++) view.setFloat64(index * 8, values[index] as number, true);
  return count * 8;
}

function putIntegers(values: Float64Array, count: number, view: DataView): number {
  for (let index = 0; index < count; index++) view.setInt32(index * 4, values[index] as number, true);
  return count * 4;
}

function putBits(values: Float64Array, count: number, view: DataView): number {
  for (let index = 0, byte = 0; index < count; index++) {
    byte = (index & 7 ? byte : 0) | ((values[index] as number) << (index & 7));
    view.setUint8(index >> 3, byte);
  }
  return Math.ceil(count / 8);
}

/** Microseconds can be too large for a JavaScript number, so the high and the low 32 bits are scaled separately. */
function putLongs(values: Float64Array, count: number, view: DataView, scale: number): number {
  for (let index = 0; index < count; index++) {
    const value = values[index] as number;
    const low = (value >>> 0) * scale;
    view.setInt32(index * 8, low, true);
    view.setInt32(index * 8 + 4, Math.floor(value / WORD) * scale + Math.floor(low / WORD), true);
  }
  return count * 8;
}

/** Reads a value into each of these `rows` of `values`. */
export function decodeNumbers(type: NumberType, page: Buffer, rows: Int32Array, values: Float64Array): void {
  const view = new DataView(page.buffer, page.byteOffset, page.length);
  if (type === 'DOUBLE') getDoubles(view, rows, values);
  else if (type === 'INTEGER') getIntegers(view, rows, values);
  else if (type === 'BOOLEAN') getBits(view, rows, values);
  else getLongs(view, rows, values, type === 'BIGINT' ? 1 : MICROSECONDS);
}

function getDoubles(view: DataView, rows: Int32Array, values: Float64Array): void {
  for (let index = 0; index < rows.length; index++) values[rows[index] as number] = view.getFloat64(index * 8, true);
}

function getIntegers(view: DataView, rows: Int32Array, values: Float64Array): void {
  for (let index = 0; index < rows.length; index++) values[rows[index] as number] = view.getInt32(index * 4, true);
}

function getBits(view: DataView, rows: Int32Array, values: Float64Array): void {
  for (let index = 0; index < rows.length; index++)
    values[rows[index] as number] = (view.getUint8(index >> 3) >> (index & 7)) & 1;
}

function getLongs(view: DataView, rows: Int32Array, values: Float64Array, scale: number): void {
  for (let index = 0; index < rows.length; index++) {
    const value = view.getInt32(index * 8 + 4, true) * WORD + view.getUint32(index * 8, true);
    values[rows[index] as number] = Math.round(value / scale);
  }
}
