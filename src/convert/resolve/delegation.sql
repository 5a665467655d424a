-- Matches a Pi session to the logs of its sub-agents, so that their tokens count once. The parent repeats each one's
-- usage as a sum, or its messages in full, and names its file only by a path on the author's computer, if at all.
-- Adds to: delegations, delegators.
-- Only if EXISTS (FROM kept WHERE ancestor_of(agent) = 'pi' AND children <> '[]')
--   OR EXISTS (FROM staged_files WHERE pi_place(pi_stem(source_file)) IS NOT NULL)

CREATE TABLE reported_runs AS
SELECT row_number() OVER () AS run, * FROM (
  SELECT key AS parent_key, host_key, id AS parent_id, unnest(from_json(children, '[{
    "seq": "INTEGER", "names": ["VARCHAR"], "usage_seq": "INTEGER", "id_path": "VARCHAR"
  }]'), recursive := true)
  FROM kept WHERE ancestor_of(agent) = 'pi' AND children <> '[]'
);

-- What Pi sessions spent themselves.
CREATE TABLE own_work AS
SELECT
  key, count(*) AS n_responses, min(timestamp) AS first_time, max(timestamp) AS last_time,
  sum(input_tokens + cache_read_tokens + cache_write_tokens) AS prompt, sum(output_tokens) AS output
FROM staged_events
JOIN (SELECT key, host_key FROM kept WHERE ancestor_of(agent) = 'pi' AND EXISTS (FROM reported_runs)) USING (key)
WHERE type = 'assistant_message' AND (NOT is_inherited OR key <> host_key)
GROUP BY key;

CREATE TABLE pi_files AS
SELECT key, id, log_id, parent_id, relation, pi_stem(path) AS stem, pi_place(stem) AS place
FROM (SELECT key, source_file AS path FROM kept UNION SELECT keeper_key, source_file FROM dropped)
JOIN kept USING (key)
WHERE ancestor_of(agent) = 'pi' AND key = host_key;

-- For nested sub-agents: the session in whose folder each one's file lies.
CREATE TABLE nestings AS
SELECT DISTINCT child.key, parent.key AS parent_key
FROM pi_files child
JOIN pi_files parent ON parent.place = regexp_replace(child.place, '(/[^/]+/run-\d+|/forks)?/[^/]+$', '');

INSERT INTO delegations
WITH
  aliases AS (
    SELECT key, unnest([log_id, place, run_of(stem), if(relation = 'subagent', parent_id || '/' || parse_filename(stem), NULL)]) AS name
    FROM pi_files
    UNION ALL
    SELECT key, parent.id || '/' || parse_filename(child.stem)
    FROM nestings JOIN pi_files child USING (key) JOIN pi_files parent ON parent.key = parent_key
  ),
  runs AS (
    SELECT
      r.*, inside.key AS inside_key, call.is_inherited, call.timestamp AS called_at,
      coalesce(total.timestamp, result.timestamp) AS reported_at,
      coalesce(total.input_tokens + total.cache_read_tokens + total.cache_write_tokens, work.prompt) AS prompt,
      coalesce(total.output_tokens, work.output) AS output
    FROM reported_runs r
    LEFT JOIN staged_events call ON call.key = parent_key AND call.seq = r.seq
    LEFT JOIN (FROM staged_events WHERE type = 'tool_result') result ON result.key = parent_key AND result.cause_seq = r.seq
    LEFT JOIN staged_events total ON total.key = parent_key AND total.seq = usage_seq
    LEFT JOIN kept inside ON inside.host_key = r.host_key AND inside.id_path = r.id_path
    LEFT JOIN own_work work ON work.key = inside.key
  ),
  by_name AS (SELECT run, key FROM (SELECT run, unnest(names) AS name FROM runs) JOIN aliases USING (name)),
  unnamed AS (FROM runs ANTI JOIN by_name USING (run)),
  unclaimed AS (FROM own_work JOIN (SELECT DISTINCT key, parent_id, relation FROM pi_files) USING (key) ANTI JOIN by_name USING (key)),
  -- With no name to go by: a session that spent exactly what is reported, while the call ran or below this parent.
  by_spend AS (
    SELECT run, key FROM unnamed JOIN unclaimed child USING (prompt, output)
    WHERE last_time <= reported_at AND (first_time >= called_at OR (relation = 'subagent' AND child.parent_id = unnamed.parent_id))
    QUALIFY count(*) OVER (PARTITION BY run) = 1
    UNION
    SELECT run, key FROM unnamed JOIN unclaimed child USING (parent_id)
    WHERE relation = 'subagent' AND first_time >= called_at AND last_time <= reported_at
    QUALIFY sum(child.prompt) OVER (PARTITION BY run) = unnamed.prompt AND sum(child.output) OVER (PARTITION BY run) = unnamed.output
  )
SELECT key, parent_key, seq, usage_seq, inside_key, is_inherited, reported_at
FROM (FROM by_name UNION FROM by_spend) JOIN runs USING (run)
WHERE key <> host_key;

-- A sub-agent's own file replaces the copy inside its parent if it is as complete. Copies nested in that copy go too.
DELETE FROM kept USING (
  SELECT inside.host_key, inside.id_path
  FROM delegations d
  JOIN kept inside ON inside.key = d.inside_key
  LEFT JOIN own_work copy ON copy.key = d.inside_key
  LEFT JOIN own_work file ON file.key = d.key
  WHERE coalesce(file.n_responses, 0) >= coalesce(copy.n_responses, 0)
) copies
WHERE kept.host_key = copies.host_key AND starts_with(kept.id_path || '/', copies.id_path || '/');

-- A fork's copy of the call that started a child does not make the fork its parent.
INSERT INTO delegators
FROM (
  SELECT key, parent_key, seq FROM delegations WHERE is_inherited IS NOT TRUE
  UNION ALL
  SELECT key, parent_key, NULL FROM nestings
)
WHERE parent_key IN (SELECT key FROM kept);

-- The decoder could not tell that this file is a sub-agent's, so its prompts are marked as an agent's only now.
UPDATE staged_events e SET author = 'agent'
FROM (SELECT key, max(reported_at) AS reported_at FROM delegations GROUP BY key) d
WHERE e.key = d.key AND author = 'human' AND NOT is_inherited AND timestamp <= reported_at;

DROP TABLE reported_runs;
DROP TABLE own_work;
DROP TABLE pi_files;
DROP TABLE nestings;
