// Finds where a conversation lacks a message, though no call or result is left over to show it.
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

/** Responses that come right after another, where a bad line may have held a prompt. Only the first has a known place. */
const AFTER_LOST_PROMPTS = `
  WITH damaged AS (
    SELECT session_id, min(first_bad_line) AS first_bad_line, sum(n_bad_lines) AS n_bad_lines
    FROM sessions s JOIN files f ON f.source_file = s.source_file AND f.source_dataset IS NOT DISTINCT FROM s.source_dataset
    WHERE n_bad_lines > 0
    GROUP BY session_id
  )
  SELECT session_id, seq
  FROM events JOIN damaged USING (session_id)
  WHERE is_active AND role IS NOT NULL
  WINDOW earlier AS (PARTITION BY session_id ORDER BY seq)
  QUALIFY type = 'assistant_message' AND lag(type) OVER earlier = 'assistant_message'
    AND (first_bad_line <= source_line AND (n_bad_lines > 1 OR first_bad_line >= lag(source_line) OVER earlier)) IS NOT false`;

/** Makes the table `gaps`. Whole sessions are written as they are, so for those formats it stays empty. */
export async function findGaps(exporter: Exporter): Promise<void> {
  await exporter.run('CREATE TABLE gaps (session_id VARCHAR, seq INTEGER, is_at_gap BOOLEAN DEFAULT true)');
  if (!hasRows(exporter.settings.format)) return;
  for (const query of [UNKNOWN_MESSAGES, AFTER_LOST_PROMPTS]) await exporter.run(`INSERT INTO gaps BY NAME ${query}`);
}

/** Stands for `events`. A role puts an unknown message in the model's view, where it ends the example. */
export const EVENTS_WITH_GAPS = `(
  SELECT * REPLACE (if(is_at_gap, coalesce(role, 'user'), role) AS role) FROM events LEFT JOIN gaps USING (session_id, seq)
)`;
