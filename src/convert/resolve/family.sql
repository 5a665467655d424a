-- Works out each session's parent and root. A family is a root session with all that descend from it.
-- Makes: family.

-- A session that declares no parent is a fork of the one that owns its last copied response.
INSERT INTO parents
SELECT key, arg_max(owner_key, seq), 'fork', NULL
FROM copies
WHERE key IN (SELECT key FROM named WHERE parent_id IS NULL) AND key NOT IN (SELECT key FROM parents)
GROUP BY key;

CREATE TABLE starting_points AS
WITH open AS (
  SELECT key, parent_key, parents.relation, parent_call_id, parent_ordinal, copies_are_faithful
  FROM parents JOIN named USING (key) WHERE seq IS NULL
),
parent_events AS (
  SELECT key AS parent_key, seq, type, tool_call_id, ordinal, event_id, timestamp, running_total,
    row_number() OVER (PARTITION BY key, type, timestamp ORDER BY seq) AS nth
  FROM staged_events WHERE key IN (SELECT parent_key FROM open)
),
replayed AS (
  SELECT key, parent_key, type, tool_call_id, event_id, timestamp, running_total, copies_are_faithful,
    row_number() OVER (PARTITION BY key, type, timestamp ORDER BY seq) AS nth
  FROM staged_events SEMI JOIN replays USING (key, seq) JOIN open USING (key)
  WHERE relation <> 'subagent'
),
clues AS (
  SELECT key, seq, 1 AS priority FROM open JOIN parent_events USING (parent_key)
  WHERE type = 'tool_call' AND tool_call_id = parent_call_id
  UNION ALL
  SELECT key, seq, 2 FROM open JOIN parent_events USING (parent_key) WHERE ordinal < parent_ordinal
  UNION ALL
  SELECT key, seq, 3 FROM replayed JOIN parent_events USING (parent_key, type, event_id, timestamp)
  UNION ALL
  SELECT key, seq, 3 FROM replayed JOIN parent_events USING (parent_key, running_total)
  UNION ALL
  SELECT c.key, r.seq, 3
  FROM copies c JOIN open USING (key) JOIN responses r ON r.key = parent_key AND r.identity = c.identity
  WHERE relation <> 'subagent'
  UNION ALL
  -- A copy with new ids may go on past its last response that has usage. Events that share a time are paired in order.
  SELECT key, seq, 3 FROM replayed JOIN parent_events USING (parent_key, type, timestamp, nth) WHERE copies_are_faithful
  UNION ALL
  SELECT key, seq, 4 FROM replayed JOIN parent_events USING (parent_key, type, timestamp)
)
SELECT key, first(seq ORDER BY priority, seq DESC) AS seq FROM clues GROUP BY key;

CREATE TABLE family AS
WITH RECURSIVE
  -- Where a fork's parent is missing, the owner of its first copied response still shows whose family it is in.
  elders AS (
    SELECT key, parent_key FROM parents
    UNION ALL
    SELECT key, arg_min(owner_key, seq)
    FROM copies
    ANTI JOIN parents USING (key)
    ANTI JOIN parents below ON below.key = owner_key AND below.parent_key = copies.key
    WHERE is_inherited
    GROUP BY key
  ),
  -- Walks down from the roots, so sessions that name each other as parents are never reached and cannot loop.
  descent AS (
    SELECT key, coalesce(root_id, parent_id, session_id) AS root_session_id FROM named ANTI JOIN elders USING (key)
    UNION ALL
    SELECT elders.key, root_session_id FROM descent JOIN elders ON parent_key = descent.key
  )
SELECT
  s.key,
  nullif(coalesce(parent.session_id, s.parent_id), s.session_id) AS parent_session_id,
  coalesce(parents.relation, CASE WHEN s.parent_id IS DISTINCT FROM s.session_id THEN s.relation END) AS relation,
  coalesce(parents.seq, starting_points.seq) AS parent_seq,
  coalesce(root_session_id, s.session_id) AS root_session_id
FROM named s
LEFT JOIN parents USING (key)
LEFT JOIN starting_points USING (key)
LEFT JOIN descent USING (key)
LEFT JOIN named parent ON parent.key = parent_key;
