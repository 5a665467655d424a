import { readFile } from 'node:fs/promises';
import type { DuckDBConnection } from '@duckdb/node-api';

/** A comment at the head of a script, which may go on in indented lines. */
const CONDITION = /^-- Only if (.+(?:\n-- {2}.+)*)/m;

/** Runs scripts from resolve/, in order. Planning one takes long even with no rows, so one that would find nothing is skipped. */
export async function runScript(connection: DuckDBConnection, ...names: string[]): Promise<void> {
  for (const name of names) {
    const sql = await readFile(new URL(`./${name}.sql`, import.meta.url), 'utf8');
    const condition = CONDITION.exec(sql)?.[1]?.replaceAll('\n--', '');
    const isNeeded = !condition || (await connection.runAndReadAll(`SELECT ${condition}`)).value(0, 0);
    if (isNeeded) await connection.run(sql);
  }
}
