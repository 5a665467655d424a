import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type DuckDBDataChunk, DuckDBTableFunction } from '@duckdb/node-api';
import { type Batch, BatchBuilder } from '../../columns/batch.js';
import { PART_BYTES } from '../../columns/parquet/parts.js';
import { startEngine } from '../../duckdb/engine.js';
import { copyToParquet } from '../../duckdb/parquet.js';
import { DUCKDB_TYPES, fillChunk } from '../../duckdb/table-loader.js';
import { layoutOf } from '../../schema/column.js';
import { CONTENT } from '../../schema/tables.js';
import type { Conversion } from '../shared/protocol.js';
import type { WorkerPool } from './worker-pool.js';

const LAYOUT = layoutOf(CONTENT);
const IDLE_MS = 20;
/** Batches that wait before another stream is started. */
const BACKLOG = 6;

/** Consecutive rows of a content file that belong to one session. */
interface ContentRun {
  key: number;
  /** Its place in `ContentWriter.paths`. */
  file: number;
  first_row: number;
  n_rows: number;
}

/** One stream compresses about as fast as three threads decode, and one main thread can feed about four. */
function maxStreams(threads: number): number {
  return Math.min(4, Math.ceil(threads / 4));
}

/** Streams text straight into Parquet files, through a table function under `COPY`. */
export class ContentWriter {
  readonly paths: string[] = [];
  private readonly queue: Batch[] = [];
  private readonly filler = fillerRow();
  private readonly streams: Promise<void>[] = [];
  private fail: (error: unknown) => void = () => {};
  private hasEnded = false;

  constructor(
    private readonly pool: WorkerPool,
    private readonly conversion: Conversion,
    private readonly onRun: (run: ContentRun) => void,
  ) {}

  add(batch: Batch): void {
    this.queue.push(batch);
  }

  /** Writes what is added until `decoding` ends. There is a file even if nothing is. */
  write(decoding: Promise<void>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.fail = reject;
      this.startStream();
      const finish = () => {
        this.hasEnded = true;
        return Promise.all(this.streams);
      };
      decoding.then(finish).then(resolve, reject);
    });
  }

  private startStream(): void {
    this.streams.push(this.stream().catch(this.fail));
  }

  /** One stream of text. It has its own DuckDB instance, so that its buffers do not count against `--memory`. */
  private async stream(): Promise<void> {
    const { scratch, settings } = this.conversion;
    const engine = await startEngine({ threads: 1 });
    const part = { file: 0, rows: 0 };
    const feed = DuckDBTableFunction.create({
      name: 'feed',
      bindFunction(info) {
        for (const [name, type] of Object.entries(LAYOUT)) info.addResultColumn(name, DUCKDB_TYPES[type]);
      },
      initFunction() {},
      mainFunction: (_, chunk) => this.fill(chunk, part),
    });
    engine.connection.registerTableFunction(feed);
    do {
      const path = join(scratch, `content-${this.paths.length}.parquet`);
      Object.assign(part, { file: this.paths.push(path) - 1, rows: 0 });
      await engine.connection.run(copyToParquet('FROM feed() WHERE seq IS NOT NULL', path, settings.compression));
    } while (this.queue.length || !this.hasEnded);
    engine.close();
  }

  /**
   * DuckDB calls this on the main thread and takes an empty chunk for the end. With nothing queued it gets a row of
   * NULLs, which the query drops, so that the event loop can turn and receive more.
   */
  private fill(chunk: DuckDBDataChunk, part: { file: number; rows: number }): void {
    const isFull = this.queue.length > 0 && part.rows > 0 && sizeOfFile(this.paths[part.file] as string) >= PART_BYTES;
    const batch = isFull ? undefined : this.queue.shift();
    if (batch) {
      this.noteRuns(batch, part.file, part.rows);
      part.rows += batch.length;
      fillChunk(chunk, batch);
      this.pool.release(batch);
      const mayGrow = !this.hasEnded && this.streams.length < maxStreams(this.conversion.settings.threads);
      if (mayGrow && this.queue.length >= BACKLOG) this.startStream();
    } else if (isFull || this.hasEnded) chunk.rowCount = 0;
    else {
      this.pool.waitForMessage(IDLE_MS);
      fillChunk(chunk, this.filler);
    }
  }

  private noteRuns(batch: Batch, file: number, firstRow: number): void {
    const { values } = batch.columns.at(-1) as Batch['columns'][number];
    const keys = new Int32Array(values.buffer, values.byteOffset, batch.length);
    for (let first = 0, row = 1; row <= keys.length; row++) {
      if (keys[row] === keys[first]) continue;
      this.onRun({ key: keys[first] as number, file, first_row: firstRow + first, n_rows: row - first });
      first = row;
    }
  }
}

function sizeOfFile(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

function fillerRow(): Batch {
  const batches: Batch[] = [];
  const builder = new BatchBuilder(LAYOUT, 0, (batch) => batches.push(batch));
  builder.endRow();
  return batches[0] as Batch;
}
