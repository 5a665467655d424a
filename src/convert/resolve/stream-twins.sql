-- A captured output stream may not name its session. It is the twin of a log, and so a duplicate, if logs hold every
-- random id that the provider gave its calls and responses: no second run gets the same ones.
-- Adds to: twins.
-- Only if EXISTS (FROM decoded WHERE is_nameless_stream(format))

-- Not `Shell:0`, `call_1_0` or a counter padded with zeros.
CREATE MACRO random_id(id) AS
  CASE WHEN regexp_matches(id, '[A-Za-z0-9]{12}$') AND NOT contains(id, '000000') THEN id END;

INSERT INTO twins
WITH sessions AS (
  SELECT
    key, ancestor_of(agent) AS agent, created_at, source_dataset, source_file, position,
    is_nameless_stream(format) AS is_stream, id_is_global,
    if(format = 'pi-subagent-transcript', log_id, run_of(source_file)) AS run
  FROM staged_sessions JOIN (SELECT file_key, source_dataset, source_file, status FROM staged_files) USING (file_key)
  WHERE status = 'converted' AND key = host_key
  QUALIFY bool_or(is_stream) OVER (PARTITION BY ancestor_of(staged_sessions.agent))
),
marked AS (
  SELECT * FROM (
    SELECT s.*, seq, is_inherited, unnest(CASE type
      WHEN 'tool_call' THEN [random_id(tool_call_id) || ' ' || tool_name]
      ELSE [random_id(response_id), run || ' ' || concat_ws(' ', input_tokens, cache_read_tokens, output_tokens)]
        -- Cline keeps no response ids, so it takes the same prompt and answer in the same ten seconds, however those are cut.
        || [
          CASE WHEN agent = 'cline' THEN concat_ws(' ', cache_read_tokens, cache_write_tokens, n_chars, shift)
            || ' ' || input_tokens || ' ' || (epoch_ms(timestamp) + shift) // 10000 END
          FOR shift IN [0, 5000]
        ]
    END) AS mark
    FROM (
      SELECT key, seq, type, timestamp, n_chars, is_inherited, tool_call_id, tool_name, response_id, COLUMNS('_tokens$')
      FROM staged_events
    )
    JOIN sessions s USING (key)
    WHERE type IN ('tool_call', 'assistant_message')
  )
  WHERE mark IS NOT NULL
)
-- Several logs can match, because a fork holds the same ids as its parent. The original is preferred.
SELECT stream.key, first(
  log.key ORDER BY log.is_stream NULLS LAST, stream.seq DESC, log.is_inherited, log.created_at,
    log.source_dataset, log.source_file, log.position
) AS log_key
FROM (FROM marked WHERE is_stream) stream
LEFT JOIN (FROM marked WHERE NOT is_stream OR id_is_global) log
  ON log.agent = stream.agent AND log.mark = stream.mark AND log.key <> stream.key
GROUP BY stream.key
HAVING count(DISTINCT stream.seq) = count(DISTINCT stream.seq) FILTER (log.key IS NOT NULL);

-- A Kimi stream with no random id at all is the twin of a log in which the responses and calls that follow a prompt are
-- its own, word for word. It has no prompts, times or tokens, so nothing is lost with it.
INSERT INTO twins
WITH
  said AS (
    SELECT key, seq, type, format, id_is_global, text_hash, n_chars, is_inherited,
      lag(type, 1, 'user_message') OVER (PARTITION BY key ORDER BY seq) = 'user_message' AS opens_turn,
      random_id(tool_call_id) IS NOT NULL AS has_random_id,
      concat('<', type, ' ', tool_call_id, ' ', tool_name, ' ', coalesce(text_hash, n_chars::UBIGINT), '>') AS mark
    FROM (SELECT key, seq, type, n_chars, is_inherited, tool_call_id, tool_name FROM staged_events)
    JOIN (SELECT key, format, id_is_global FROM decoded SEMI JOIN (FROM text_rivals WHERE scope = 'stream') USING (key)) USING (key)
    LEFT JOIN step_texts USING (key, seq)
    WHERE type IN ('user_message', 'assistant_message', 'tool_call')
  ),
  marks AS (
    SELECT *, concat(mark, lead(mark) OVER (PARTITION BY key ORDER BY seq)) AS two_marks FROM said WHERE type <> 'user_message'
  ),
  wholes AS (
    SELECT key, format, id_is_global, string_agg(mark, '' ORDER BY seq) AS whole, arg_min(two_marks, seq) AS opening,
      -- With `--no-content` there are only sizes, and it takes a few to mean anything.
      NOT bool_or(has_random_id) AND (count(text_hash) > 0 OR count(*) FILTER (n_chars > 0) >= 3) AS can_be_matched
    FROM marks GROUP BY ALL
  ),
  openings AS (
    SELECT key, opening, min(is_inherited) AS is_inherited
    FROM (SELECT key, is_inherited, unnest([mark, two_marks]) AS opening FROM marks WHERE opens_turn AND format <> 'kimi-stream')
    GROUP BY ALL
  )
SELECT stream.key, first(log.key ORDER BY is_inherited, created_at, source_dataset, source_file, position)
FROM (FROM wholes WHERE format = 'kimi-stream' AND NOT id_is_global AND can_be_matched) stream
JOIN openings USING (opening)
JOIN wholes log ON log.key = openings.key
JOIN (SELECT key, created_at, source_dataset, source_file, position FROM decoded) place ON place.key = log.key
WHERE contains(log.whole, stream.whole)
GROUP BY stream.key;
