-- A session keeps the tags that it has. One that has none takes those of a duplicate, or else those of its input.
-- Adds to: session_tags.
-- Only if EXISTS (FROM earlier_tags) OR EXISTS (FROM input_tags)

INSERT INTO session_tags
WITH
  tagged AS (
    SELECT key, base, earlier_id, tags, file_key, n_events
    FROM earlier_tags LEFT JOIN carried_sessions USING (base, earlier_id) LEFT JOIN decoded USING (key)
  ),
  -- In an update, base 0 is the dataset being updated. Its word stands against that of a new reading.
  offers AS (
    SELECT key, tags, if(is_update() AND base > 0, 3, 1) AS priority FROM tagged
    UNION ALL
    -- Two merged datasets may hold one file alike. Which copy is kept is then arbitrary, so it must not decide.
    SELECT keeper_key, tags, if(NOT is_update() AND (t.file_key, t.n_events) = (s.file_key, s.n_events), 1, 2)
    FROM tagged t JOIN duplicates USING (key) JOIN kept s ON s.key = keeper_key
    UNION ALL
    -- Its log was read again.
    SELECT named.key, tags, 2 FROM (FROM tagged ANTI JOIN kept USING (key)) JOIN named ON session_id = earlier_id
    WHERE is_update() AND base = 0
    UNION ALL
    SELECT key, tags, 4
    FROM (FROM kept WHERE earlier_state IS NULL) s JOIN input_tags i
      ON i.source_dataset IS NOT DISTINCT FROM s.source_dataset
      AND split_part(input_file, '!/', 1) = split_part(source_file, '!/', 1)
  ),
  of_hosts AS (SELECT key AS host_key, arg_min(tags, (priority, tags)) AS tags FROM offers GROUP BY key)
SELECT key, tags FROM kept JOIN of_hosts USING (host_key);
