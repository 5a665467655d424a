import type { ColumnType, Layout } from '../../schema/column.js';
import type { Block, Column } from '../block.js';
import { CODECS } from './codecs.js';
import type { Compression } from './compression.js';
import { type EncodedColumn, encodeColumn } from './encode-column.js';
import {
  CHUNK,
  CODEC,
  COLUMN,
  ENCODING,
  GROUP,
  PAGE,
  PAGE_CONTENT,
  PAGE_TYPE,
  PHYSICAL_TYPE,
  STATISTICS,
} from './format.js';
import { pathOf } from './schema.js';
import { binary, type Field, i32, i64, list, struct } from './thrift.js';

export interface Output {
  /** Where the next bytes go. */
  readonly position: number;
  write(bytes: Buffer): void;
}

/** Writes the columns of a block that `layout` names as one row group. Returns what the footer must say of it. */
export function writeGroup(block: Block, layout: Layout, compression: Compression, output: Output): Buffer {
  const start = output.position;
  const chunks = Object.entries(layout).map(([name, type]) =>
    writeChunk(name, type, encodeColumn(type, block.column(name) as Column, block.length), compression, output),
  );
  return struct({
    [GROUP.chunks]: list(chunks.map(({ metadata }) => metadata)),
    [GROUP.plainBytes]: i64(chunks.reduce((sum, { plainBytes }) => sum + plainBytes, 0)),
    [GROUP.rows]: i64(block.length),
    [GROUP.offset]: i64(start),
    [GROUP.bytes]: i64(output.position - start),
  }).bytes;
}

function writeChunk(name: string, type: ColumnType, column: EncodedColumn, compression: Compression, output: Output) {
  const { dictionary, bounds } = column;
  const start = output.position;
  let plainBytes = 0;

  function writePage(kind: keyof typeof PAGE_TYPE, page: Buffer, content: Record<number, Field>): void {
    const compressed = CODECS[compression].compress(page);
    const header = struct({
      [PAGE.type]: i32(PAGE_TYPE[kind]),
      [PAGE.plainBytes]: i32(page.length),
      [PAGE.bytes]: i32(compressed.length),
      [PAGE[kind]]: struct(content),
    }).bytes;
    output.write(header);
    output.write(compressed);
    plainBytes += header.length + page.length;
  }

  const encoding = i32(dictionary ? ENCODING.plainDictionary : ENCODING.plain);
  if (dictionary) {
    writePage('dictionary', dictionary.page, {
      [PAGE_CONTENT.values]: i32(dictionary.size),
      [PAGE_CONTENT.encoding]: encoding,
    });
  }
  const dataStart = output.position;
  writePage('data', column.page, {
    [PAGE_CONTENT.values]: i32(column.values),
    [PAGE_CONTENT.encoding]: encoding,
    [PAGE_CONTENT.definitionEncoding]: i32(ENCODING.rle),
    [PAGE_CONTENT.repetitionEncoding]: i32(ENCODING.rle),
  });

  const description = struct({
    [COLUMN.type]: i32(PHYSICAL_TYPE[type]),
    [COLUMN.encodings]: list([encoding, i32(ENCODING.rle)]),
    [COLUMN.path]: list(pathOf(name, type).map(binary)),
    [COLUMN.codec]: i32(CODEC[compression]),
    [COLUMN.values]: i64(column.values),
    [COLUMN.plainBytes]: i64(plainBytes),
    [COLUMN.bytes]: i64(output.position - start),
    [COLUMN.data]: i64(dataStart),
    [COLUMN.dictionary]: dictionary && i64(start),
    [COLUMN.statistics]: struct({
      [STATISTICS.nulls]: i64(column.nulls),
      [STATISTICS.max]: bounds && binary(bounds[1]),
      [STATISTICS.min]: bounds && binary(bounds[0]),
    }),
  });
  return { metadata: struct({ [CHUNK.offset]: i64(0), [CHUNK.column]: description }), plainBytes };
}
