// From the staged tables to the finished ones. The work is in resolve/*.sql.
import { join } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import { assembleTable } from '../../columns/parquet/parts.js';
import { readRowGroups } from '../../columns/parquet/row-groups.js';
import { tablePaths } from '../../dataset/manifest.js';
import { copyToParquet, readParquet } from '../../duckdb/parquet.js';
import { selectAs } from '../../duckdb/text.js';
import { layoutOf } from '../../schema/column.js';
import { TABLES, type TableName } from '../../schema/tables.js';
import type { Conversion } from '../shared/protocol.js';
import { FACTS } from '../shared/staging.js';
import { carryOver } from './carry.js';
import { ContentAssembly } from './content.js';
import { createRates } from './rates.js';
import { runScript } from './script.js';
import { hashTexts } from './step-texts.js';

/** Adds the carried sessions to the staged ones. Returns how many pruning has lost, and how many of those were local. */
export async function gatherStates(
  connection: DuckDBConnection,
  stagedContent: readonly string[],
  { bases, update }: Conversion,
): Promise<{ lost: number; lostLocally: number }> {
  await runScript(connection, 'set-up');
  await carryOver(connection, bases);
  await runScript(connection, 'states');
  await hashTexts(connection, stagedContent, bases);
  await runScript(connection, 'covers');
  if (!update?.prune) return { lost: 0, lostLocally: 0 };
  await runScript(connection, 'prune');
  const counts = await connection.runAndReadAll('SELECT count(*), count(*) - count(source_dataset) FROM lost');
  const [lost, lostLocally] = counts.getRowsJS()[0] ?? [];
  return { lost: Number(lost), lostLocally: Number(lostLocally) };
}

export async function resolve(
  connection: DuckDBConnection,
  stagedContent: readonly string[],
  conversion: Conversion,
): Promise<void> {
  const { folder, scratch, settings } = conversion;
  const paths = tablePaths(folder);
  const write = async (table: TableName, from: string) => {
    const path = join(scratch, `whole-${table}.parquet`);
    await connection.run(copyToParquet(selectAs(layoutOf(TABLES[table]), from), path, settings.compression));
    const file = await readRowGroups(path);
    await assembleTable(paths[table], [file], file.groups);
  };

  await runScript(connection, 'twins', 'duplicates', 'delegation', 'lineage');
  await runScript(connection, 'inheritance', 'replays', 'family', 'usage', 'totals');
  await createRates(connection, settings.prices);
  const period = 'CREATE TABLE period AS SELECT $1::TIMESTAMPTZ AS since, $2::TIMESTAMPTZ AS until';
  await connection.run(period, [settings.since, settings.until]);
  await runScript(connection, 'tables');
  await write('events', 'final_events');
  await connection.run(`
    CREATE VIEW written_events AS FROM ${readParquet(paths.events)};
    CREATE VIEW decoded_facts AS SELECT key, struct_pack(${Object.keys(FACTS).join(', ')}) AS facts FROM decoded`);
  await runScript(connection, 'facts', 'sessions');
  await write('sessions', 'final_sessions ORDER BY started_at, session_id');
  await write('files', 'final_files ORDER BY source_dataset NULLS FIRST, source_file');
  await new ContentAssembly(connection, conversion).write(stagedContent);
}
