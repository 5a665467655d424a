import { readFile } from 'node:fs/promises';
import type { DuckDBConnection } from '@duckdb/node-api';

/** Runs scripts from resolve/, in order. */
export async function runScript(connection: DuckDBConnection, ...names: string[]): Promise<void> {
  for (const name of names) await connection.run(await readFile(new URL(`./${name}.sql`, import.meta.url), 'utf8'));
}
