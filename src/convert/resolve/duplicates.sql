-- Finds the sessions that were seen twice, and picks the copy to keep. Sub-agents are kept or dropped with their host.
-- Adds to: duplicates, dropped.
-- Only if EXISTS (FROM twins) OR EXISTS (FROM covers) OR EXISTS (FROM earlier_duplicates) OR (
--   SELECT count(id) > count(DISTINCT id) OR count(digest) > count(DISTINCT digest) OR count(run_id) > count(DISTINCT run_id)
--   FROM decoded WHERE key = host_key)

-- `task` and `reward` come from a file beside the log. If that file is gone, an earlier state still has them.
UPDATE staged_sessions s SET task = coalesce(s.task, earlier.task), reward = coalesce(s.reward, earlier.reward)
FROM (
  SELECT fuller, arg_max(COLUMNS(['task', 'reward']), earlier_state)
  FROM (FROM covers UNION SELECT a.key, b.key FROM (FROM states WHERE earlier_state IS NOT NULL) a JOIN states b USING (digest))
  JOIN decoded ON key = lesser
  WHERE earlier_state IS NOT NULL AND coalesce(task, reward::VARCHAR) IS NOT NULL
  GROUP BY fuller
) earlier
WHERE s.key = fuller;

-- The responses of sessions that share an id, each with its marks. A growing log can gain a response's id or total
-- after its first line, so two responses are the same if any one mark is.
CREATE TABLE rival_responses AS
SELECT s.host_key, host.agent, host.id, host.origin, e.key, e.seq, [
  'id ' || strong_id(e.response_id),
  'total ' || e.running_total,
  -- A conversion may give its sub-agents the run's id, and times that are too coarse to tell them apart.
  CASE WHEN host.origin = 'native' THEN 'time ' || epoch_ms(e.timestamp) END,
  concat_ws(' ', 'place', s.id_path, e.seq, epoch_ms(e.timestamp), e.response_id, e.n_chars, e.input_tokens, e.output_tokens)
] AS marks
FROM staged_events e
JOIN decoded s USING (key)
JOIN (FROM decoded WHERE id_is_global QUALIFY count(*) OVER (PARTITION BY id) > 1 OR is_nameless_stream(format)) host
  ON host.key = s.host_key
WHERE e.type IN ('assistant_message', 'usage');

-- `rank` orders hosts from the most worth keeping.
CREATE TABLE hosts AS
SELECT
  key, file_key, agent, id, id_is_global, origin, digest, coalesce(n_responses, 0) AS n_responses, fingerprint,
  row_number() OVER (
    ORDER BY list_position(['native', 'conversion', 'stream'], origin), key IN (FROM superseded), n_responses DESC NULLS LAST,
      size.n_events DESC, size.n_chars DESC, earlier_state NULLS FIRST, source_dataset NULLS FIRST, source_file, position
  ) AS rank
FROM decoded
JOIN (SELECT host_key AS key, sum(n_events) AS n_events, sum(n_chars) AS n_chars FROM decoded GROUP BY ALL) size USING (key)
LEFT JOIN (
  SELECT host_key AS key, count(*) AS n_responses, sum(md5_number_lower(marks[4])) AS fingerprint
  FROM rival_responses GROUP BY ALL
) USING (key);

INSERT INTO duplicates
WITH RECURSIVE
  -- Exact copies are grouped first, so that a thousand uploads of one log are not compared in pairs.
  equal AS (
    SELECT key, rank, min(rank) OVER (PARTITION BY agent, id, origin, fingerprint) AS better FROM hosts WHERE id_is_global
  ),
  marked AS (
    SELECT agent, id, origin, rank, r.key, seq, unnest(marks) AS mark
    FROM rival_responses r JOIN equal ON equal.key = r.host_key
    WHERE rank = better
  ),
  overlaps_better AS (
    SELECT a.rank, b.rank AS better, count(DISTINCT (a.key, a.seq)) AS n_responses
    FROM marked a JOIN marked b USING (agent, id, origin, mark)
    WHERE b.rank < a.rank
    GROUP BY ALL
  ),
  -- Sessions whose logs are gone. Equal responses are not enough to drop one: covers.sql must have found all its steps.
  irreplaceable AS (
    SELECT rank FROM hosts JOIN states USING (key) WHERE is_absent AND key NOT IN (SELECT lesser FROM covers)
  ),
  -- A harness may keep one run in several formats, with no id in common. The best record stands for the others.
  in_runs AS (
    SELECT hosts.*, run_id, format, n_answers
    FROM hosts JOIN (
      SELECT key, run_id, format, count(*) AS n_answers
      FROM (SELECT key, type FROM staged_events) JOIN (SELECT key, run_id, format, relation FROM decoded) USING (key)
      WHERE run_id IS NOT NULL AND relation IS NULL AND type = 'assistant_message'
      GROUP BY ALL
    ) USING (key)
  ),
  claims AS (
    SELECT a.rank, b.rank AS better
    FROM in_runs a JOIN (FROM in_runs QUALIFY rank = min(rank) OVER (PARTITION BY run_id)) b USING (run_id)
    -- A conversion may split each response in two. A record with fewer still is a fragment, and stands for nothing.
    WHERE a.format <> b.format AND 2 * b.n_answers >= a.n_answers
      AND ('conversion' IN (a.origin, b.origin) OR (a.agent = b.agent AND NOT (a.id_is_global AND b.id_is_global)))
    UNION ALL
    SELECT rank, better FROM equal ANTI JOIN irreplaceable USING (rank)
    UNION ALL
    SELECT stream.rank, log.rank FROM twins JOIN hosts stream USING (key) JOIN hosts log ON log.key = log_key
    -- The log with its own id comes before a fork that holds more of it.
    WHERE NOT (stream.id_is_global AND stream.id IN (SELECT id FROM hosts WHERE origin = 'native'))
    UNION ALL
    SELECT rank, better FROM overlaps_better JOIN hosts USING (rank, n_responses) ANTI JOIN irreplaceable USING (rank)
    UNION ALL
    SELECT a.rank, b.rank FROM covers JOIN hosts a ON a.key = lesser JOIN hosts b ON b.key = fuller
    WHERE NOT a.id_is_global OR a.key IN (FROM superseded)
    UNION ALL
    SELECT rank, min(rank) OVER (PARTITION BY agent, digest) FROM hosts WHERE digest IS NOT NULL
    UNION ALL
    -- Of sessions with one id, the agent's own log beats a captured stream or a third party's conversion, and any copy
    -- beats one with no response.
    SELECT a.rank, b.rank
    FROM hosts a
    JOIN (FROM hosts WHERE id_is_global QUALIFY rank = min(rank) OVER (PARTITION BY agent, id)) b USING (id)
    WHERE CASE
      WHEN a.origin = b.origin THEN a.agent = b.agent AND a.n_responses = 0 AND a.rank NOT IN (FROM irreplaceable)
      ELSE a.agent = b.agent OR 'conversion' IN (a.origin, b.origin)
    END
  ),
  placed AS (SELECT rank, file_key, part IS NOT NULL AS is_in_part FROM hosts JOIN staged_files USING (file_key)),
  beaten AS (
    SELECT rank, min(better) AS better
    FROM claims JOIN placed loser USING (rank) JOIN (SELECT rank AS better, file_key, is_in_part FROM placed) winner USING (better)
    -- A merge may yet find that a file which shards share was misread, so its rows cannot stand in for another file's.
    WHERE better < rank AND (NOT winner.is_in_part OR winner.file_key = loser.file_key)
    GROUP BY rank
  ),
  followed AS (
    FROM beaten
    UNION
    SELECT followed.rank, beaten.better FROM followed JOIN beaten ON beaten.rank = followed.better
  )
SELECT loser.key, keeper.key AS keeper_key, rank
FROM (SELECT rank, min(better) AS better FROM followed GROUP BY rank)
JOIN hosts loser USING (rank)
JOIN (SELECT key, rank AS better FROM hosts) keeper USING (better);

-- A duplicate dropped in an earlier run may belong with a better session that is new in this one. Only the marks of its
-- first and last response were saved (`ends`), but a log that holds both holds those between.
UPDATE earlier_duplicates SET key = better_key
FROM (
  WITH held AS (
    SELECT DISTINCT host_key AS key, unnest(marks) AS mark FROM rival_responses
  ),
  holders AS (
    SELECT row_id, key
    FROM (
      SELECT row_id, side, unnest(marks) AS mark
      FROM (SELECT rowid AS row_id, unnest(ends) AS marks, generate_subscripts(ends, 1) AS side FROM earlier_duplicates)
    ) JOIN held USING (mark)
    GROUP BY ALL HAVING count(DISTINCT side) = 2
  )
  SELECT copy.rowid AS row_id, arg_min(better.key, better.rank) AS better_key
  FROM earlier_duplicates copy
  JOIN hosts keeper USING (key)
  JOIN hosts better ON better.id = keeper.id AND better.rank < keeper.rank
  LEFT JOIN holders ON holders.row_id = copy.rowid AND holders.key = better.key
  WHERE keeper.id_is_global AND CASE
    WHEN copy.origin = better.origin THEN keeper.agent = better.agent AND (ends IS NULL OR holders.key IS NOT NULL)
    ELSE keeper.agent = better.agent OR 'conversion' IN (copy.origin, better.origin)
  END
  GROUP BY ALL
)
WHERE earlier_duplicates.rowid = row_id;

-- A stream that names its session may have been matched to a fork, while that session's own log was missing.
UPDATE earlier_duplicates copy SET key = own.key
FROM hosts keeper, (FROM hosts WHERE id_is_global AND origin = 'native' QUALIFY rank = min(rank) OVER (PARTITION BY agent, id)) own
WHERE keeper.key = copy.key AND copy.ends[3] = ['session ' || own.id] AND own.agent = keeper.agent AND own.id <> keeper.id;

-- Every duplicate, found now or in an earlier run, with the session that stands in for it.
INSERT INTO dropped
WITH every AS (
  SELECT keeper_key, file_key, position, n_sessions, task, reward, origin,
    if(ends IS NOT NULL AND is_nameless_stream(format), list_append(ends, ['session ' || id]), ends) AS ends
  FROM duplicates JOIN decoded USING (key)
  JOIN (SELECT host_key AS key, count(*) AS n_sessions FROM decoded GROUP BY ALL) USING (key)
  LEFT JOIN (
    SELECT key, [arg_min(marks, seq), arg_max(marks, seq)] AS ends FROM rival_responses GROUP BY key
  ) USING (key)
  -- An earlier state is no longer in any file, so it is not reported as a duplicate.
  WHERE earlier_state IS NULL
  UNION ALL
  SELECT coalesce(keeper_key, key), file_key, position, n_sessions, task, reward, origin, ends
  FROM earlier_duplicates LEFT JOIN duplicates USING (key)
)
-- Two merged datasets may both hold one file. Its sessions are then no duplicates of themselves.
SELECT DISTINCT ON (keeper_key, file_key, position) every.*, source_dataset, source_file
FROM every
ANTI JOIN (SELECT key AS keeper_key, file_key, position FROM decoded) USING (keeper_key, file_key, position)
JOIN (SELECT file_key, source_dataset, source_file FROM staged_files) USING (file_key);

DROP TABLE rival_responses;
