import type { Container } from './container.js';

export const parquet: Container = {
  magic: 'PAR1',
  async *rows(path) {
    // It loads DuckDB, which a worker that meets no Parquet file can do without.
    const { parquetRows } = await import('../../../duckdb/parquet-rows.js');
    yield* parquetRows(path);
  },
};
