-- Some Copilot CLI releases log a run's prompt tokens only as it shuts down. One that crashed or still runs has none.
-- Only if EXISTS (FROM named WHERE agent = 'copilot-cli')

UPDATE staged_events e SET usage_is_partial = true
FROM (
  WITH copilot AS (
    SELECT host_key, key, seq, timestamp, type, subtype, input_tokens
    FROM staged_events JOIN (SELECT key, host_key FROM named WHERE agent = 'copilot-cli') USING (key)
  )
  SELECT response.key, response.seq
  FROM (FROM copilot WHERE type = 'assistant_message' AND input_tokens IS NULL) response
  ASOF LEFT JOIN (
    SELECT host_key, timestamp, bool_or(subtype = 'remainder') AS has_totals
    FROM copilot WHERE subtype IN ('remainder', 'session.resume') GROUP BY ALL
  ) run_end ON run_end.host_key = response.host_key AND run_end.timestamp >= response.timestamp
  WHERE has_totals IS NOT TRUE
) lost
WHERE e.key = lost.key AND e.seq = lost.seq;
