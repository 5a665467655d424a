// Writes one table of an open dataset as a single Parquet or Arrow file.
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { Compression } from '../columns/parquet/compression.js';
import type { Database } from '../duckdb/database.js';
import { copyToParquet } from '../duckdb/parquet.js';
import { selectAs } from '../duckdb/text.js';
import { layoutOf } from '../schema/column.js';
import { TABLES, type TableName } from '../schema/tables.js';
import { VIEWS } from '../schema/views.js';

export async function writeParquetFile(
  database: Database,
  table: TableName | 'flat',
  path: string,
  compression: Compression,
  signal?: AbortSignal,
): Promise<void> {
  const layout = layoutOf(table === 'flat' ? VIEWS.flat : TABLES[table]);
  await database.rows(copyToParquet(selectAs(layout, table), path, compression), { signal });
}

export async function writeArrowFile(
  database: Database,
  table: TableName,
  path: string,
  signal?: AbortSignal,
): Promise<void> {
  const { arrowFile } = await import('../duckdb/arrow-file.js');
  await pipeline(arrowFile(database.stream(`FROM ${table}`, { signal })), createWriteStream(path));
}
