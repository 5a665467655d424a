// Batches into DuckDB's vectors, a column at a time.
import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  type DuckDBAppender,
  type DuckDBConnection,
  DuckDBDataChunk,
  type DuckDBType,
  INTEGER,
  TIMESTAMPTZ,
  VARCHAR,
} from '@duckdb/node-api';
import bindings, { type Vector } from '@duckdb/node-bindings';
import {
  type Batch,
  BatchBuilder,
  type BatchRow,
  type ColumnData,
  type FlatLayout,
  MAX_ROWS,
} from '../columns/batch.js';
import { identifier } from './text.js';

export const DUCKDB_TYPES: Record<FlatLayout[string], DuckDBType> = {
  VARCHAR,
  INTEGER,
  BIGINT,
  DOUBLE,
  BOOLEAN,
  TIMESTAMPTZ,
};

/** Fills as many columns as `chunk` has. */
export function fillChunk(chunk: DuckDBDataChunk, batch: Batch): void {
  for (const [index, column] of batch.columns.slice(0, chunk.columnCount).entries()) {
    const { validity } = column;
    const vector = bindings.data_chunk_get_vector(chunk.chunk, index);
    const values = column.offsets ? stringCells(vector, column, column.offsets, batch.length) : column.values;
    bindings.copy_data_to_vector(vector, 0, values.buffer, values.byteOffset, values.length);
    bindings.vector_ensure_validity_writable(vector);
    bindings.copy_data_to_vector_validity(vector, 0, validity.buffer, validity.byteOffset, validity.length);
  }
  chunk.rowCount = batch.length;
}

const CELL_BYTES = 16;
const MAX_INLINE = 12;
const cells = new Uint8Array(MAX_ROWS * CELL_BYTES);
const words = new Uint32Array(cells.buffer);

/**
 * A `duckdb_string_t` is a length and either 12 bytes of text, or 4 bytes and a pointer. Handing the vector all of the
 * text as one string and pointing the cells into it costs three native calls per column instead of one per row.
 */
function stringCells(
  vector: Vector,
  { values }: ColumnData,
  offsets: Int32Array,
  rows: number,
): Uint8Array<ArrayBuffer> {
  bindings.vector_assign_string_element_len(vector, 0, values);
  cells.set(bindings.vector_get_data(vector, CELL_BYTES));
  if (words[0] !== values.length) throw new Error('DuckDB refused a column of text.');
  const [low, high] = [words[2] as number, words[3] as number];
  cells.fill(0, 0, rows * CELL_BYTES);
  for (let row = 0; row < rows; row++) {
    const start = offsets[row] as number;
    const length = (offsets[row + 1] as number) - start;
    const inline = length > MAX_INLINE ? 4 : length;
    words[row * 4] = length;
    for (let at = 0; at < inline; at++) cells[row * CELL_BYTES + 4 + at] = values[start + at] as number;
    if (length <= MAX_INLINE) continue;
    words[row * 4 + 2] = low + start;
    words[row * 4 + 3] = low + start >= 2 ** 32 ? high + 1 : high;
  }
  return cells.subarray(0, rows * CELL_BYTES);
}

/** A new table that takes whole batches or single rows. */
export class TableLoader<L extends FlatLayout> {
  private readonly chunk: DuckDBDataChunk;
  private readonly builder: BatchBuilder<L>;

  private constructor(
    private readonly appender: DuckDBAppender,
    layout: L,
  ) {
    this.chunk = DuckDBDataChunk.create(Object.values(layout).map((type) => DUCKDB_TYPES[type]));
    this.builder = new BatchBuilder(layout, Infinity, (batch) => this.addBatch(batch));
  }

  static async create<L extends FlatLayout>(connection: DuckDBConnection, name: string, layout: L) {
    const columns = Object.entries(layout).map(([column, type]) => `${identifier(column)} ${type}`);
    await connection.run(`CREATE TABLE ${name} (${columns.join(', ')})`);
    return new TableLoader(await connection.createAppender(name), layout);
  }

  addBatch(batch: Batch): void {
    fillChunk(this.chunk, batch);
    this.appender.appendDataChunk(this.chunk);
    this.chunk.reset();
  }

  addRow(row: BatchRow<L>): void {
    this.builder.append(row);
  }

  close(): void {
    this.builder.flush();
    this.appender.closeSync();
  }
}
