// Reads whole sessions for the values that they give away. A session shares them with its sub-agents and forks.
import type { Database } from '../duckdb/database.js';
import { identifier } from '../duckdb/text.js';
import { type Cell, CONTENT_TEXTS, contentCells, JSON_COLUMNS, textColumns } from './cells.js';
import type { Known } from './known-values.js';
import { type PoolOptions, RedactorPool } from './pool.js';

/** Streams a query's rows from a database that has `sessions` and `content`. */
export type Read = <Row>(query: string) => AsyncIterable<Row[]>;

export function readerOf(database: Database, signal?: AbortSignal): Read {
  return async function* <Row>(query: string) {
    for await (const { chunk } of database.stream(query, { signal })) yield (chunk?.getRows() ?? []) as Row[];
  };
}

/** A row in which something was found. `seq` is null for a row of `sessions`. */
interface Lesson {
  family: string;
  session_id: string;
  seq: number | null;
  known: Known[];
}

export const FAMILY = 'coalesce(root_session_id, session_id)';

type Row = [family: string, session_id: string, seq: number | null, ...texts: (string | null)[]];

/** Visits the lessons in the families of the sessions that meet the SQL condition `chosen`. */
export async function learn(pool: RedactorPool, read: Read, chosen: string, visit: (lesson: Lesson) => void) {
  const members = `(
    SELECT *, ${FAMILY} AS family FROM sessions WHERE ${FAMILY} IN (SELECT ${FAMILY} FROM sessions WHERE ${chosen})
  )`;
  const study = (query: string, cellsOf: (texts: (string | null)[]) => Cell[]) =>
    pool.run(
      'learn',
      read<Row>(query),
      ([, , , ...texts]) => cellsOf(texts),
      ([family, session_id, seq], answers) => {
        if (answers.some(Boolean)) visit({ family, session_id, seq, known: answers.flatMap((known) => known ?? []) });
      },
    );
  const columns = textColumns('sessions').filter((column) => column !== 'logged_facts');
  await study(`SELECT family, session_id, NULL, ${columns.map(identifier)} FROM ${members}`, (texts) =>
    texts.map((text, index) => [text, JSON_COLUMNS.has(columns[index] as string)]),
  );
  await study(
    `SELECT family, session_id, seq, ${CONTENT_TEXTS}
     FROM content JOIN (SELECT session_id, family FROM ${members}) USING (session_id)`,
    contentCells,
  );
}

/** For a caller that holds its chosen sessions in memory anyway: what is known in each of them, by its id. */
export async function knownBySession(database: Database, chosen: string, options: PoolOptions) {
  const { signal } = options;
  const families = new Map<string, Map<string, Known>>();
  await RedactorPool.use(options, (pool) =>
    learn(pool, readerOf(database, signal), chosen, ({ family, known }) => {
      const values = families.get(family) ?? new Map<string, Known>();
      for (const each of known) values.set(each[1], each);
      families.set(family, values);
    }),
  );
  const lists = new Map([...families].map(([family, values]) => [family, [...values.values()]]));
  const query = `SELECT session_id, ${FAMILY} AS family FROM sessions WHERE ${chosen}`;
  const sessions = await database.rows<{ session_id: string; family: string }>(query, { signal });
  return new Map(sessions.map(({ session_id, family }) => [session_id, lists.get(family) ?? []]));
}
