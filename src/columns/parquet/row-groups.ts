// Parquet files as lists of row groups. A group's pages hold no offsets, so they can be copied without being decoded.
import { type FileHandle, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { damagedDataset } from '../../errors.js';
import type { Compression } from './compression.js';
import { Struct } from './thrift.js';

// Field numbers, from parquet.thrift.
const FILE = { schema: 2, rows: 3, groups: 4 };
const GROUP = { chunks: 1, plainBytes: 2, rows: 3, offset: 5, ordinal: 7 };
const CHUNK = { offset: 2, column: 3, pageIndexes: [4, 5, 6, 7] };
const COLUMN = { codec: 4, bytes: 7, data: 9, index: 10, dictionary: 11, bloomFilter: [14, 15] };
const CODECS: Record<number, Compression> = { 0: 'none', 1: 'snappy', 2: 'gzip', 6: 'zstd' };

const MAGIC = Buffer.from('PAR1');
/** The footer's length, and the magic. */
const TRAILER_BYTES = 8;
const COPY_BYTES = 4 * 2 ** 20;

export interface RowGroup {
  path: string;
  start: number;
  bytes: number;
  /** Before compression. */
  plainBytes: number;
  firstRow: number;
  rows: number;
  /** Undefined for a codec that tracetab does not write. */
  compression: Compression | undefined;
  metadata: Buffer;
}

export interface ParquetFile {
  path: string;
  footer: Buffer;
  /** As it is encoded. Only groups of files with equal schemas can be put together. */
  schema: Buffer;
  groups: RowGroup[];
}

export async function readRowGroups(path: string): Promise<ParquetFile> {
  const file = await open(path);
  try {
    const end = (await file.stat()).size - TRAILER_BYTES;
    const length = (await readInto(Buffer.alloc(4), file, end)).readUInt32LE();
    if (length > end) throw new RangeError('the footer is longer than the file');
    const footer = await readInto(Buffer.alloc(length), file, end - length);
    const fields = new Struct(footer);
    const groups: RowGroup[] = [];
    for (const metadata of fields.list(FILE.groups)) groups.push(groupOf(path, metadata, groups.at(-1)));
    if (groups.some(({ start, bytes }) => start + bytes > end - length)) throw new RangeError('rows are missing');
    return { path, footer, schema: fields.raw(FILE.schema), groups };
  } catch (error) {
    throw error instanceof RangeError ? damagedDataset(dirname(path), `${path} is not valid Parquet`, error) : error;
  } finally {
    await file.close();
  }
}

/** Writes a file that holds `groups`, in that order, and is otherwise like `model`. */
export async function writeRowGroups(path: string, model: ParquetFile, groups: readonly RowGroup[]): Promise<void> {
  const output = await open(path, 'wx');
  try {
    await output.writeFile(MAGIC);
    const buffer = Buffer.allocUnsafe(COPY_BYTES);
    const moved: Buffer[] = [];
    let start = MAGIC.length;
    for (const group of groups) {
      await copyPages(group, output, buffer);
      moved.push(movedBy(start - group.start, group.metadata));
      start += group.bytes;
    }
    const fields = new Struct(model.footer);
    fields.setStructs(FILE.groups, moved);
    fields.setInteger(FILE.rows, total(groups, 'rows'));
    const footer = fields.encode();
    const length = Buffer.alloc(4);
    length.writeUInt32LE(footer.length);
    await output.writeFile(Buffer.concat([footer, length, MAGIC]));
  } finally {
    await output.close();
  }
}

export function total(groups: readonly RowGroup[], measure: 'rows' | 'bytes'): number {
  return groups.reduce((sum, group) => sum + group[measure], 0);
}

function groupOf(path: string, metadata: Buffer, previous: RowGroup | undefined): RowGroup {
  const group = new Struct(metadata);
  const columns = group.list(GROUP.chunks).map((chunk) => new Struct(new Struct(chunk).raw(CHUNK.column)));
  const startOf = (column: Struct) => column.integer(COLUMN.dictionary) || column.integer(COLUMN.data);
  const start = Math.min(...columns.map(startOf));
  const end = Math.max(...columns.map((column) => startOf(column) + column.integer(COLUMN.bytes)));
  return {
    path,
    start,
    bytes: end - start,
    plainBytes: group.integer(GROUP.plainBytes),
    firstRow: previous ? previous.firstRow + previous.rows : 0,
    rows: group.integer(GROUP.rows),
    compression: CODECS[columns[0]?.integer(COLUMN.codec) ?? -1],
    metadata,
  };
}

/** A group's metadata for its new place. Indexes and filters lie outside its pages, and are left behind. */
function movedBy(distance: number, metadata: Buffer): Buffer {
  const shifted = (bytes: Buffer, ...offsets: number[]) => {
    const struct = new Struct(bytes);
    for (const id of offsets) if (struct.integer(id)) struct.setInteger(id, struct.integer(id) + distance);
    return struct;
  };
  const group = shifted(metadata, GROUP.offset);
  const chunks = group.list(GROUP.chunks).map((bytes) => {
    const chunk = shifted(bytes, CHUNK.offset);
    const column = shifted(chunk.raw(CHUNK.column), COLUMN.data, COLUMN.index, COLUMN.dictionary);
    column.delete(...COLUMN.bloomFilter);
    chunk.delete(...CHUNK.pageIndexes);
    chunk.setStruct(CHUNK.column, column);
    return chunk.encode();
  });
  group.delete(GROUP.ordinal);
  group.setStructs(GROUP.chunks, chunks);
  return group.encode();
}

async function copyPages({ path, start, bytes }: RowGroup, output: FileHandle, buffer: Buffer): Promise<void> {
  const input = await open(path);
  try {
    for (let done = 0; done < bytes; done += buffer.length)
      await output.writeFile(await readInto(buffer.subarray(0, bytes - done), input, start + done));
  } finally {
    await input.close();
  }
}

async function readInto(buffer: Buffer, file: FileHandle, position: number): Promise<Buffer> {
  for (let filled = 0; filled < buffer.length; ) {
    const { bytesRead } = await file.read(buffer, filled, buffer.length - filled, position + filled);
    if (!bytesRead) throw new RangeError('a Parquet file ends before its footer says');
    filled += bytesRead;
  }
  return buffer;
}
