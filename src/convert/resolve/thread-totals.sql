-- A resumed run's stream opens with the whole thread's total. Across one thread's streams, count only the growth.
-- Adds to: corrections.
-- Only if EXISTS (FROM named WHERE origin = 'stream')

INSERT INTO corrections BY NAME
WITH totals AS (
  SELECT key, seq, id, session_id, running_total, sum(COLUMNS('^.*_tokens$')) OVER (PARTITION BY key ORDER BY seq)
  FROM staged_events
  JOIN (
    SELECT key, id, session_id FROM named WHERE origin = 'stream' AND id_is_global AND agent <> 'claude-code'
    QUALIFY count(*) OVER (PARTITION BY agent, id) > 1
  ) USING (key)
  WHERE subtype = 'remainder' AND running_total IS NOT NULL
)
SELECT key, seq, CASE WHEN COLUMNS('^.*_tokens$') IS NOT NULL THEN
  greatest(0, COLUMNS('^.*_tokens$') - lag(COLUMNS('^.*_tokens$'), 1, 0) OVER thread)
END
FROM totals
WINDOW thread AS (PARTITION BY id ORDER BY running_total, session_id)
QUALIFY lag(key) OVER thread <> key
  -- If any count is lower, the total has started again and is all this run's own.
  AND coalesce(output_tokens >= lag(output_tokens) OVER thread, true)
  AND coalesce(input_tokens >= lag(input_tokens) OVER thread, true)
  AND coalesce(cache_read_tokens >= lag(cache_read_tokens) OVER thread, true);
