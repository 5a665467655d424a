import type { DuckDBConnection, DuckDBDataChunk, DuckDBResult, DuckDBType } from '@duckdb/node-api';
import { abortError, messageOf, TracetabError, throwIfAborted } from '../errors.js';
import { type TemporaryFolder, temporaryFolder } from '../temporary.js';
import { type Engine, GIVES_MEMORY_BACK, startEngine } from './engine.js';
import type { TablePaths } from './parquet.js';
import { bindable, type Params, plainValue, type Row } from './values.js';
import { ViewCatalog } from './view-catalog.js';

export interface StatementOptions {
  params?: Params | undefined;
  signal?: AbortSignal | undefined;
}

/** One chunk of a query's result. Every result has at least one, so that even an empty one tells its columns. */
export interface Piece {
  names: string[];
  types: DuckDBType[];
  chunk: DuckDBDataChunk | null;
}

/** A dataset's tables and views in DuckDB. Each query has a connection of its own, so that they can overlap. */
export class Database {
  /** The open connections. Each keeps its result from the garbage collector until `release` has stopped its query. */
  private readonly results = new Map<DuckDBConnection, DuckDBResult | null>();
  /** Calls into DuckDB that have not returned, with any result that must outlive them. */
  private readonly running = new Map<Promise<unknown>, DuckDBResult | null | undefined>();
  private isClosed = false;
  private hasSoftLimit = false;

  private constructor(
    private readonly engine: Engine,
    private readonly views: ViewCatalog,
    private readonly spillFolder: TemporaryFolder | null,
  ) {}

  static async open(paths: TablePaths, settings: Record<string, string | number> = {}) {
    // With nowhere to spill, queries that fit in memory still run.
    const spillFolder = settings.temp_directory ? null : await temporaryFolder().catch(() => null);
    const engine = await startEngine({ temp_directory: spillFolder?.path ?? '', ...settings });
    try {
      const setUp = "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL parquet_metadata_cache = true;";
      await engine.connection.run(setUp);
      return new Database(engine, await ViewCatalog.over(engine.connection, paths), spillFolder);
    } catch (error) {
      engine.close();
      await spillFolder?.remove();
      throw error;
    }
  }

  /**
   * Makes queries spill to disk beyond `bytes`, so that memory does not grow with the data. Not every query can spill:
   * one that runs out of memory before its first row is run again, with the limit lifted.
   */
  async spillBeyond(bytes: number): Promise<void> {
    const settings = Object.entries({ memory_limit: `${bytes}B`, read_ahead_depth: 0, ...GIVES_MEMORY_BACK });
    await this.rows(settings.map(([name, value]) => `SET ${name} = '${value}'`).join('; '));
    this.hasSoftLimit = true;
  }

  /** A piece's chunk is emptied when the next is asked for. */
  async *stream(sql: string, options: StatementOptions = {}): AsyncGenerator<Piece, void> {
    // Of several statements, the first might take effect twice.
    if (/;\s*\S/.test(sql)) await this.liftSoftLimit();
    const { hasSoftLimit } = this;
    let hasBegun = false;
    try {
      for await (const piece of this.streamOnce(sql, options)) {
        hasBegun = true;
        yield piece;
      }
    } catch (error) {
      if (!hasSoftLimit || !isOutOfMemory(error)) throw error;
      const advice = 'The query ran out of memory, and its result is incomplete. Allow it more, as with --memory 4GB.';
      if (hasBegun) throw new TracetabError('QUERY_FAILED', advice, { cause: error });
      await this.liftSoftLimit();
      yield* this.streamOnce(sql, options);
    }
  }

  private async liftSoftLimit(): Promise<void> {
    if (!this.hasSoftLimit) return;
    this.hasSoftLimit = false;
    await this.rows('RESET memory_limit');
  }

  private async *streamOnce(sql: string, { params, signal }: StatementOptions): AsyncGenerator<Piece, void> {
    const connection = await this.step(() => this.connect(), signal);
    const step = <T>(action: () => Promise<T>) => this.step(action, signal, connection);
    // An abort stops the query from here, since the consumer may be busy or may never ask for the next chunk.
    const interrupt = () => this.results.has(connection) && connection.interrupt();
    signal?.addEventListener('abort', interrupt);
    try {
      const result = await step(() => this.views.run(sql, () => connection.stream(sql, ...bindable(params))));
      if (this.results.has(connection)) this.results.set(connection, result);
      const columns = { names: result.deduplicatedColumnNames(), types: result.columnTypes() };
      let isEmpty = true;
      for (let chunk = await step(() => result.fetchChunk()); chunk?.rowCount; ) {
        isEmpty = false;
        yield { ...columns, chunk };
        // The garbage collector cannot see a chunk's text, and would let many pile up.
        chunk.reset();
        chunk = await step(() => result.fetchChunk());
      }
      if (isEmpty) yield { ...columns, chunk: null };
    } finally {
      signal?.removeEventListener('abort', interrupt);
      await this.release(connection);
    }
  }

  async *each<T = Row>(sql: string, options?: StatementOptions): AsyncGenerator<T, void> {
    for await (const piece of this.stream(sql, options)) yield* objectsOf<T>(piece);
  }

  async rows<T = Row>(sql: string, options?: StatementOptions): Promise<T[]> {
    const rows: T[] = [];
    for await (const piece of this.stream(sql, options)) rows.push(...objectsOf<T>(piece));
    return rows;
  }

  throwIfClosed(): void {
    if (this.isClosed) throw new TracetabError('CLOSED', 'The dataset has been closed.');
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    await Promise.allSettled(this.running.keys());
    for (const connection of this.results.keys()) void this.release(connection);
    await Promise.allSettled(this.running.keys());
    this.engine.close();
    await this.spillFolder?.remove();
  }

  private async connect(): Promise<DuckDBConnection> {
    const connection = await this.engine.instance.connect();
    this.results.set(connection, null);
    return connection;
  }

  /**
   * Closing a connection does not end its streaming query, which would run on until the garbage collector blocked
   * the main thread on it. An interrupt stops it, and the next statement waits for its tasks on another thread.
   */
  private async release(connection: DuckDBConnection): Promise<void> {
    const result = this.results.get(connection);
    if (!this.results.delete(connection)) return;
    connection.interrupt();
    const closeIt = () => connection.closeSync();
    await this.track(connection.run('SELECT 1').then(closeIt, closeIt), result);
  }

  private track<T>(work: Promise<T>, result?: DuckDBResult | null): Promise<T> {
    this.running.set(work, result);
    return work.finally(() => this.running.delete(work));
  }

  private async step<T>(action: () => Promise<T>, signal?: AbortSignal, connection?: DuckDBConnection): Promise<T> {
    this.throwIfClosed();
    throwIfAborted(signal);
    // An interrupt that lands between two of the client's own steps is lost, so it is repeated.
    const watch = setInterval(() => (this.isClosed || signal?.aborted) && connection?.interrupt(), 20);
    try {
      return await this.track(action());
    } catch (error) {
      if (signal?.aborted) throw abortError(signal);
      this.throwIfClosed();
      if (error instanceof TracetabError) throw error;
      const message = messageOf(error).replace(/^Failed to extract statements: /, '');
      throw new TracetabError('QUERY_FAILED', message, { cause: error });
    } finally {
      clearInterval(watch);
    }
  }
}

function isOutOfMemory(error: unknown): boolean {
  return error instanceof TracetabError && error.message.startsWith('Out of Memory');
}

function objectsOf<T>({ names, chunk }: Piece): T[] {
  const rows = chunk?.convertRows(plainValue) ?? [];
  return rows.map((values) => Object.fromEntries(names.map((name, index) => [name, values[index]])) as T);
}
