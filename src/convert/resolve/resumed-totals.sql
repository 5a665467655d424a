-- A total may include what an earlier run or state of its session spent. This takes that off, so that it counts once.
-- Adds to: replays, corrections.
-- Only if EXISTS (FROM named WHERE format IN ('claude-code-stream', 'qwen-code-stream')) OR EXISTS (FROM later_states)

CREATE MACRO less(whole, part) AS CASE WHEN whole IS NOT NULL THEN greatest(0, whole - coalesce(part, 0)) END;

-- The stream of a resumed run may go on from the totals of the run before. Its first `remainder` rows then hold all that
-- an earlier stream of the session spent, for every model and kind of token, and that much is taken off them.
CREATE TABLE resumed_totals AS
WITH
  spend AS (
    SELECT s.key AS host_key, s.agent, s.id, s.session_id, s.first_time, e.key, seq, type, subtype, source_line, running_total,
      -- Qwen Code has one total for all models.
      if(s.agent = 'claude-code', regexp_replace(coalesce(model, ''), '-\d{8}$', ''), '') AS model,
      COLUMNS('^.*_tokens$'), input_tokens + cache_read_tokens + cache_write_tokens + output_tokens AS size
    FROM staged_events e
    JOIN (SELECT key, host_key FROM named) inside USING (key)
    JOIN (
      FROM named WHERE key = host_key AND id_is_global AND format IN ('claude-code-stream', 'qwen-code-stream')
      QUALIFY count(*) OVER (PARTITION BY agent, id) > 1
    ) s ON s.key = inside.host_key
    WHERE size > 0
  ),
  runs AS (
    SELECT host_key, agent, id, session_id, first_time, model, sum(COLUMNS('^.*_tokens$')), sum(size) AS size
    FROM spend GROUP BY ALL
  ),
  sizes AS (SELECT host_key, sum(size) AS size, count(*) AS n_models FROM runs GROUP BY ALL),
  openings AS (
    FROM spend
    -- With no messages, a row may be just the run's own turn. The decoder gives the others a `running_total`.
    WHERE subtype = 'remainder'
      AND (running_total IS NOT NULL OR host_key IN (SELECT host_key FROM spend WHERE type = 'assistant_message'))
    QUALIFY source_line = min(source_line) OVER (PARTITION BY key)
  ),
  held AS (
    SELECT later.key, later.seq, earlier.host_key AS earlier_key, theirs.size, earlier.session_id,
      later.input_tokens - earlier.input_tokens AS input_tokens,
      later.cache_read_tokens - earlier.cache_read_tokens AS cache_read_tokens,
      later.cache_write_tokens - earlier.cache_write_tokens AS cache_write_tokens,
      later.output_tokens - earlier.output_tokens AS output_tokens,
      less(later.cache_write_1h_tokens, earlier.cache_write_1h_tokens) AS cache_write_1h_tokens,
      less(later.reasoning_tokens, earlier.reasoning_tokens) AS reasoning_tokens
    FROM openings later
    JOIN runs earlier USING (agent, id, model)
    JOIN sizes ours ON ours.host_key = later.host_key
    JOIN sizes theirs ON theirs.host_key = earlier.host_key
    WHERE theirs.size < ours.size AND (later.first_time < earlier.first_time) IS NOT TRUE
      AND later.input_tokens >= earlier.input_tokens AND later.output_tokens >= earlier.output_tokens
      AND later.cache_read_tokens >= earlier.cache_read_tokens AND later.cache_write_tokens >= earlier.cache_write_tokens
    QUALIFY count(*) OVER (PARTITION BY later.key, earlier.host_key) = theirs.n_models
  )
SELECT key, seq, COLUMNS('^.*_tokens$'), NULL::DOUBLE AS cost FROM held
QUALIFY 1 = rank() OVER (PARTITION BY key ORDER BY size DESC, session_id);

-- A later state of a goose or Hermes session (see store-states.sql) repeats the events of the earlier ones, and its total
-- includes theirs.
INSERT INTO replays
FROM restated ANTI JOIN replays USING (key, seq) ANTI JOIN (FROM responses WHERE key = owner_key) USING (key, seq);

INSERT INTO resumed_totals BY NAME
WITH signed AS (
  SELECT key, cost, COLUMNS('^.*_tokens$') FROM staged_events SEMI JOIN later_states USING (key)
  WHERE subtype = 'remainder' OR (key, seq) IN (SELECT (key, seq) FROM restated)
  UNION ALL BY NAME
  SELECT later.key, -cost AS cost, -COLUMNS('^.*_tokens$') AS "\0"
  FROM later_states later JOIN staged_events e ON e.key = earlier_key
)
SELECT key, total.seq, if(total.cost IS NOT NULL, nullif(greatest(0, rest.cost), 0), NULL) AS cost, rest.* EXCLUDE (key, cost)
FROM (
  SELECT key, sum_dollars(plausible(cost)) AS cost,
    CASE WHEN max(COLUMNS('^.*_tokens$')) >= 0 THEN greatest(0, sum(COLUMNS('^.*_tokens$'))) END AS "\0"
  FROM signed GROUP BY key
) rest
JOIN (SELECT key, seq, cost FROM staged_events WHERE subtype = 'remainder') total USING (key);

INSERT INTO replays
SELECT key, seq FROM resumed_totals ANTI JOIN replays USING (key, seq)
WHERE greatest(input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, cost, 0) = 0;

INSERT INTO corrections BY NAME FROM resumed_totals ANTI JOIN replays USING (key, seq) ANTI JOIN corrections USING (key, seq);

DROP TABLE resumed_totals;
