// Settles what takes more than one file to know. The work is in the .sql files here, which share these terms:
// - `key` numbers a session within this run. It depends on thread timing, so nothing may be ordered by it.
// - A host is a session at the top of its log. Sub-agents logged inside it have its key as their `host_key`.
// - A base is a dataset being updated or merged. Its sessions are carried: staged again beside the new ones.
// - A linked session is one that may have to do with another. Only those get past link.sql.
// - A replay is an event that a session copied from another, its owner, as a fork does. Other events are its own.
// - A mark is a string by which two copies of an event are matched: an id, a time or a token total.
// A script whose head says `Only if` is run only when that condition holds.

import type { DuckDBConnection } from '@duckdb/node-api';
import { queryRows } from '../../duckdb/values.js';
import { viewScript } from '../../duckdb/views.js';
import type { Conversion } from '../shared/protocol.js';
import { runScript } from './script.js';
import { declareSources, type Sources } from './sources.js';
import { hashTexts } from './step-texts.js';
import { createInputTags } from './tags.js';

const RULES = [
  // Which sessions are kept,
  ...['stream-twins', 'store-twins', 'duplicates', 'kept', 'delegation'],
  // whose children they are, and which of their events are copies,
  ...['lineage', 'rotations', 'store-states', 'boundaries', 'replays', 'family'],
  // and what they spent.
  ...['usage', 'thread-totals', 'delegated-totals', 'lost-totals', 'resumed-totals', 'runs'],
  ...['tags', 'facts', 'settle'],
];

interface Gathered {
  hasLinked: boolean;
  /** How many sessions pruning has lost, and how many of those were local. */
  lost: number;
  lostLocally: number;
}

/** Finds the linked sessions and loads them. Of those that a base holds, it drops the ones to be pruned. */
export async function gather(
  connection: DuckDBConnection,
  sources: Sources,
  conversion: Conversion,
): Promise<Gathered> {
  const { bases, update } = conversion;
  await declareSources(connection, sources, conversion);
  await runScript(connection, 'set-up', 'list', 'link');
  // Pruning also removes rows of `files`, which may have no session.
  const hasLinked = update?.prune || (await queryRows(connection, 'FROM linked LIMIT 1')).length > 0;
  const gathered = { hasLinked, lost: 0, lostLocally: 0 };
  if (!hasLinked) return gathered;
  await runScript(connection, 'stage', ...(bases.length ? ['carry'] : []), 'descendants', 'findings', 'rivals');
  await hashTexts(connection);
  await runScript(connection, 'covers');
  if (!update?.prune) return gathered;
  await runScript(connection, 'prune');
  const counts = 'SELECT count(*) AS lost, count(*) - count(source_dataset) AS lostLocally FROM lost';
  return { ...gathered, ...(await queryRows<object>(connection, counts))[0] };
}

/** Makes `outcomes`, `verdicts` and `final_files`. */
export async function resolve(
  connection: DuckDBConnection,
  { hasLinked }: Gathered,
  conversion: Conversion,
): Promise<void> {
  await createInputTags(connection, conversion);
  if (hasLinked) await runScript(connection, ...RULES);
  await connection.run(await viewScript('names'));
  await runScript(connection, 'verdicts', 'files');
}
