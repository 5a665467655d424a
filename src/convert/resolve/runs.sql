-- Each record of a harness's run that has no tokens was given the run's total as a row. One of those rows counts, and
-- none does if another record of the run has tokens of its own.
-- Adds to: replays.
-- Only if EXISTS (FROM named WHERE run_total_seq IS NOT NULL)

INSERT INTO replays
WITH
  members AS (FROM named WHERE run_id IN (SELECT run_id FROM named WHERE run_total_seq IS NOT NULL)),
  measured AS (
    SELECT DISTINCT run_id FROM staged_events JOIN (SELECT key, run_id, run_total_seq FROM members) USING (key)
    WHERE seq IS DISTINCT FROM run_total_seq AND greatest(input_tokens, cache_read_tokens, cache_write_tokens, output_tokens) > 0
  ),
  surplus AS (
    SELECT key, run_total_seq AS seq FROM members WHERE run_total_seq IS NOT NULL
    QUALIFY run_id IN (FROM measured) OR 1 < row_number() OVER (
      PARTITION BY run_id ORDER BY key IN (SELECT key FROM parents), n_events DESC, session_id
    )
  )
FROM surplus ANTI JOIN replays USING (key, seq);
