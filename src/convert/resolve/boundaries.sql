-- A Codex fork copies its parent's history with new timestamps, and may not say where the copy ends. If the parent's
-- log is here too, comparing the two finds that place. `first_own` is the fork's first own `seq`.
-- Adds to: boundaries.
-- Only if EXISTS (FROM named JOIN declared USING (key) WHERE inheritance_is_guess)

INSERT INTO boundaries
WITH forks AS (SELECT key, parent_key, n_events FROM named JOIN declared USING (key) WHERE inheritance_is_guess),
marks AS (
  SELECT key, seq, subtype = 'turn_start' AS is_turn, coalesce(running_total::VARCHAR, event_id) AS mark
  FROM staged_events
  WHERE (running_total IS NOT NULL OR (subtype = 'turn_start' AND strong_id(event_id) IS NOT NULL))
    AND key IN (SELECT unnest([key, parent_key]) FROM forks)
),
compared AS (
  SELECT own.key, own.seq, own.is_turn, n_events, theirs.mark IS NOT NULL AS is_shared
  FROM marks own JOIN forks USING (key)
  LEFT JOIN (SELECT DISTINCT key, mark FROM marks) theirs ON theirs.key = parent_key AND theirs.mark = own.mark
),
prefixes AS (
  SELECT key, is_turn, first_own, max(seq) AS last_shared
  FROM (
    SELECT *, coalesce(min(seq) FILTER (NOT is_shared) OVER (PARTITION BY key, is_turn), n_events) AS first_own
    FROM compared
  )
  WHERE seq < first_own
  GROUP BY ALL
),
-- Running token totals show which response is the fork's first own. Its own part starts at the prompt before that.
prompted AS (
  SELECT p.key, is_turn, CASE WHEN is_turn THEN first_own ELSE coalesce(max(e.seq), first_own) END AS first_own
  FROM prefixes p
  LEFT JOIN (FROM staged_events WHERE type = 'user_message') e
    ON e.key = p.key AND e.seq > last_shared AND e.seq < first_own
  GROUP BY p.key, is_turn, p.first_own
)
SELECT key, arg_max(first_own, is_turn) AS first_own FROM prompted GROUP BY key;
