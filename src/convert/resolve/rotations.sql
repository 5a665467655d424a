-- A request log that was split or rotated goes on in another file. See decode/requests/chain.ts.
-- Adds to: parents.
-- Only if EXISTS (FROM named WHERE starts_with(parent_call_id, 'history '))

INSERT INTO parents BY NAME
SELECT child.key, parent.key AS parent_key, 'continuation' AS relation, parent.seq
FROM (FROM named ANTI JOIN parents USING (key) WHERE starts_with(parent_call_id, 'history ')) child
JOIN (
  SELECT key, format, created_at, link.seq, link.names[1] AS history
  FROM (
    SELECT *, unnest(from_json(children, '[{"seq": "INTEGER", "names": ["VARCHAR"]}]')) AS link
    FROM named WHERE contains(children, '"history ')
  )
  -- Where several runs were alike so far, nothing shows which one went on.
  QUALIFY count(*) OVER (PARTITION BY format, history) = 1
) parent ON parent.history = child.parent_call_id AND parent.format = child.format
WHERE parent.created_at < child.created_at;
