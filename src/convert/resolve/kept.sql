-- The sessions that are no duplicates. One that lacks a task or a reward takes that of a duplicate.
-- Makes: kept.

CREATE TABLE kept AS
SELECT s.* REPLACE (coalesce(s.task, taken.task) AS task, coalesce(s.reward, taken.reward) AS reward)
FROM decoded s
ANTI JOIN duplicates ON duplicates.key = s.host_key
LEFT JOIN (
  SELECT keeper_key AS key, arg_min(COLUMNS(['task', 'reward']), (source_dataset, source_file, position))
  FROM dropped GROUP BY keeper_key
) taken USING (key);

DROP TABLE step_texts;
