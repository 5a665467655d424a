import { copyToParquet, readParquet } from '../../duckdb/parquet.js';
import { badOption, TracetabError } from '../../errors.js';
import { SESSIONS } from '../../schema/tables.js';
import type { Exporter } from '../exporter.js';
import { CREATE_LENDERS } from '../load/borrowed.js';
import { copyTexts } from '../load/texts.js';
import { hasRows } from '../options.js';
import type { Benchmark } from './benchmark.js';
import { dropDuplicates, dropStraddlingDuplicates } from './duplicates.js';
import { assignSplits, lot } from './splits.js';
import { survey } from './survey.js';

const WITH_LENDERS = 'SELECT session_id FROM kept UNION SELECT lender_id FROM lenders';

/**
 * Decides which sessions are exported and to which split, and readies their text. `material` is an SQL condition on
 * events: a session with no such event has nothing to export.
 */
export async function select(exporter: Exporter, benchmark: Benchmark | null, material: string | null): Promise<void> {
  const { format, dedup, split, sample, seed } = exporter.settings;
  await pick(exporter);
  if (format === 'kto') await exporter.drop('no_label', 'SELECT session_id FROM picks WHERE label IS NULL');
  if (format === 'dpo') await exporter.drop('no_reward', 'SELECT session_id FROM sessions WHERE reward IS NULL');
  if (material)
    await exporter.drop(
      'no_example',
      `SELECT session_id FROM picks ANTI JOIN (FROM events WHERE ${material}) USING (session_id)`,
    );
  await exporter.run(CREATE_LENDERS);
  if (hasRows(format))
    await exporter.drop('missing_history', 'SELECT DISTINCT session_id FROM lenders WHERE last_seq IS NULL');
  const needsSurvey = dedup || split || benchmark || format === 'dpo';
  if (needsSurvey) {
    await copyTexts(exporter, WITH_LENDERS, benchmark !== null);
    await survey(exporter, benchmark);
  }
  if (benchmark) await exporter.drop('overlap', 'SELECT session_id, match, seq FROM survey WHERE match IS NOT NULL');
  if (dedup) await dropDuplicates(exporter);
  if (split) {
    await assignSplits(exporter, split);
    await dropStraddlingDuplicates(exporter);
  }
  if (sample)
    await exporter.drop(
      'not_sampled',
      `SELECT session_id FROM kept ORDER BY ${lot('sample', seed, 'session_id')}, 1 OFFSET ${sample}`,
    );
  if (!needsSurvey && format !== 'tables') await copyTexts(exporter, WITH_LENDERS, false);
}

/** The user's SQL runs in the dataset's own database, where it can see any table that they made. */
async function pick(exporter: Exporter): Promise<void> {
  const { where, sessions, label, signal } = exporter.settings;
  const run = (flag: string, sql: string) =>
    exporter.source.database.rows(sql, { signal }).catch((error) => Promise.reject(explained(error, flag)));
  // A line of its own, so that a trailing comment ends there.
  const enclosed = (sql: string) => `(\n${sql.replace(/;\s*$/, '')}\n)`;
  const parts = {
    '--where': where === undefined ? null : enclosed(where),
    '--sessions':
      sessions === undefined ? null : `session_id IN (SELECT q.session_id::VARCHAR FROM ${enclosed(sessions)} q)`,
    '--label': label === undefined ? null : enclosed(label),
  };
  const given = Object.entries(parts).filter(([, sql]) => sql);
  for (const [flag, sql] of given) await run(flag, `SELECT 1 FROM sessions WHERE ${sql} LIMIT 0`);

  const path = exporter.scratch('picks.parquet');
  const query = `
    SELECT session_id, ${parts['--label'] ?? 'NULL'}::BOOLEAN AS label
    FROM sessions WHERE ${parts['--where'] ?? 'true'} AND ${parts['--sessions'] ?? 'true'}`;
  await run(given.map(([flag]) => flag).join(' or '), copyToParquet(query, path, 'none'));
  await exporter.run(`
    CREATE TABLE picks AS SELECT *, NULL::VARCHAR AS split FROM ${readParquet(path)};
    CREATE TABLE dropped (session_id VARCHAR, reason VARCHAR, match VARCHAR, seq INTEGER);
    CREATE VIEW kept AS FROM picks ANTI JOIN dropped USING (session_id)`);
}

function explained(error: unknown, flag: string): unknown {
  if (!(flag && error instanceof TracetabError && error.code === 'QUERY_FAILED')) return error;
  const problem = error.message.replace(/\n+LINE \d+:[\s\S]*/, '');
  const hint =
    flag === '--sessions'
      ? 'The query must give a session_id column. Run "tracetab schema" for the tables, views and columns.'
      : `The columns of sessions are: ${Object.keys(SESSIONS).join(', ')}.`;
  return badOption(`Invalid ${flag}: ${problem}\n${hint}`);
}
