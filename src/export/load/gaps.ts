// Finds where a conversation lacks a message that could not be decoded.
import type { Exporter } from '../exporter.js';
import { hasRows } from '../options.js';

/** Most `unknown` records are an agent's new bookkeeping. But one that is named for its speaker is a message. */
const UNKNOWN_MESSAGES = `
  -- Materialized, so that no other details are parsed.
  WITH records AS MATERIALIZED (
    SELECT session_id, seq, subtype, details
    FROM events JOIN content USING (session_id, seq)
    -- Kimi's bookkeeping has roles too, such as _usage.
    WHERE type = 'unknown' AND NOT starts_with(subtype, '_')
  )
  SELECT session_id, seq
  FROM records
  WHERE lower(subtype) = lower(coalesce(details ->> 'role', details ->> 'from', details ->> 'source'))`;

/** The first response after each bad line, and one that had not ended before it, since the line may have been a part of it. */
const BESIDE_BAD_LINES = `
  WITH
    counted AS (
      SELECT session_id, seq, type, role, stop_reason, is_active,
        count(*) FILTER (follows_bad_line) OVER (PARTITION BY session_id ORDER BY seq) AS n_lost
      FROM events SEMI JOIN (FROM events WHERE follows_bad_line) USING (session_id)
    ),
    messages AS (
      SELECT *, lead(n_lost) OVER (PARTITION BY session_id ORDER BY seq) AS n_lost_by_next
      FROM counted WHERE is_active AND role IS NOT NULL AND type <> 'tool_call'
    )
  SELECT session_id, seq
  FROM messages WHERE type = 'assistant_message'
  QUALIFY n_lost > lag(n_lost, 1, 0) OVER (PARTITION BY session_id ORDER BY seq)
    OR n_lost_by_next > n_lost AND stop_reason IS DISTINCT FROM 'end'`;

/** Makes the table `gaps`. Whole sessions are written as they are, so for those formats it stays empty. */
export async function findGaps(exporter: Exporter): Promise<void> {
  await exporter.run('CREATE TABLE gaps (session_id VARCHAR, seq INTEGER, is_at_gap BOOLEAN DEFAULT true)');
  if (!hasRows(exporter.settings.format)) return;
  for (const query of [UNKNOWN_MESSAGES, BESIDE_BAD_LINES]) await exporter.run(`INSERT INTO gaps BY NAME ${query}`);
}

/** Stands for `events`. A role puts an unknown message in the model's view, where it ends the example. */
export const EVENTS_WITH_GAPS = `(
  SELECT * REPLACE (if(is_at_gap, coalesce(role, 'user'), role) AS role) FROM events LEFT JOIN gaps USING (session_id, seq)
)`;
