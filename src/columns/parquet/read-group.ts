// Reads a row group that tracetab wrote, by itself or through DuckDB, back into a block. Such groups use only the first
// version of data pages, with the PLAIN encoding or a dictionary.
import { closeSync, openSync, readSync } from 'node:fs';
import { isSystemError } from '../../errors.js';
import type { ColumnType } from '../../schema/column.js';
import type { Block, Column } from '../block.js';
import { NumberColumn, type TextColumn } from '../column.js';
import { CODECS } from './codecs.js';
import type { Compression } from './compression.js';
import { COLUMN, ENCODING, IN_LIST, PAGE, PAGE_CONTENT, PAGE_TYPE } from './format.js';
import { decodeNumbers, type NumberType } from './plain-numbers.js';
import { columnsOf, notParquet, type RowGroup, startOf } from './row-groups.js';
import { decodeLevels, decodeNullFlags, decodeRuns } from './runs.js';
import { Cursor, Struct } from './thrift.js';

interface Page {
  kind: 'dictionary' | 'plain' | 'coded';
  values: number;
  bytes: Buffer;
}

/** Used again for every column that fits, and every page. */
const spare = Buffer.allocUnsafeSlow(4 * 2 ** 20);
let work = { rows: new Int32Array(0), codes: new Int32Array(0) };

/** Columns that the group lacks, or that are not among `names`, are left null. */
export function readGroup(group: RowGroup, block: Block, names?: readonly string[]): void {
  block.clear(group.rows);
  const fd = openSync(group.path, 'r');
  try {
    for (const chunk of columnsOf(group.metadata)) {
      const name = new Cursor(chunk.list(COLUMN.path)[0] as Buffer).binary().toString();
      const column = block.column(name);
      if (!column || (names && !names.includes(name))) continue;
      const size = chunk.integer(COLUMN.bytes);
      const bytes = size > spare.length ? Buffer.allocUnsafe(size) : spare.subarray(0, size);
      if (readSync(fd, bytes, 0, bytes.length, startOf(chunk)) < bytes.length) throw new RangeError('rows are missing');
      decodeColumn(block.layout[name] as ColumnType, pagesOf(bytes, group.compression as Compression), column);
    }
  } catch (error) {
    if (isSystemError(error)) throw error;
    throw notParquet(group.path, error);
  } finally {
    closeSync(fd);
  }
}

function* pagesOf(chunk: Buffer, compression: Compression): Generator<Page> {
  for (const cursor = new Cursor(chunk); !cursor.isAtEnd; ) {
    const header = new Struct(cursor);
    const isDictionary = header.integer(PAGE.type) === PAGE_TYPE.dictionary;
    const content = new Struct(header.raw(isDictionary ? PAGE.dictionary : PAGE.data));
    yield {
      kind: isDictionary ? 'dictionary' : content.integer(PAGE_CONTENT.encoding) === ENCODING.plain ? 'plain' : 'coded',
      values: content.integer(PAGE_CONTENT.values),
      bytes: CODECS[compression].decompress(cursor.take(header.integer(PAGE.bytes))),
    };
  }
}

function decodeColumn(type: ColumnType, pages: Iterable<Page>, column: Column): void {
  if (type === 'INTEGER[]') decodeLists(pages, column as TextColumn);
  else if (column instanceof NumberColumn) decodeNumberColumn(type as NumberType, pages, column);
  else decodeText(pages, column);
}

function decodeNumberColumn(type: NumberType, pages: Iterable<Page>, { values }: NumberColumn): void {
  const numbers = new NumberReader(type);
  let row = 0;
  for (const page of pages) {
    if (numbers.takesDictionary(page)) continue;
    const { rows, rest } = presentRowsOf(page);
    numbers.read(page, rest, rows, values.subarray(row));
    row += page.values;
  }
}

function decodeText(pages: Iterable<Page>, column: TextColumn): void {
  let row = 0;
  for (const page of pages) {
    // It comes first, so its entries get the codes that the pages use.
    if (page.kind === 'dictionary') {
      column.addPage(page.bytes, page.values);
      continue;
    }
    const { rows, rest } = presentRowsOf(page);
    const target = column.codes.subarray(row);
    if (page.kind === 'plain') countUp(column.addPage(rest, rows.length), rows, target);
    else spread(codesOf(rest, rows.length, column.size), rows, target);
    row += page.values;
  }
}

function countUp(first: number, rows: Int32Array, target: Int32Array): void {
  for (let index = 0; index < rows.length; index++) target[rows[index] as number] = first + index;
}

function spread(codes: Int32Array, rows: Int32Array, target: Int32Array): void {
  for (let index = 0; index < rows.length; index++) target[rows[index] as number] = codes[index] as number;
}

function decodeLists(pages: Iterable<Page>, column: TextColumn): void {
  const numbers = new NumberReader('INTEGER');
  const lists = new Map<number, number[]>();
  let row = -1;
  for (const page of pages) {
    if (numbers.takesDictionary(page)) continue;
    const [repetitions, definitions] = [new Int32Array(page.values), new Int32Array(page.values)];
    const rest = decodeLevels(decodeLevels(page.bytes, 1, repetitions), 2, definitions);
    const items = numbers.readAll(page, rest, countOf(definitions, IN_LIST.item));
    for (let index = 0, next = 0; index < page.values; index++) {
      if (!repetitions[index]) row++;
      if (!repetitions[index] && definitions[index] !== IN_LIST.nullList) lists.set(row, []);
      if (definitions[index] === IN_LIST.item) lists.get(row)?.push(items[next++] as number);
    }
  }
  for (const [row, list] of lists) column.set(row, JSON.stringify(list));
}

class NumberReader {
  private dictionary: Float64Array = new Float64Array(0);

  constructor(private readonly type: NumberType) {}

  takesDictionary(page: Page): boolean {
    if (page.kind === 'dictionary') this.dictionary = this.readAll(page, page.bytes, page.values);
    return page.kind === 'dictionary';
  }

  /** `bytes` is what follows the page's levels. Its values go into these `rows` of `values`. */
  read({ kind }: Page, bytes: Buffer, rows: Int32Array, values: Float64Array): void {
    if (kind === 'coded') this.lookUp(codesOf(bytes, rows.length, this.dictionary.length), rows, values);
    else decodeNumbers(this.type, bytes, rows, values);
  }

  private lookUp(codes: Int32Array, rows: Int32Array, values: Float64Array): void {
    const { dictionary } = this;
    for (let index = 0; index < rows.length; index++)
      values[rows[index] as number] = dictionary[codes[index] as number] as number;
  }

  readAll(page: Page, bytes: Buffer, count: number): Float64Array {
    const values = new Float64Array(count);
    this.read(page, bytes, Int32Array.from(values.keys()), values);
    return values;
  }
}

function reserve(count: number): typeof work {
  if (work.rows.length < count) work = { rows: new Int32Array(count * 2), codes: new Int32Array(count * 2) };
  return work;
}

function presentRowsOf({ bytes, values }: Page): { rows: Int32Array; rest: Buffer } {
  const { rows } = reserve(values);
  const { count, rest } = decodeNullFlags(bytes, values, rows);
  return { rows: rows.subarray(0, count), rest };
}

function codesOf(bytes: Buffer, count: number, dictionarySize: number): Int32Array {
  const codes = reserve(count).codes.subarray(0, count);
  if (count) decodeRuns(bytes.subarray(1), bytes.readUInt8(), codes);
  for (let index = 0; index < count; index++)
    if ((codes[index] as number) >= dictionarySize) throw new RangeError('a code is not in its dictionary');
  return codes;
}

function countOf(levels: Int32Array, level: number): number {
  let count = 0;
  for (let index = 0; index < levels.length; index++) if (levels[index] === level) count++;
  return count;
}
