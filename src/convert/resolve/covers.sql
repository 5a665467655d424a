-- Finds the states of a session (see rivals.sql) that another state holds in full, so that they can be dropped.
-- Adds to: covers, superseded.
-- Only if EXISTS (FROM text_rivals) OR EXISTS (FROM states WHERE is_absent OR earlier_state IS NOT NULL)

-- Sessions that an id shows to be the same, where the dataset may hold the only copy of one of them.
CREATE TABLE id_rivals AS
SELECT a.key AS lesser, b.key AS fuller, a.is_outdated AND NOT b.is_outdated AS is_read_anew
FROM (FROM states WHERE is_absent AND id <> agent) a
JOIN states b USING (agent, id, origin)
WHERE a.base IS DISTINCT FROM b.base AND (a.id_is_global OR (a.is_outdated AND a.created_at = b.created_at));

INSERT INTO id_rivals
SELECT fuller, lesser, false FROM id_rivals JOIN states ON key = fuller WHERE id_is_global AND NOT is_absent;

CREATE TABLE steps AS
SELECT host_key, id_path, key, seq, type, event_id, response_id, tool_call_id, timestamp, n_chars, output_tokens
FROM staged_events JOIN (SELECT key, host_key, id_path, id, agent FROM decoded) USING (key)
WHERE host_key IN (SELECT key FROM text_rivals UNION ALL SELECT unnest([lesser, fuller]) FROM id_rivals)
  -- Sessions with no id of their own may differ in nothing but their system prompts, so there `context` counts too.
  AND (is_step(type, subtype) OR (type = 'context' AND id = agent));

CREATE TABLE state_sizes AS
SELECT host_key AS key, count(*) AS n_steps, coalesce(sum(output_tokens), 0) AS n_tokens, max(timestamp) AS last_time
FROM steps GROUP BY host_key;

-- `fuller` holds every step of `lesser`.
INSERT INTO covers
WITH
  -- The ways to recognize a step, the surest first. Steps that share one are told apart by their order.
  marked AS (
    SELECT host_key, key, seq, type, sureness,
      concat_ws(' ', id_path, type, mark, row_number() OVER (PARTITION BY key, type, mark ORDER BY seq)) AS mark
    FROM (
      SELECT *, unnest(marks) AS mark, generate_subscripts(marks, 1) AS sureness
      FROM (
        SELECT *, coalesce('at ' || epoch_ms(timestamp), concat('chars ', n_chars)) AS moment, [
          'id ' || strong_id(if(type = 'assistant_message', response_id, tool_call_id)),
          'record ' || event_id || ' ' || moment,
          moment
        ] AS marks
        FROM steps WHERE host_key IN (SELECT unnest([lesser, fuller]) FROM id_rivals)
      )
    )
    WHERE mark IS NOT NULL
  ),
  lacking AS (
    SELECT lesser, fuller
    FROM (
      SELECT lesser, fuller, mark
      FROM id_rivals JOIN (FROM marked QUALIFY sureness = min(sureness) OVER (PARTITION BY key, seq)) ON host_key = lesser
      -- If a newer tracetab read the log again, only responses must match: it may decode other steps differently.
      WHERE type = 'assistant_message' OR NOT is_read_anew
    ) wanted
    ANTI JOIN marked ON marked.host_key = fuller AND marked.mark = wanted.mark
    UNION ALL
    SELECT lesser, fuller
    FROM id_rivals JOIN state_sizes a ON a.key = lesser LEFT JOIN state_sizes b ON b.key = fuller
    WHERE is_read_anew AND (b.key IS NULL OR b.last_time < a.last_time)
  )
SELECT lesser, fuller FROM id_rivals EXCEPT FROM lacking;

-- Sessions without a global id are compared by text. `chain` is a running sum of the steps' hashes, so one session is a
-- prefix of another if its last `chain` occurs in the other. That takes one join.
INSERT INTO covers
WITH
  chains AS (
    SELECT host_key, id_path, seq = max(seq) OVER (PARTITION BY key) AS is_last,
      sum(link) OVER (PARTITION BY key ORDER BY seq) AS chain
    FROM (
      SELECT *, md5_number_lower(concat_ws(
        ' ', id_path, row_number() OVER (PARTITION BY key ORDER BY seq), type, epoch_ms(timestamp),
        coalesce(strong_id(response_id), text_hash::VARCHAR), if(text_hash IS NULL, n_chars, NULL)
      )) AS link
      FROM steps LEFT JOIN step_texts USING (key, seq)
      WHERE host_key IN (SELECT key FROM text_rivals)
    )
  ),
  scoped AS (
    SELECT key, scope, agent, id, origin, base, is_absent, chain, is_last, n_steps,
      (source_dataset, source_file, position, earlier_state, digest) AS place
    FROM (FROM text_rivals WHERE scope NOT IN ('place', 'stream'))
    JOIN states USING (key)
    JOIN state_sizes USING (key)
    JOIN (SELECT key, source_dataset, source_file, position FROM decoded) USING (key)
    JOIN chains ON host_key = key AND id_path = ''
  ),
  -- Many sessions can share a prefix. Only the best candidate for each prefix is kept, or the join would be quadratic.
  offers AS (
    FROM scoped
    QUALIFY 1 = row_number() OVER (
      PARTITION BY scope, agent, id, origin, chain, if(scope = 'changed', (base, is_absent), NULL)
      ORDER BY scope = 'changed' AND is_last DESC, n_steps DESC, place
    )
  ),
  begun AS (
    SELECT a.key AS lesser, b.key AS fuller
    FROM (FROM scoped WHERE is_last) a JOIN offers b USING (scope, agent, id, origin, chain)
    WHERE a.key <> b.key AND (scope <> 'changed' OR ((a.is_absent OR b.is_absent) AND a.base IS DISTINCT FROM b.base))
    QUALIFY 1 = row_number() OVER (PARTITION BY a.key, scope ORDER BY b.is_last DESC, b.is_absent, b.place)
  ),
  -- The fuller session must also hold the steps of every sub-agent inside the lesser one.
  lacking AS (
    SELECT lesser, fuller
    FROM (FROM begun JOIN chains ON host_key = lesser WHERE is_last) wanted
    ANTI JOIN chains ON chains.host_key = fuller AND chains.chain = wanted.chain
  )
FROM begun EXCEPT FROM lacking;

-- A newer tracetab may find calls in a row's text, and results among its prompts. It is still the same row if it
-- stands in the same place and has all that the model was told.
INSERT INTO covers
WITH
  said AS (
    SELECT key, type, coalesce(text_hash, n_chars::UBIGINT) AS text, bool_or(type = 'tool_call') OVER (PARTITION BY key) AS has_calls
    FROM staged_events LEFT JOIN step_texts USING (key, seq)
    WHERE key IN (SELECT unnest([lesser, fuller]) FROM same_place) AND n_chars > 0
  ),
  wanted AS (
    SELECT lesser, fuller, text FROM same_place JOIN said ON key = lesser
    WHERE type IN ('user_message', 'tool_result', 'tool_call')
      OR (type = 'assistant_message' AND (has_calls OR fuller NOT IN (SELECT key FROM said WHERE has_calls)))
  )
FROM same_place
EXCEPT SELECT lesser, fuller FROM wanted ANTI JOIN said ON said.key = fuller AND said.text = wanted.text
EXCEPT FROM covers;

-- Covered states that must rank last in duplicates.sql. Size cannot decide, since a newer tracetab may decode the same
-- log into fewer events.
INSERT INTO superseded
WITH
  sized AS (FROM states LEFT JOIN state_sizes USING (key)),
  pairs AS (SELECT lesser, fuller, a, b FROM covers JOIN sized a ON a.key = lesser JOIN sized b ON b.key = fuller),
  read_anew AS (SELECT lesser AS key FROM pairs WHERE a.is_outdated AND NOT b.is_outdated),
  -- The log is as it was, but its run's result file has gone. Only the earlier state has what that file gave.
  bereft AS (
    SELECT later.key, earlier.key AS earlier_key
    FROM (FROM decoded WHERE earlier_state IS NOT NULL AND run_id IS NOT NULL) earlier
    JOIN (FROM decoded WHERE earlier_state IS NULL AND run_id IS NULL) later USING (file_key, position)
    LEFT JOIN pairs ON lesser = earlier.key AND fuller = later.key
    WHERE earlier.digest = later.digest OR (a.n_steps = b.n_steps AND a.id_is_global AND NOT a.is_outdated)
  )
FROM read_anew
UNION
SELECT key FROM bereft
UNION
SELECT lesser FROM pairs
WHERE (a.n_steps, a.n_tokens) < (b.n_steps, b.n_tokens) AND fuller NOT IN (FROM read_anew)
  -- Copies in two files that share a global id are ranked as in any conversion.
  AND (NOT a.id_is_global OR coalesce(a.earlier_state, b.earlier_state) IS NOT NULL)
UNION
SELECT key FROM states WHERE earlier_state IS NOT NULL AND digest IN (SELECT digest FROM states WHERE earlier_state IS NULL)
  AND key NOT IN (SELECT earlier_key FROM bereft);

DROP TABLE steps;
