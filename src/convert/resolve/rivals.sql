-- An update or a merge may meet one session in several states: its log has grown, shrunk, moved or been rewritten.
-- This picks the sessions to compare. covers.sql compares them, once `step_texts` holds a hash of their text.
-- Adds to: same_place, text_rivals.
-- Only if EXISTS (FROM states WHERE NOT id_is_global)

-- What an older tracetab and this one found at one place in a file. Even their ids may differ.
INSERT INTO same_place
WITH placed AS (FROM states JOIN (SELECT key, file_key, position FROM decoded) USING (key))
SELECT a.key AS lesser, b.key AS fuller
FROM (FROM placed WHERE is_outdated AND NOT id_is_global) a JOIN (FROM placed WHERE base IS NULL) b USING (file_key, position);

-- Sessions with no globally unique id can only be matched by their text, and only within a scope.
INSERT INTO text_rivals
WITH
  local_ids AS (FROM states WHERE NOT id_is_global),
  -- A session whose digest two runs both saw has not changed, so it needs no comparing.
  unchanged AS (
    SELECT digest
    FROM (SELECT digest, -1 AS base FROM states WHERE base IS NULL UNION ALL FROM earlier_digests)
    GROUP BY digest HAVING count(DISTINCT base) > 1
  )
SELECT key, 'changed' AS scope
FROM (FROM local_ids ANTI JOIN unchanged USING (digest))
WINDOW same_id AS (PARTITION BY agent, id)
QUALIFY bool_or(is_absent) OVER same_id AND count(DISTINCT coalesce(base, -1)) OVER same_id > 1
UNION ALL
SELECT DISTINCT unnest([lesser, fuller]), 'place' FROM same_place
UNION ALL
-- For stream-twins.sql: a Kimi stream may have nothing but its words to show which log it belongs to.
SELECT key, 'stream' FROM decoded
WHERE agent = 'kimi' AND EXISTS (FROM decoded WHERE format = 'kimi-stream' AND NOT id_is_global)
UNION ALL
-- Sessions with the same id and start time are compared whatever their files, which catches an older backup of a log.
SELECT key, 'started ' || epoch_ms(created_at)
FROM local_ids
WHERE log_id IS NOT NULL AND created_at IS NOT NULL
QUALIFY count(DISTINCT digest) OVER (PARTITION BY agent, id, created_at) > 1;
