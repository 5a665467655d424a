-- Some agents write their ancestor's format, and not every record of a session shows whose it is: a stream may lack the
-- signs, and an earlier tracetab did not look for them. Copies are compared within an agent, so all get the one name.
-- Only if EXISTS (FROM decoded WHERE agent <> ancestor_of(agent))

UPDATE staged_sessions s
SET agent = heir, agent_name = if(agent_name = s.agent, heir, agent_name), id = if(id = s.agent, heir, id)
FROM (
  WITH hosts AS (
    SELECT key, agent, ancestor_of(agent) AS ancestor, CASE
      WHEN id_is_global THEN id
      -- With no id, only a session's place shows that it is the one read before.
      WHEN id = agent THEN concat_ws(' ', file_key, position)
      ELSE concat_ws(' ', id, epoch_ms(created_at))
    END AS identity
    FROM decoded WHERE key = host_key
  )
  SELECT plain.key, min(named.agent) AS heir
  FROM (FROM hosts WHERE agent = ancestor) plain
  JOIN (FROM hosts WHERE agent <> ancestor) named USING (ancestor, identity)
  GROUP BY plain.key
) renamed
WHERE s.host_key = renamed.key;
