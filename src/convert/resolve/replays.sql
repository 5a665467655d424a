-- Finds the replays: events that a session copied from another, and whose tokens must not count twice.
-- Makes: marked_events, responses, copies, replays.

CREATE VIEW marked_events AS
SELECT
  e.* REPLACE (coalesce(e.seq < first_own, e.is_inherited) AS is_inherited),
  e.is_inherited AND e.seq >= first_own AS was_mismarked,
  e.input_tokens + e.cache_read_tokens + e.cache_write_tokens AS prompt_tokens
FROM staged_events e
SEMI JOIN named USING (key)
LEFT JOIN boundaries USING (key);

CREATE TABLE marked_replays AS
-- Events that the log itself marks as copied. Sessions that name each other as parents would both disown the work, so
-- `heirs` holds only those that can be reached from a root.
WITH RECURSIVE heirs AS (
  SELECT key FROM declared WHERE parent_key NOT IN (SELECT key FROM declared)
  UNION ALL
  SELECT declared.key FROM heirs JOIN declared ON parent_key = heirs.key
)
SELECT key, seq
FROM marked_events
WHERE is_inherited AND key IN (SELECT key FROM named WHERE NOT copies_are_faithful UNION ALL FROM heirs)
UNION
SELECT key, seq FROM earlier_replays;

-- Every response that can prove to be a copy, with the session that owns it.
CREATE TABLE responses AS
WITH spend AS (
  SELECT
    key, seq, type, model, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, is_inherited,
    strong_id(response_id) AS id,
    -- Parallel runs of one task can send the same prompt in the same second. So where times are whole seconds, the size
    -- of the answer must match too.
    epoch_ms(timestamp) || CASE WHEN epoch_ms(timestamp) % 1000 = 0 THEN concat(' ', output_tokens, ' ', n_chars) ELSE '' END
      AS moment
  FROM marked_events ANTI JOIN marked_replays USING (key, seq)
  WHERE prompt_tokens > 0
),
identified AS (
  -- A copy that lost its id takes it from one that has the same time.
  SELECT key, seq, output_tokens, is_inherited, md5_number(concat_ws(
    ' ', type, model, input_tokens, cache_read_tokens, cache_write_tokens,
    coalesce(id, min(id) OVER (PARTITION BY moment, model, input_tokens, cache_read_tokens, cache_write_tokens), moment)
  )) AS identity
  FROM spend
  WHERE coalesce(id, moment) IS NOT NULL
)
SELECT r.*, first_value(r.key) OVER (
  PARTITION BY r.identity
  -- The oldest session owns it, except that a parent beats its child: a sub-agent that repeats its parent's history
  -- starts at the same time and ends first.
  ORDER BY r.is_inherited, above.key IS NOT NULL, s.created_at, s.last_time, s.session_id
) AS owner_key
FROM identified r
JOIN named s ON s.key = r.key
LEFT JOIN parents ON parents.key = r.key
LEFT JOIN (SELECT DISTINCT key, identity FROM identified) above ON above.key = parent_key AND above.identity = r.identity;

CREATE TABLE copies AS FROM responses WHERE key <> owner_key;

CREATE TABLE replays AS
WITH RECURSIVE
  suspects AS (
    SELECT key, owner_key FROM copies
    UNION
    SELECT key, parent_key FROM parents WHERE relation = 'continuation'
    UNION
    -- Droid's responses have no counts to prove a copy by, but a fork keeps their ids and times.
    SELECT key, parent_key FROM parents SEMI JOIN (FROM named WHERE agent = 'droid') USING (key) WHERE relation = 'fork'
  ),
  suspect_events AS (
    SELECT key, seq, prev_seq, cause_seq, type, event_id, timestamp, is_inherited
    FROM staged_events SEMI JOIN suspects USING (key)
  ),
  -- All that precedes a copied response on its branch is copied too. The walk back goes by stretches of consecutive
  -- events, so it takes one step for each branch and not for each event.
  stretches AS (
    SELECT key, seq AS first_seq, lead(seq, 1, 2147483647) OVER (PARTITION BY key ORDER BY seq) AS end_seq, prev_seq
    FROM suspect_events WHERE prev_seq IS DISTINCT FROM seq - 1
  ),
  reached AS (
    SELECT key, seq FROM copies
    UNION
    SELECT key, prev_seq FROM reached JOIN stretches USING (key) WHERE seq >= first_seq AND seq < end_seq AND prev_seq IS NOT NULL
  ),
  before_a_copy AS (
    SELECT key, unnest(range(first_seq, max(seq) + 1)) AS seq
    FROM reached JOIN stretches USING (key)
    WHERE seq >= first_seq AND seq < end_seq
    GROUP BY key, first_seq
  ),
  -- What follows the last copied response, such as the prompt that the owner went on to answer.
  same_record AS (
    SELECT e.key, e.seq
    FROM suspect_events e
    JOIN suspects USING (key)
    JOIN staged_events theirs
      ON theirs.key = owner_key AND theirs.timestamp = e.timestamp AND theirs.type = e.type
    -- An OpenCode fork gives its copies new ids.
    WHERE theirs.event_id = e.event_id OR e.is_inherited
  ),
  -- A response that this session owns is never a replay, even before a copied one, or its tokens would count nowhere.
  response_replays AS (
    (FROM before_a_copy UNION FROM same_record) EXCEPT (SELECT key, seq FROM responses WHERE key = owner_key)
  ),
  -- A call goes with its response, and a result with its call.
  leaders AS (
    SELECT e.key, e.seq, CASE
      WHEN e.type = 'tool_call' THEN coalesce(e.cause_seq, e.seq)
      WHEN e.type IN ('tool_result', 'nested_call') THEN coalesce(cause.cause_seq, e.seq)
      ELSE e.seq
    END AS leader_seq
    FROM suspect_events e LEFT JOIN suspect_events cause ON cause.key = e.key AND cause.seq = e.cause_seq
  )
SELECT key, seq FROM marked_replays
UNION
SELECT leaders.key, leaders.seq FROM leaders JOIN response_replays r ON r.key = leaders.key AND r.seq = leader_seq;
