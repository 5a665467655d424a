// A column of one row group as Parquet pages, before compression.
import type { ColumnType } from '../../schema/column.js';
import type { Column } from '../block.js';
import { NULL_CODE, type NumberColumn, type TextColumn } from '../column.js';
import { IN_LIST } from './format.js';
import { bytesOfNumbers, encodeNumbers, NUMBER_BYTES, type NumberType } from './plain-numbers.js';
import { encodeLevels, encodeNullFlags, encodeRuns } from './runs.js';

export interface EncodedColumn {
  dictionary?: { page: Buffer; size: number };
  page: Buffer;
  /** With the nulls. */
  values: number;
  nulls: number;
  bounds?: [min: Buffer, max: Buffer] | undefined;
}

/** Longer bounds would bloat the footer, and no filter skips by such text. */
const MAX_BOUND_BYTES = 256;

/** Used again for every column, since new arrays of this size are slow to come by. */
let work = workFor(0);

function workFor(rows: number) {
  const page = Buffer.allocUnsafeSlow(rows * (NUMBER_BYTES + 1) + 16);
  return { flags: new Uint8Array(rows), codes: new Int32Array(rows), numbers: new Float64Array(rows), page };
}

/** The next call may overwrite the pages. */
export function encodeColumn(type: ColumnType, column: Column, length: number): EncodedColumn {
  if (work.flags.length < length) work = workFor(2 ** Math.ceil(Math.log2(length)));
  work.flags.fill(0, 0, Math.ceil(length / 8));
  if (type === 'VARCHAR') return encodeText(column as TextColumn, length);
  if (type === 'INTEGER[]') return encodeLists(column as TextColumn, length);
  return encodeNumberColumn(type, column as NumberColumn, length);
}

function encodeNumberColumn(type: NumberType, { values }: NumberColumn, length: number): EncodedColumn {
  const { flags, numbers, page } = work;
  const count = packNumbers(values, length);
  const end = encodeNumbers(type, numbers, count, page, encodeNullFlags(flags, length, count).copy(page));
  const [min, max] = [least(numbers, count, 1), -least(numbers, count, -1)];
  return {
    page: page.subarray(0, end),
    values: length,
    nulls: length - count,
    // The format asks that a bound of zero cover both zeros.
    bounds: count ? [bytesOfNumbers(type, [min || -0]), bytesOfNumbers(type, [max || 0])] : undefined,
  };
}

// Each loop has a function of its own. V8 optimizes a long loop while it runs, and would give up on any code after it.

/** Gathers the values that are not null, and sets their flags. */
function packNumbers(values: Float64Array, length: number): number {
  const { flags, numbers } = work;
  let count = 0;
  for (let row = 0; row < length; row++) {
    const value = values[row] as number;
    if (Number.isNaN(value)) continue;
    (flags[row >> 3] as number) |= 1 << (row & 7);
    numbers[count++] = value;
  }
  return count;
}

function packCodes(rows: Int32Array, length: number): number {
  const { flags, codes } = work;
  let count = 0;
  for (let row = 0; row < length; row++) {
    const code = rows[row] as number;
    if (code === NULL_CODE) continue;
    (flags[row >> 3] as number) |= 1 << (row & 7);
    codes[count++] = code;
  }
  return count;
}

function least(numbers: Float64Array, count: number, sign: number): number {
  let found = Infinity;
  for (let index = 0; index < count; index++) {
    const value = (numbers[index] as number) * sign;
    if (value < found) found = value;
  }
  return found;
}

function isAscending(codes: Int32Array, count: number): boolean {
  for (let index = 0; index < count; index++) if (codes[index] !== index) return false;
  return true;
}

/** If no row shares an entry, the entries are the page. Otherwise they are its dictionary. */
function encodeText(column: TextColumn, length: number): EncodedColumn {
  const { flags, codes } = work;
  const count = column.size && packCodes(column.codes, length);
  const levels = encodeNullFlags(flags, length, count);
  const bounds = column.bounds();
  const summary = {
    values: length,
    nulls: length - count,
    bounds: bounds?.every((bound) => bound.length <= MAX_BOUND_BYTES) ? bounds : undefined,
  };
  if (count === column.size && isAscending(codes, count)) return { ...summary, page: column.page(levels) };
  // Whole bytes compress better than fewer bits do.
  const bits = column.size <= 2 ** 8 ? 8 : column.size <= 2 ** 16 ? 16 : 24;
  return {
    ...summary,
    dictionary: { page: column.page(Buffer.of()), size: column.size },
    page: Buffer.concat([levels, Buffer.of(bits), encodeRuns(codes.subarray(0, count), bits)]),
  };
}

function encodeLists(column: TextColumn, length: number): EncodedColumn {
  const lists: number[][] = Array.from({ length: column.size }, (_, code) => JSON.parse(column.stringOf(code)));
  if (!lists.length) {
    // The same bytes as for a column of nulls, once for each kind of level.
    const zeros = encodeNullFlags(work.flags, length, 0);
    return { page: Buffer.concat([zeros, zeros]), values: length, nulls: length };
  }
  const { codes } = column;
  let values = length;
  for (let row = 0; row < length; row++)
    if (codes[row] !== NULL_CODE) values += Math.max(0, (lists[codes[row] as number] as number[]).length - 1);
  const [repetitions, definitions] = [new Int32Array(values), new Int32Array(values).fill(IN_LIST.nullList)];
  const items: number[] = [];
  for (let row = 0, at = 0; row < length; row++, at++) {
    if (codes[row] === NULL_CODE) continue;
    const list = lists[codes[row] as number] as number[];
    definitions[at] = IN_LIST.emptyList;
    definitions.fill(IN_LIST.item, at, at + list.length);
    repetitions.fill(1, at + 1, at + list.length);
    for (const item of list) items.push(item);
    at += Math.max(0, list.length - 1);
  }
  return {
    page: Buffer.concat([encodeLevels(repetitions, 1), encodeLevels(definitions, 2), bytesOfNumbers('INTEGER', items)]),
    values,
    nulls: values - items.length,
  };
}
