-- What `logged_facts` keeps of each session, so that carry.sql can undo the resolve step.
-- Makes: facts.

CREATE VIEW facts AS
WITH remarked AS (
  -- Events for which boundaries.sql overruled the decoder's guess at whether they were copied.
  SELECT key,
    list(seq ORDER BY seq) AS remarked,
    list(seq ORDER BY seq) FILTER (is_inherited AND author = 'human') AS remarked_prompts
  FROM staged_events JOIN boundaries USING (key)
  WHERE is_inherited <> (seq < first_own)
  GROUP BY key
),
copies AS (
  SELECT keeper_key AS key, list(
    struct_pack(source_dataset, source_file, position, n_sessions, task, reward, origin, ends)
    ORDER BY source_dataset, source_file, position
  ) AS duplicates
  FROM dropped GROUP BY keeper_key
)
-- Patching an empty object drops the keys whose value is null.
SELECT key, json_merge_patch('{}', to_json(struct_concat(
  decoder_facts(s), struct_pack(remarked, remarked_prompts, host_id, duplicates)
))) AS facts
FROM decoded s
LEFT JOIN remarked USING (key)
LEFT JOIN copies USING (key)
LEFT JOIN (SELECT key AS host, session_id AS host_id FROM named) ON host = host_key AND host_key <> key;
