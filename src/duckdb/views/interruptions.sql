-- Each time that a person stopped the agent or refused a call in words, with what they had asked and what they said next.
CREATE OR REPLACE VIEW interruptions AS
WITH prompts AS MATERIALIZED (
  SELECT e.session_id, e.seq, e.turn, c.content_text AS text,
    e.author = 'human' AND NOT e.is_replay AND e.subtype IS DISTINCT FROM 'slash_command'
      -- A slash command that was sent as text, or text that is nothing but a harness's tags.
      AND NOT regexp_matches(
        coalesce(c.content_text, ''), '(?s)^\s*(/[\w:-]*(\s|$)|<[a-z]+[_-][\w-]+[ >].*</[a-z]+[_-][\w-]+>\s*$)'
      ) AS is_typed
  FROM (FROM events WHERE type = 'user_message') e LEFT JOIN content c USING (session_id, seq)
),
results AS (
  SELECT session_id, seq, cause_seq, outcome FROM events WHERE type = 'tool_result'
),
-- Calls that did not run to their end.
stopped_calls AS MATERIALIZED (
  SELECT c.session_id, c.seq, c.cause_seq, c.model, c.tool_name, c.tool_kind, r.seq AS result_seq, r.outcome
  FROM (FROM events WHERE type = 'tool_call') c
  LEFT JOIN results r ON r.session_id = c.session_id AND r.cause_seq = c.seq
  WHERE r.seq IS NULL OR r.outcome IN ('cancelled', 'declined')
),
key_presses AS (
  SELECT e.session_id, e.seq, e.turn, e.timestamp, e.source_line, false AS is_refusal,
    response.model, cut.tool_name, cut.tool_kind,
    (
      SELECT min(p.seq) FROM prompts p
      WHERE p.session_id = e.session_id AND p.is_typed AND p.seq > e.seq AND p.turn <= e.turn + 3
    ) AS next_seq
  FROM (FROM events WHERE type = 'interruption' AND NOT is_replay) e
  LEFT JOIN events response ON response.session_id = e.session_id AND response.seq = e.cause_seq
  LEFT JOIN (
    FROM stopped_calls QUALIFY row_number() OVER (PARTITION BY session_id, cause_seq ORDER BY outcome IS NULL, seq) = 1
  ) cut ON cut.session_id = e.session_id AND cut.cause_seq = e.cause_seq
),
refusals AS (
  SELECT e.session_id, e.seq, e.turn, e.timestamp, e.source_line, true AS is_refusal,
    cut.model, cut.tool_name, cut.tool_kind, e.seq AS next_seq
  FROM (FROM events WHERE type = 'user_message' AND subtype = 'feedback' AND NOT is_replay) e
  ASOF LEFT JOIN (FROM stopped_calls WHERE outcome = 'declined') cut
    ON cut.session_id = e.session_id AND cut.result_seq < e.seq
)
SELECT
  i.* EXCLUDE (next_seq), earlier.seq AS prompt_seq, earlier.text AS prompt, i.next_seq, later.text AS next_prompt,
  s.agent, s.source_dataset, s.source_file, s.cwd, s.git_repo, s.root_session_id, s.task, s.reward
FROM (FROM key_presses UNION ALL FROM refusals) i
ASOF LEFT JOIN prompts earlier ON earlier.session_id = i.session_id AND earlier.seq < i.seq
LEFT JOIN prompts later ON later.session_id = i.session_id AND later.seq = i.next_seq
JOIN sessions s ON s.session_id = i.session_id;
