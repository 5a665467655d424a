-- What is left of a parent's sum for a sub-agent, once the sub-agent's own file is counted.
-- Adds to: replays, corrections.
-- Only if EXISTS (FROM delegations)

CREATE TABLE uncovered AS
WITH sums AS (
  SELECT key AS child_key, parent_key AS key, usage_seq AS seq, reported_at FROM delegations WHERE usage_seq IS NOT NULL
),
-- A sub-agent that was resumed is reported more than once. Each of its rows belongs to the next report.
covering AS (
  SELECT s.key, s.seq, e.cost, COLUMNS('^.*_tokens$')
  FROM (FROM sums ANTI JOIN replays USING (key, seq)) s
  JOIN (FROM staged_events ANTI JOIN replays USING (key, seq)) e ON e.key = child_key
  WHERE e.type IN ('assistant_message', 'usage') AND NOT e.is_inherited
  QUALIFY 1 = rank() OVER (PARTITION BY e.key, e.seq ORDER BY reported_at < e.timestamp, abs(epoch(reported_at - e.timestamp)))
),
signed AS (
  SELECT key, seq, cost, COLUMNS('^.*_tokens$') FROM staged_events SEMI JOIN covering USING (key, seq)
  UNION ALL BY NAME
  SELECT key, seq, -cost AS cost, -COLUMNS('^.*_tokens$') AS "\0" FROM covering
)
SELECT key, seq, CASE WHEN count(cost) = count(*) AND sum_dollars(plausible(cost)) > 0 THEN sum_dollars(plausible(cost)) END AS cost,
  CASE WHEN max(COLUMNS('^.*_tokens$')) >= 0 THEN greatest(0, sum(COLUMNS('^.*_tokens$'))) END AS "\0"
FROM signed GROUP BY key, seq;

INSERT INTO replays
SELECT key, seq FROM uncovered WHERE greatest(input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, 0) = 0;

INSERT INTO corrections BY NAME FROM uncovered ANTI JOIN replays USING (key, seq) ANTI JOIN corrections USING (key, seq);

DROP TABLE uncovered;
