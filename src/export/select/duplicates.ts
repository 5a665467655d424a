import type { Exporter } from '../exporter.js';
import { BAND_SIZE, BANDS } from './fingerprints.js';

/** Older sessions rank first and are the ones kept, so that new data displaces nothing. */
const RANKED = `
  SELECT session_id, split, content_hash, whole, written,
    row_number() OVER (ORDER BY created_at NULLS LAST, session_id) AS rank
  FROM kept JOIN survey USING (session_id) JOIN sessions USING (session_id)`;

const EQUAL = `
  SELECT session_id, split, first(session_id) OVER copies AS match, first(split) OVER copies AS match_split
  FROM (${RANKED})
  WHERE content_hash IS NOT NULL
  WINDOW copies AS (PARTITION BY content_hash ORDER BY rank)`;

/** Each session is compared with the oldest in each of its buckets, which keeps a crowded bucket linear. */
const SIMILAR = `
  WITH
    ranked AS (FROM (${RANKED}) WHERE whole IS NOT NULL),
    buckets AS (
      SELECT rank, hash(band, whole[band * ${BAND_SIZE} + 1 : (band + 1) * ${BAND_SIZE}]) AS bucket
      FROM ranked, range(${BANDS}) bands(band)
    ),
    candidates AS (
      SELECT DISTINCT rank, min(rank) OVER (PARTITION BY bucket) AS older FROM buckets QUALIFY older < rank
    )
  SELECT a.session_id, arg_min(b.session_id, older) AS match
  FROM candidates JOIN ranked a USING (rank) JOIN ranked b ON b.rank = older
  WHERE similarity(a.whole, b.whole) >= 0.8 AND similarity(a.written, b.written) >= 0.5
  GROUP BY ALL`;

export async function dropDuplicates(exporter: Exporter): Promise<void> {
  await exporter.drop('duplicate', `SELECT session_id, match FROM (${EQUAL}) WHERE match <> session_id`);
  if (exporter.settings.dedup !== 'near') return;
  await exporter.run(
    'CREATE MACRO similarity(a, b) AS list_avg(list_transform(a, lambda value, n: (value = b[n])::INTEGER))',
  );
  await exporter.drop('near_duplicate', SIMILAR);
}

/**
 * Drops copies that fell into another split than their original. Moving them instead would part them from their family,
 * or move rows that an earlier export had placed.
 */
export async function dropStraddlingDuplicates(exporter: Exporter): Promise<void> {
  await exporter.drop(
    'duplicate_in_other_split',
    `SELECT session_id, match FROM (${EQUAL}) WHERE split <> match_split`,
  );
}
