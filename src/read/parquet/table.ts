// Reads the rows of a Parquet file with one page of each column in memory, however large its row groups are.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { RowGroup, SchemaTree } from 'hyparquet';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import { isSystemError, messageOf } from '../../errors.js';
import type { ColumnCheck } from '../cell-values.js';
import { DamagedData } from '../expansion.js';
import type { JsonObject } from '../json.js';
import { NotText } from '../unpack.js';
import { columnPaths, rowTaker } from './assemble.js';
import { Chunk, type ReadAt } from './chunk.js';
import { Cursor } from './cursor.js';

export interface RowRange {
  start: number;
  end: number;
}

interface Group extends RowRange {
  metadata: RowGroup;
  chunks?: Chunk[];
}

interface Table {
  /** Tells this state of this file from any other. */
  identity: string;
  schema: SchemaTree;
  groups: Group[];
}

/** A footer's length and magic. */
const TAIL_BYTES = 8;
/** A range unpacks its first page from the start only to use a part, so it should span several. */
const PAGES_PER_RANGE = 4;

/** A thread is likely to be asked for more rows of the same file. */
let lastTable: Table | undefined;

/** The rows as JSON objects. Reads with blocking calls. */
export function parquetRows(path: string, check?: ColumnCheck, range?: RowRange): Generator<JsonObject, void> {
  return withTable(path, function* (table, read) {
    check?.(namesOf(table));
    for (const group of table.groups) {
      const start = Math.max(group.start, range?.start ?? 0);
      const end = Math.min(group.end, range?.end ?? Infinity);
      if (start >= end) continue;
      const cursors = chunksOf(table, group, read).map((chunk) => new Cursor(chunk, read, start - group.start));
      const take = rowTaker(table.schema, cursors);
      for (let row = start; row < end; row++) yield take();
      if (end === group.end) delete group.chunks;
    }
  });
}

/** The columns' names, and all rows in ranges of `bytes` to twice that once unpacked, or more where pages are large. */
export function parquetOutline(path: string, bytes: number): { columns: string[]; ranges: RowRange[] } {
  const [outline] = withTable(path, function* (table, read) {
    const ranges: RowRange[] = [];
    const sizeOf = ({ metadata }: Group) => Number(metadata.total_byte_size);
    const total = table.groups.reduce((sum, group) => sum + sizeOf(group), 0);
    let filled = Infinity;
    for (const group of table.groups) {
      const { start, end } = group;
      const size = sizeOf(group);
      const chunks = size > 2 * bytes ? chunksOf(table, group, read) : [];
      const page = chunks.reduce((most, chunk) => Math.max(most, chunk.largestPageBytes), 0);
      const most = Math.max(2 * bytes, Math.min(PAGES_PER_RANGE * page, total / 2));
      // A few large ranges keep the threads equally busy only if they divide among them.
      const count = Math.min(end - start, 2 ** Math.ceil(Math.log2(Math.max(1, size / most))));
      const rowAt = (n: number) => start + Math.floor(((end - start) * n) / count);
      for (let n = 0; n < count; n++) {
        if (filled >= bytes / 2) {
          ranges.push({ start: rowAt(n), end });
          filled = 0;
        }
        (ranges.at(-1) as RowRange).end = rowAt(n + 1);
        filled += size / count;
      }
    }
    yield { columns: namesOf(table), ranges };
  });
  return outline ?? { columns: [], ranges: [] };
}

function* withTable<T>(path: string, use: (table: Table, read: ReadAt) => Iterable<T>): Generator<T, void> {
  const fd = openSync(path, 'r');
  try {
    const { size, mtimeMs, ctimeMs } = fstatSync(fd);
    const read: ReadAt = (offset, length) => {
      const bytes = offset >= 0 && length >= 0 && offset + length <= size && Buffer.allocUnsafeSlow(length);
      if (!bytes || readSync(fd, bytes, 0, length, offset) < length) throw new Error('it is cut short or damaged');
      return bytes;
    };
    const identity = [path, size, mtimeMs, ctimeMs].join('\n');
    if (lastTable?.identity !== identity) lastTable = { identity, ...readFooter(size, read) };
    yield* use(lastTable, read);
  } catch (error) {
    if (error instanceof NotText || isSystemError(error)) throw error;
    throw new DamagedData(`a Parquet file that cannot be read (${messageOf(error).replace(/^parquet /, '')})`);
  } finally {
    closeSync(fd);
  }
}

function readFooter(size: number, read: ReadAt): Omit<Table, 'identity'> {
  const tail = read(size - TAIL_BYTES, TAIL_BYTES);
  if (tail.toString('latin1', 4) !== 'PAR1') throw new Error('it has no footer, so it may be cut short');
  const length = tail.readUInt32LE() + TAIL_BYTES;
  const footer = parquetMetadata(read(size - length, length), { geoparquet: false });
  let end = 0;
  const groups = footer.row_groups.map((metadata) => {
    const start = end;
    end += Number(metadata.num_rows);
    return { start, end, metadata };
  });
  return { schema: parquetSchema(footer), groups };
}

function namesOf({ schema }: Table): string[] {
  return schema.children.map(({ element }) => element.name);
}

function chunksOf({ schema }: Table, group: Group, read: ReadAt): Chunk[] {
  group.chunks ??= columnPaths(schema).map((path, n) => {
    const metadata = group.metadata.columns[n]?.meta_data;
    if (!metadata) throw new Error('a column is missing or encrypted');
    return new Chunk(metadata, path, read);
  });
  return group.chunks;
}
