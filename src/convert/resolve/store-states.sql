-- goose and Hermes delete what was undone, so an export and the store can each hold responses that the other lacks.
-- Their ids are not unique by form: goose's count from 1 each day, so a time must agree too.
-- Adds to: later_states, restated, parents.
-- Only if EXISTS (FROM named WHERE agent IN ('goose', 'hermes'))

CREATE TABLE namesake_steps AS
WITH steps AS (
  SELECT key, agent, log_id, created_at, session_id, last_time, seq, type, n_chars, timestamp,
    sum(input_tokens + cache_read_tokens + cache_write_tokens + output_tokens) OVER (PARTITION BY key) AS spent,
    count(timestamp) OVER (PARTITION BY key) > 0 AS has_times, is_step(type, subtype) AS is_step
  FROM staged_events JOIN (
    SELECT key, agent, log_id, created_at, session_id, last_time FROM named
    WHERE agent IN ('goose', 'hermes') AND log_id IS NOT NULL
    QUALIFY count(*) OVER (PARTITION BY agent, log_id) > 1
  ) USING (key)
)
SELECT *, dense_rank() OVER (ORDER BY spent NULLS FIRST, last_time NULLS FIRST, session_id) AS age,
  row_number() OVER (PARTITION BY key, type, n_chars ORDER BY seq) AS nth,
  row_number() OVER (PARTITION BY key, type, n_chars, timestamp ORDER BY seq) AS nth_at_time
FROM steps WHERE is_step;

CREATE TABLE shared_steps AS
SELECT a.key, a.seq, a.type, b.key AS earlier_key, b.age
FROM namesake_steps a JOIN namesake_steps b USING (agent, log_id, type, timestamp, nth_at_time)
WHERE b.age < a.age AND a.n_chars IS NOT DISTINCT FROM b.n_chars
UNION ALL
-- Hermes's earlier files have no times, but its ids hold the second at which the session began, and random digits.
SELECT a.key, a.seq, a.type, b.key, b.age
FROM (FROM namesake_steps WHERE agent = 'hermes' AND regexp_matches(log_id, '^\d{8}_\d{6}_\w+$')) a
JOIN (FROM namesake_steps WHERE agent = 'hermes') b USING (log_id, type, nth)
WHERE b.age < a.age AND a.n_chars IS NOT DISTINCT FROM b.n_chars AND NOT (a.has_times AND b.has_times);

INSERT INTO later_states
WITH beginnings AS (SELECT DISTINCT key, agent, log_id, epoch_ms(created_at) // 1000 AS second, age FROM namesake_steps)
SELECT key, arg_max(earlier_key, age) AS earlier_key
FROM (
  SELECT key, earlier_key, age FROM shared_steps WHERE type = 'assistant_message'
  UNION ALL
  SELECT a.key, b.key, b.age FROM beginnings a JOIN beginnings b USING (agent, log_id, second)
  WHERE b.age < a.age AND (agent = 'hermes' OR (a.key, b.key) IN (SELECT (key, earlier_key) FROM shared_steps))
)
GROUP BY key;

INSERT INTO restated SELECT DISTINCT key, seq FROM shared_steps SEMI JOIN later_states USING (key);

INSERT INTO parents BY NAME
SELECT key, earlier_key AS parent_key, 'continuation' AS relation FROM later_states ANTI JOIN parents USING (key)
WHERE (earlier_key, key) NOT IN (SELECT (key, parent_key) FROM parents);

DROP TABLE namesake_steps;
DROP TABLE shared_steps;
