import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';

export interface Engine {
  instance: DuckDBInstance;
  connection: DuckDBConnection;
  close(): void;
}

/** Left to itself, DuckDB's allocator keeps as much again of what has been freed. */
export const GIVES_MEMORY_BACK = {
  allocator_flush_threshold: '16MB',
  allocator_bulk_deallocation_flush_threshold: '32MB',
};

/** Starts an in-memory DuckDB. What tracetab needs is built in, so it never fetches an extension. */
export async function startEngine(settings: Record<string, string | number | boolean>): Promise<Engine> {
  const options = Object.entries({ autoinstall_known_extensions: false, ...settings });
  const instance = await DuckDBInstance.create(':memory:', Object.fromEntries(options.map(([k, v]) => [k, `${v}`])));
  const connection = await instance.connect();
  return {
    instance,
    connection,
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}
