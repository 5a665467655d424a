-- Finds the rows whose usage differs from what their own log says.
-- Makes: corrections.

-- A log can miss a response's final token count that a copy of it has. The owner takes the counts of the fullest copy.
CREATE TABLE corrections AS
WITH fullest AS (
  SELECT identity, key, seq, output_tokens FROM copies JOIN (SELECT key, session_id FROM named) USING (key)
  QUALIFY 1 = row_number() OVER (PARTITION BY identity ORDER BY output_tokens DESC NULLS LAST, session_id, seq)
),
owners AS (
  SELECT identity, key, min(seq) AS seq, max(output_tokens) AS output_tokens
  FROM responses SEMI JOIN fullest USING (identity) WHERE key = owner_key GROUP BY ALL
)
SELECT
  owners.key, owners.seq, e.input_tokens, e.cache_read_tokens, e.cache_write_tokens, e.cache_write_1h_tokens,
  e.output_tokens, e.reasoning_tokens, e.usage_is_partial, e.cost
FROM owners
JOIN fullest USING (identity)
JOIN staged_events e ON e.key = fullest.key AND e.seq = fullest.seq
WHERE fullest.output_tokens > coalesce(owners.output_tokens, -1);
