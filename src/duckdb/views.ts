import { readFile } from 'node:fs/promises';
import type { DuckDBConnection } from '@duckdb/node-api';
import { layoutOf } from '../schema/column.js';
import { TABLE_NAMES, TABLES, type TableName } from '../schema/tables.js';
import { readParquet, type TablePaths } from './parquet.js';
import { identifier } from './text.js';

/** The files in views/. Each may use what those before it define. */
const SCRIPTS = ['core', 'interruptions', 'meters', 'sessions'];

/** The script that defines every view, reading the tables from the current folder. */
export async function portableViews(): Promise<string> {
  const read = (name: string) => readFile(new URL(`./views/${name}.sql`, import.meta.url), 'utf8');
  return (await Promise.all(SCRIPTS.map(read))).join('\n');
}

/** The same script for tables at the given paths. A dataset's own copy is never run: it may come from anyone. */
export async function viewsOver(connection: DuckDBConnection, paths: TablePaths): Promise<string> {
  let script = await portableViews();
  for (const table of TABLE_NAMES) {
    const rows = await withAllColumns(connection, table, readParquet(paths[table]));
    script = script.replace(`read_parquet('${table}.parquet')`, () => rows);
  }
  return script;
}

/** A table as this version declares it. The columns that were added after it was written are NULL. */
export async function withAllColumns(connection: DuckDBConnection, table: TableName, from: string): Promise<string> {
  const stored = (await connection.run(`FROM ${from} LIMIT 0`)).columnNames();
  const declared = Object.entries(layoutOf(TABLES[table]));
  if (declared.every(([name]) => stored.includes(name))) return from;
  const columns = declared.map(
    ([name, type]) => `${stored.includes(name) ? '' : `NULL::${type} AS `}${identifier(name)}`,
  );
  return `(SELECT ${columns.join(', ')} FROM ${from})`;
}
