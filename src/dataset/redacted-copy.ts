// A redacted copy of a dataset. Every file is written anew, since Parquet's statistics hold values too.

import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { TableWriter } from '../columns/parquet/table-writer.js';
import { type Engine, startEngine } from '../duckdb/engine.js';
import { readParquet, rowsOfFiles, type TablePaths } from '../duckdb/parquet.js';
import { TableLoader } from '../duckdb/table-loader.js';
import { identifier, literal } from '../duckdb/text.js';
import { viewScript, withAllColumns } from '../duckdb/views.js';
import { throwIfAborted } from '../errors.js';
import { CONTENT_TEXTS, contentCells, JSON_COLUMNS, textColumns } from '../redact/cells.js';
import { keyedDigest } from '../redact/key.js';
import { createKnownTables } from '../redact/known-tables.js';
import { PLACEHOLDER } from '../redact/placeholder.js';
import { type PoolOptions, RedactorPool } from '../redact/pool.js';
import { createRedactor } from '../redact/redactor.js';
import { TABLE_NAMES, type TableName } from '../schema/tables.js';
import type { Description } from './manifest.js';
import { withKeyedHashes } from './redacted-hashes.js';
import type { DatasetWriter } from './writer.js';

interface CopyOptions extends PoolOptions {
  /** What DuckDB may hold before it spills to the scratch folder. */
  memoryBytes?: number | undefined;
  /** Filters the redacted `content`. Secrets found in what it leaves out are still hidden everywhere else. */
  keptContent?: ((content: string) => string) | undefined;
}

const MEMORY_BYTES = 320 * 2 ** 20;
const MAX_HELD_CHARACTERS = 4 * 2 ** 20;

/** Writes redacted tables, and returns the redacted description for the caller to finish the dataset with. */
export async function redactDataset(
  source: { paths: TablePaths; manifest: Description },
  writer: DatasetWriter,
  options: CopyOptions = {},
): Promise<Description> {
  await redactTables(source.paths, writer, options);
  return redactManifest(source.manifest, options);
}

export function redactionOf({ secrets = [] }: { secrets?: readonly string[] | undefined }) {
  return { digest: keyedDigest(JSON.stringify(secrets.toSorted())), has_own_secrets: secrets.length > 0 };
}

async function redactManifest(manifest: Description, options: PoolOptions): Promise<Description> {
  const redactor = await createRedactor(options);
  const { text } = redactor.knowing(redactor.learn(JSON.stringify(manifest.sources), true) ?? []);
  const redaction = redactionOf(options);
  const { prices } = manifest.options;
  const renamed = prices && Object.fromEntries(Object.entries(prices).map(([model, price]) => [text(model), price]));
  return {
    ...manifest,
    redaction: { ...redaction, has_own_secrets: redaction.has_own_secrets || !!manifest.redaction?.has_own_secrets },
    options: { ...manifest.options, prices: renamed, redact: true },
    sources: JSON.parse(JSON.stringify(manifest.sources), (_, value) =>
      typeof value === 'string' ? text(value) : value,
    ),
  };
}

export async function redactTables(from: TablePaths, writer: DatasetWriter, options: CopyOptions = {}): Promise<void> {
  const { signal, memoryBytes = MEMORY_BYTES } = options;
  const { scratch } = writer.space;
  const spill = join(scratch, 'redaction-spill');
  const knownFile = join(scratch, 'redaction-known.bin');
  // The cores go to the redactors, and one thread writes the same bytes on every run.
  const engine = await startEngine({ threads: 1, memory_limit: `${memoryBytes}B`, temp_directory: spill });
  const watch = setInterval(() => signal?.aborted && engine.connection.interrupt(), 20);
  try {
    const { connection } = engine;
    await connection.run(await viewScript('names'));
    for (const table of TABLE_NAMES)
      await connection.run(
        `CREATE VIEW ${table} AS FROM ${await withAllColumns(connection, table, readParquet(from[table]))}`,
      );
    // Joins must stream the tables past the changes, and never hold them.
    await connection.run("SET GLOBAL disabled_optimizers = 'join_order, build_side_probe_side'");
    const queries = await RedactorPool.use({ ...options, knownFile }, async (pool) => {
      const read = <Row>(query: string) => rowsOf<Row>(engine, query);
      await createKnownTables(pool, { read, run: (statement) => connection.run(statement) }, 'true', knownFile);
      const changed = await stageNames(engine, pool);
      await stageMetadata(engine, pool, scratch);
      await stageContent(engine, pool);
      const final = await withKeyedHashes(connection, finalQueries(changed));
      return { ...final, content: options.keptContent?.(`FROM (${final.content})`) ?? final.content };
    });
    for (const table of TABLE_NAMES) await writer.write(table, `(${queries[table]})`, connection);
  } finally {
    clearInterval(watch);
    engine.close();
    for (const path of [spill, knownFile]) await rm(path, { recursive: true, force: true });
    throwIfAborted(signal);
  }
}

/** Reads on a connection of its own, since appending would end a result on the same one. */
async function* rowsOf<Row>(engine: Engine, query: string): AsyncGenerator<Row[]> {
  const connection = await engine.instance.connect();
  try {
    for await (const chunk of await connection.stream(query)) yield chunk.getRows() as Row[];
  } finally {
    connection.closeSync();
  }
}

const nameColumns = (table: TableName) => textColumns(table).filter((column) => column !== 'metadata');

/** The tables that hold names, each row with `known_at`: where to find the secrets that were found in its session. */
const WITH_KNOWN = {
  sessions: 'sessions LEFT JOIN known USING (session_id)',
  events: 'events LEFT JOIN known USING (session_id)',
  files: `files LEFT JOIN (
    SELECT DISTINCT source_file, known_at FROM sessions JOIN known USING (session_id)
  ) USING (source_file)`,
};

/**
 * One name can be redacted differently in two sessions, which found different secrets. The version that hides the most
 * is used for all.
 */
const NEW_NAMES = `(
  SELECT DISTINCT ON (original) * FROM names
  ORDER BY original, length(regexp_replace(redacted, ${literal(PLACEHOLDER.source)}, '', 'g')), redacted
)`;

/**
 * Fills `names` with the ids, paths, titles and the like that change, and returns the columns that hold any. A value
 * changes alike wherever it stands and no two become one, so keys stay unique and tables still join.
 */
async function stageNames(engine: Engine, pool: RedactorPool): Promise<Set<string>> {
  const names = await TableLoader.create(engine.connection, 'names', { original: 'VARCHAR', redacted: 'VARCHAR' });
  const changed = new Set<string>();
  try {
    for (const table of ['sessions', 'events', 'files'] as const) {
      for (const column of nameColumns(table)) {
        const name = identifier(column);
        const query = `SELECT DISTINCT ${name}, known_at FROM ${WITH_KNOWN[table]} WHERE ${name} IS NOT NULL ORDER BY known_at`;
        await pool.run(
          'redact',
          rowsOf<[string, number | null]>(engine, query),
          ([text, knownAt]) => [[text, JSON_COLUMNS.has(column), knownAt]],
          ([original], [redacted]) => {
            if (redacted === undefined) return;
            names.addRow({ original, redacted });
            changed.add(column);
          },
        );
      }
    }
  } finally {
    names.close();
  }
  return changed;
}

/** Makes `new_metadata`, with the values that change. They can be too long to sort, as names are. */
async function stageMetadata(engine: Engine, pool: RedactorPool, scratch: string): Promise<void> {
  const layout = { session_id: 'VARCHAR', metadata: 'VARCHAR' } as const;
  const writer = new TableWriter(layout, join(await mkdtemp(join(scratch, 'metadata-')), 'new'), 'none');
  const { block } = writer;
  const query = `SELECT session_id, metadata, known_at FROM ${WITH_KNOWN.sessions} WHERE metadata IS NOT NULL`;
  try {
    await pool.run(
      'redact',
      rowsOf<[string, string, number | null]>(engine, query),
      ([, text, knownAt]) => [[text, true, knownAt]],
      ([session_id], [metadata]) => {
        if (metadata === undefined) return;
        const row = block.addRow();
        block.columns.session_id.set(row, session_id);
        block.columns.metadata.set(row, metadata);
        writer.flushIfFull();
      },
    );
  } finally {
    await engine.connection.run(`CREATE VIEW new_metadata AS ${rowsOfFiles(writer.close(), layout)}`);
  }
}

type ContentRow = [
  known_at: number | null,
  is_marked: boolean,
  session_id: string,
  seq: number,
  n_images: number | null,
  n_attachments: number | null,
  ...texts: (string | null)[],
];

/** Fills `texts` with the rows of `content` that change, under their old keys. */
async function stageContent(engine: Engine, pool: RedactorPool): Promise<void> {
  const columns = `session_id, seq, n_images, n_attachments, ${CONTENT_TEXTS}`;
  const query = `
    SELECT known_at, is_marked IS NOT NULL, ${columns}
    FROM content LEFT JOIN known USING (session_id) LEFT JOIN marked USING (session_id, seq)
    WHERE is_marked OR known_at IS NOT NULL`;
  await engine.connection.run(`CREATE TABLE texts AS SELECT ${columns} FROM content LIMIT 0`);
  const appender = await engine.connection.createAppender('texts');
  let held = 0;
  const append = ([, , sessionId, seq, images, attachments, ...old]: ContentRow, changes: (string | undefined)[]) => {
    if (changes.every((change) => change === undefined)) return;
    for (const value of [sessionId, seq, images, attachments, ...old.map((text, index) => changes[index] ?? text)]) {
      if (value === null) appender.appendNull();
      else if (typeof value === 'number') appender.appendInteger(value);
      else {
        appender.appendVarchar(value);
        held += value.length;
      }
    }
    appender.endRow();
    // An appender flushes by row count, not by size, and what it holds cannot spill to disk.
    if (held < MAX_HELD_CHARACTERS) return;
    appender.flushSync();
    held = 0;
  };
  try {
    await pool.run(
      'redact',
      rowsOf<ContentRow>(engine, query),
      (row) => contentCells(row.slice(6), row[0], row[1]),
      append,
    );
  } finally {
    appender.closeSync();
  }
}

function finalQueries(changed: Set<string>): Record<TableName, string> {
  const renamed = (table: TableName, source: string) =>
    nameColumns(table)
      .filter((column) => changed.has(column))
      .map(identifier)
      .reduce(
        (query, column) => `
          SELECT t.* REPLACE (coalesce(redacted, ${column}) AS ${column})
          FROM (${query}) t LEFT JOIN ${NEW_NAMES} ON original = ${column}`,
        source,
      );
  const events = `
    SELECT e.* REPLACE (coalesce(new_length, n_chars) AS n_chars)
    FROM events e
    LEFT JOIN (
      SELECT session_id, seq, length(coalesce(tool_input, content_text)) AS new_length FROM texts
    ) USING (session_id, seq)`;
  const content = `
    FROM content ANTI JOIN (SELECT session_id, seq FROM texts) USING (session_id, seq)
    UNION ALL BY NAME FROM texts`;
  const sessions = `
    FROM sessions ANTI JOIN (SELECT session_id FROM new_metadata) USING (session_id)
    UNION ALL BY NAME
    FROM new_metadata JOIN (SELECT * EXCLUDE (metadata) FROM sessions) USING (session_id)`;
  return {
    // A folder's name is redacted only where it stands in a path, as in /home/ada.
    sessions: `
      SELECT * REPLACE (if(contains(project, '/') OR cwd IS NULL, project, _folder_name(cwd)) AS project)
      FROM (${renamed('sessions', sessions)})`,
    events: renamed('events', events),
    content: renamed('content', content),
    files: renamed('files', 'FROM files'),
  };
}
