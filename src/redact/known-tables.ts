// What sessions give away, kept where it can spill: there may be more of it than fits in memory.
import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { escapeGlob, literal } from '../duckdb/text.js';
import { KnownFileWriter } from './known-file.js';
import { FAMILY, learn, type Read } from './learn.js';
import type { RedactorPool } from './pool.js';

interface Sql {
  read: Read;
  run(statement: string): Promise<unknown>;
}

const LONGEST_LINE = 2 ** 20;

/** Makes a table of the rows that `fill` adds. */
async function load(
  sql: Sql,
  table: string,
  columns: string,
  path: string,
  fill: (add: (row: object) => void) => unknown,
) {
  const file = openSync(path, 'w', 0o600);
  try {
    await fill((row) => writeFileSync(file, `${JSON.stringify(row)}\n`));
    await sql.run(`
      CREATE TABLE ${table} AS FROM read_json(
        ${literal(escapeGlob(path))}, format = 'newline_delimited', columns = {${columns}},
        hive_partitioning = false, maximum_object_size = ${LONGEST_LINE}
      )`);
  } finally {
    closeSync(file);
    rmSync(path);
  }
}

/**
 * Learns from the sessions that meet `chosen`. Writes their values to the file at `path`, and makes two tables:
 * `known (session_id, known_at)`, with each session's place in that file, and `marked (session_id, seq, is_marked)`,
 * the rows of `content` in which the rules find something by themselves.
 */
export async function createKnownTables(pool: RedactorPool, sql: Sql, chosen: string, path: string): Promise<void> {
  const rows = `${path}.jsonl`;
  await load(
    sql,
    'lessons',
    "family: 'VARCHAR', session_id: 'VARCHAR', seq: 'INTEGER', entry: 'VARCHAR'",
    rows,
    (add) =>
      learn(pool, sql.read, chosen, ({ known, ...row }) => {
        if (known.length === 0) add(row);
        for (const entry of known) add({ ...row, entry: JSON.stringify(entry) });
      }),
  );
  await load(sql, 'lists', "family: 'VARCHAR', known_at: 'DOUBLE'", rows, (add) => writeLists(sql.read, path, add));
  await sql.run(`
    CREATE TABLE marked AS SELECT DISTINCT session_id, seq, true AS is_marked FROM lessons WHERE seq IS NOT NULL;
    CREATE TABLE known AS SELECT session_id, known_at FROM sessions JOIN lists ON family = ${FAMILY};
    DROP TABLE lessons;
    DROP TABLE lists`);
}

async function writeLists(read: Read, path: string, add: (row: object) => void): Promise<void> {
  const query = 'SELECT DISTINCT family, entry FROM lessons WHERE entry IS NOT NULL ORDER BY ALL';
  const file = new KnownFileWriter(path);
  let list = { family: '', entries: [] as string[] };
  const endList = () => list.entries.length && add({ family: list.family, known_at: file.add(list.entries) });
  try {
    for await (const rows of read<[string, string]>(query)) {
      for (const [family, entry] of rows) {
        if (family !== list.family) {
          endList();
          list = { family, entries: [] };
        }
        list.entries.push(entry);
      }
    }
    endList();
  } finally {
    file.close();
  }
}
