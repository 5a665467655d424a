-- What `logged_facts` keeps of each session, so that carry.sql can undo the resolve step.
-- Makes: facts.

CREATE VIEW facts AS
WITH remarked AS (
  -- Events for which inheritance.sql overruled the decoder's guess at whether they were copied.
  SELECT key,
    list(seq ORDER BY seq) AS remarked,
    list(seq ORDER BY seq) FILTER (is_inherited AND author = 'human') AS remarked_prompts
  FROM staged_events JOIN boundaries USING (key)
  WHERE is_inherited <> (seq < first_own)
  GROUP BY key
)
SELECT key, json_merge_patch(to_json(facts), json_object('remarked', remarked, 'remarked_prompts', remarked_prompts)) AS facts
FROM decoded_facts LEFT JOIN remarked USING (key);
