-- A tool's output without what its harness writes differently for every call. Of a match, the first group stays.
-- In this macro and the next, the patterns after the first come from `output` in the agents' definitions.
CREATE OR REPLACE MACRO _without_wrappers(output) AS regexp_replace(output, concat_ws('|',
  'Full output(?: saved to)?: .*',
  '{{wrappers}}'
), '\1', 'g');

CREATE OR REPLACE MACRO _is_truncated(output) AS regexp_matches(output, concat_ws('|',
  '\d (?:tokens|chars|characters|lines|bytes) truncated',
  '{{truncations}}'
));

-- For each tool result, the number of own responses that had it in view: those that descend from it, less those that
-- descend from an event which replaces it. A run is a stretch of events that each follow the one before.
CREATE OR REPLACE MACRO _times_seen() AS TABLE
WITH RECURSIVE
  -- Every event is sorted twice, and a number takes far less memory there than an id.
  keys AS MATERIALIZED (SELECT session_id, (row_number() OVER ())::INTEGER AS key FROM sessions),
  placed AS (
    SELECT
      key, seq, prev_seq, replaces, type = 'tool_result' AS is_result,
      (type = 'assistant_message' AND NOT is_replay)::INTEGER AS n_own,
      max(if(prev_seq = seq - 1, 0, seq)) OVER (PARTITION BY key ORDER BY seq ROWS UNBOUNDED PRECEDING) AS run
    FROM events JOIN keys USING (session_id)
  ),
  runs AS (
    SELECT key, run, any_value(prev_seq) FILTER (seq = run) AS stem, sum(n_own) AS n FROM placed GROUP BY ALL
  ),
  branches AS (
    SELECT r.*, p.run AS stem_run FROM runs r JOIN placed p ON p.key = r.key AND p.seq = r.stem
  ),
  carried AS (
    SELECT key, stem, stem_run, n FROM branches
    UNION ALL
    SELECT b.key, b.stem, b.stem_run, c.n
    FROM carried c JOIN branches b ON b.key = c.key AND b.run = c.stem_run
  ),
  descendants AS (
    SELECT
      key, seq, replaces, is_result,
      sum(n_own + coalesce(n, 0)) OVER (PARTITION BY key, run ORDER BY seq DESC ROWS UNBOUNDED PRECEDING) AS n
    FROM placed
    LEFT JOIN (SELECT key, stem AS seq, sum(n)::BIGINT AS n FROM carried GROUP BY ALL) USING (key, seq)
  )
SELECT session_id, seq, sum(n) AS n_seen
FROM (
  SELECT key, seq, n, is_result FROM descendants WHERE is_result
  UNION ALL
  SELECT key, unnest(replaces), -n, false FROM descendants WHERE replaces IS NOT NULL
)
JOIN keys USING (key)
GROUP BY session_id, seq
HAVING bool_or(is_result);

-- Pictures and attachments are not stored, so an output that had any cannot be compared and gets no hash.
CREATE OR REPLACE VIEW tool_outputs AS
WITH measured AS (
  SELECT
    session_id, seq, e.turn, e.timestamp, e.source_line, e.agent, e.model, e.tool_name, e.tool_kind, e.n_chars,
    ((e.n_chars + 3) // 4)::BIGINT AS estimated_tokens,
    if(c.n_images > 0 OR c.n_attachments > 0, NULL, sha256(_without_wrappers(c.content_text))) AS sha256,
    _is_truncated(c.content_text) AS is_truncated
  FROM content c RIGHT JOIN (FROM events WHERE type = 'tool_result' AND NOT is_replay) e USING (session_id, seq)
)
SELECT measured.*, greatest(n_seen - 1, 0)::BIGINT AS n_resent
FROM measured LEFT JOIN _times_seen() USING (session_id, seq);

-- Hindsight puts a fixed preamble inside its tags, and the memory after that.
CREATE OR REPLACE VIEW memory_turns AS
WITH
  numbered AS (
    SELECT
      session_id, seq, timestamp, agent, type, subtype, opens_turn,
      if(bool_or(opens_turn) OVER whole, count(*) FILTER (opens_turn) OVER so_far, turn) AS turn
    FROM (SELECT *, coalesce(type = 'meta' AND subtype = 'turn_start', false) AS opens_turn FROM events)
    WHERE NOT is_replay AND (opens_turn OR type IN ('user_message', 'context'))
    WINDOW whole AS (PARTITION BY session_id), so_far AS (PARTITION BY session_id ORDER BY seq)
  ),
  injections AS (
    SELECT
      session_id, seq,
      regexp_extract(
        regexp_extract(content_text, '(?is)<hindsight_memory>(.*?)</hindsight_memory>', 1),
        '(?s)(the newer fact supersedes the stale one in future retrieval\.\n\n)[\s\pZ]*(.?)', ['preamble', 'memory']
      ) AS parts
    FROM content
    RIGHT JOIN (FROM events WHERE type = 'context' AND regexp_matches(subtype, '(?i)hindsight|hook')) USING (session_id, seq)
    WHERE subtype ILIKE '%hindsight%' OR content_text ILIKE '%<hindsight_memory>%'
  )
SELECT
  session_id, greatest(turn, 1)::INTEGER AS turn, min(timestamp) AS timestamp, agent,
  count(i.seq) AS n_injections,
  CASE
    WHEN count(i.seq) = 0 THEN 'none'
    WHEN bool_or(parts.memory <> '') THEN 'confirmed'
    WHEN count(i.seq) = count(*) FILTER (parts.preamble <> '') THEN 'empty'
    ELSE 'unknown_wrapper'
  END AS status
FROM numbered LEFT JOIN injections i USING (session_id, seq)
GROUP BY session_id, agent, greatest(turn, 1)
HAVING bool_or(type <> 'context' OR i.seq IS NOT NULL);
