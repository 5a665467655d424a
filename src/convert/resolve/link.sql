-- Finds the few sessions that the other scripts need to see. Every rule in them that brings two sessions together has a
-- mark here that both get. A mark too many only costs time, but one too few gives wrong rows.
-- Makes: linked.

-- Without the suffixes that tell namesakes apart.
CREATE MACRO plain_id(id) AS CASE WHEN contains(id, '~') THEN regexp_replace(id, '~[0-9a-f]{12}(\.\d+)?', '', 'g') ELSE id END;
CREATE MACRO last_part(path) AS regexp_extract(path, '[^/]*$');

-- Sessions are linked if they share a mark and at least one of them seeks it.
CREATE TABLE marks AS
WITH
  hosts AS NOT MATERIALIZED (FROM listed WHERE is_host),
  pointers AS (
    SELECT key, agent, unnest(from_json(children, '[{"id": "VARCHAR", "file": "VARCHAR", "names": ["VARCHAR"], "usage_seq": "INTEGER"}]'), recursive := true)
    FROM listed WHERE children IS NOT NULL
  ),
  -- A session also answers to the files of the duplicates that it stands for.
  paths AS (
    SELECT key, agent, log_id, source_file
    FROM hosts JOIN (SELECT file_key, source_file FROM staged_files) USING (file_key)
    WHERE ancestor_of(agent) = 'pi' OR EXISTS (FROM pointers WHERE file IS NOT NULL)
      OR (agent = 'messages' AND hermes_id_in(source_file) <> '')
    UNION ALL
    SELECT key, agent, log_id, unnest(duplicates).source_file FROM listed WHERE duplicates IS NOT NULL
  ),
  pi_paths AS (SELECT key, log_id, pi_stem(source_file) AS stem FROM paths WHERE ancestor_of(agent) = 'pi'),
  spend AS (
    SELECT key, seq, type, is_inherited, timestamp, response_id, input_tokens, cache_read_tokens, cache_write_tokens, output_tokens
    FROM fresh_events WHERE input_tokens IS NOT NULL OR output_tokens IS NOT NULL
    UNION ALL
    SELECT key, seq, type, is_inherited, timestamp, response_id,
      as_logged(logged_usage, 'input_tokens', input_tokens), as_logged(logged_usage, 'cache_read_tokens', cache_read_tokens),
      as_logged(logged_usage, 'cache_write_tokens', cache_write_tokens), as_logged(logged_usage, 'output_tokens', output_tokens)
    FROM base_events JOIN (SELECT key, base, session_id FROM listed WHERE base IS NOT NULL) USING (base, session_id)
    WHERE has_bases() AND (input_tokens IS NOT NULL OR output_tokens IS NOT NULL OR logged_usage IS NOT NULL)
  )

-- One id, or a sub-agent and its host: rivals.sql, duplicates.sql, lineage.sql.
SELECT key, hash('session', session_id) AS mark, true AS is_sought FROM listed
UNION ALL SELECT key, hash('session', host_id), true FROM listed WHERE host_id IS NOT NULL
UNION ALL SELECT unnest([key, host_key]), hash('host', host_key), true FROM listed WHERE host_key IS NOT NULL
UNION ALL SELECT key, hash('name', ancestor_of(plain_id(if(is_host, id, session_id)))), id_is_global OR is_absent OR NOT is_host FROM listed
UNION ALL SELECT key, hash('digest', digest), true FROM listed WHERE digest IS NOT NULL
UNION ALL SELECT key, hash('run', run_id), true FROM listed WHERE run_id IS NOT NULL
UNION ALL SELECT key, hash('start', id, created_at), true FROM hosts
  WHERE NOT id_is_global AND id <> agent AND (created_at IS NOT NULL OR ancestor_of(agent) IN ('pi', 'opencode'))
UNION ALL SELECT key, hash('place', file_key, position), is_absent OR duplicates IS NOT NULL FROM hosts WHERE has_bases()

-- A parent and a child: lineage.sql, rotations.sql, boundaries.sql.
UNION ALL SELECT key, hash('name', ancestor_of(plain_id(parent_id))), true FROM listed WHERE parent_id IS NOT NULL
UNION ALL SELECT key, hash('name', ancestor_of(plain_id(id))), true FROM pointers WHERE id IS NOT NULL
UNION ALL SELECT key, hash('file', plain_name(file)), true FROM pointers WHERE file IS NOT NULL
UNION ALL SELECT key, hash('file', plain_name(source_file)), false FROM paths
UNION ALL SELECT key, hash('history', parent_call_id), true FROM listed WHERE starts_with(parent_call_id, 'history ')
UNION ALL SELECT key, hash('history', names[1]), false FROM pointers WHERE starts_with(names[1], 'history ')

-- A stream or a store that no id ties to its log: stream-twins.sql, store-twins.sql, store-states.sql.
UNION ALL SELECT key, hash('stream', ancestor_of(agent)), is_nameless_stream(format) FROM hosts
  WHERE ancestor_of(agent) IN (SELECT ancestor_of(agent) FROM listed WHERE is_nameless_stream(format))
UNION ALL SELECT key, hash('store', log_id), true FROM listed WHERE agent IN ('goose', 'hermes') AND log_id IS NOT NULL
UNION ALL SELECT key, hash('store', hermes_id_in(source_file)), false FROM paths WHERE agent = 'messages'

-- A Pi session and its sub-agents' files: delegation.sql.
UNION ALL SELECT key, hash('alias', unnest([name, last_part(name)])), true
  FROM (SELECT key, unnest(names) AS name FROM pointers WHERE ancestor_of(agent) = 'pi')
UNION ALL SELECT key, hash('alias', unnest([log_id, last_part(stem), run_of(stem)])), false FROM pi_paths
UNION ALL SELECT key, hash('nested'), true FROM pi_paths WHERE pi_place(stem) IS NOT NULL
UNION ALL SELECT s.key, hash('sum', (input_tokens + cache_read_tokens + cache_write_tokens)::HUGEINT, output_tokens::HUGEINT), true
  FROM spend s JOIN pointers p ON p.key = s.key AND usage_seq = seq
UNION ALL SELECT key, hash('sum', sum(input_tokens + cache_read_tokens + cache_write_tokens), sum(output_tokens)), NOT is_host
  FROM spend JOIN (SELECT key, is_host FROM listed WHERE ancestor_of(agent) = 'pi') USING (key)
  WHERE type = 'assistant_message' AND NOT (is_inherited AND is_host)
  GROUP BY key, is_host

-- One response: replays.sql.
UNION ALL SELECT key, hash(input_tokens, cache_read_tokens, cache_write_tokens, response_id), true
  FROM spend WHERE input_tokens + cache_read_tokens + cache_write_tokens > 0 AND length(response_id) >= 8
UNION ALL SELECT key, hash(input_tokens, cache_read_tokens, cache_write_tokens, timestamp), true
  FROM spend WHERE input_tokens + cache_read_tokens + cache_write_tokens > 0 AND timestamp IS NOT NULL;

-- Of the sessions that share a mark, one is the hub to which the others are tied.
CREATE TABLE ties AS
WITH sharers AS (
  SELECT mark, key, base, is_live, was_part, duplicates IS NOT NULL AS has_duplicates
  FROM marks
  SEMI JOIN (SELECT mark FROM marks GROUP BY mark HAVING min(key) < max(key) AND bool_or(is_sought)) USING (mark)
  JOIN listed USING (key)
  WHERE is_live OR base IS NOT NULL
),
hubs AS (
  SELECT mark, min(key) AS hub, arg_min_null(base, key) AS hub_base FROM sharers GROUP BY mark
  -- A log that has grown shares its marks with its own earlier reading. If it does so with no other, it is still alone.
  HAVING min(key) FILTER (is_live OR has_duplicates) < max(key) FILTER (is_live OR has_duplicates)
    OR bool_or(is_live AND base IS NOT NULL)
)
-- Within one base, a tie between live sessions was resolved when that base was written, unless it had only a part of
-- a file: see `beaten` in duplicates.sql.
SELECT DISTINCT key, hub, base IS NULL OR base IS DISTINCT FROM hub_base OR NOT is_live OR was_part IS TRUE AS is_new
FROM sharers JOIN hubs USING (mark);

CREATE TABLE linked AS
WITH RECURSIVE
  edges AS MATERIALIZED (SELECT key, hub AS other FROM ties UNION ALL SELECT hub, key FROM ties),
  reached AS (
    (SELECT key FROM ties WHERE is_new UNION SELECT key FROM listed WHERE is_unsettled AND is_live)
    UNION
    SELECT other FROM reached JOIN edges USING (key)
  )
FROM reached;

DROP TABLE marks;
DROP TABLE ties;
