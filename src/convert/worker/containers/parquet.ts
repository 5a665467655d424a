import { refuseOwnTable } from '../own-tables.js';
import type { Container } from './container.js';

export const parquet: Container = {
  starts: (head) => head.startsWith('PAR1'),
  async *rows(path) {
    // It loads DuckDB, which a worker that meets no Parquet file can do without.
    const { parquetRows } = await import('../../../duckdb/parquet-rows.js');
    yield* parquetRows(path, refuseOwnTable);
  },
};
