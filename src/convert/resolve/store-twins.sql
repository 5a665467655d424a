-- goose and Hermes have ids that are not unique by form, and their exports and earlier files differ from their stores in
-- ids, times and hidden messages. Of two namesakes, one gives way if the other holds all its responses. The store wins a tie.
-- Adds to: twins, superseded.
-- Only if EXISTS (FROM decoded WHERE format IN ('goose-sqlite', 'hermes-sqlite'))

CREATE TABLE stored_twins AS
WITH
  namesakes AS (
    SELECT key, agent, log_id, format IN ('goose-sqlite', 'hermes-sqlite') AS is_store,
      (earlier_state IS NOT NULL, source_dataset, source_file, position, earlier_state) AS place
    FROM (
      SELECT * REPLACE (if(stem <> '', 'hermes', agent) AS agent, if(stem <> '', stem, log_id) AS log_id)
      FROM (SELECT *, if(agent = 'messages', hermes_id_in(source_file), '') AS stem FROM decoded)
    )
    WHERE agent IN ('goose', 'hermes') AND log_id IS NOT NULL AND key NOT IN (FROM superseded)
    QUALIFY count(DISTINCT is_store) OVER (PARTITION BY agent, log_id) = 2
  ),
  marked AS (
    SELECT *, row_number() OVER (PARTITION BY key, mark) AS nth, count(*) OVER (PARTITION BY key) AS n_responses
    FROM (
      -- goose's ids count from 1 each day, so a time must agree too. Hermes's earlier files have none.
      SELECT s.*, concat(n_chars, ' ', if(agent = 'goose', epoch_ms(timestamp), NULL)) AS mark
      FROM (SELECT key, timestamp, n_chars FROM staged_events WHERE type = 'assistant_message') JOIN namesakes s USING (key)
    )
  ),
  held AS (
    SELECT a.key, b.key AS log_key, b.n_responses, b.place
    FROM marked a JOIN marked b USING (agent, log_id, mark, nth)
    WHERE a.is_store <> b.is_store AND (b.is_store OR b.n_responses > a.n_responses)
    GROUP BY a.key, b.key, a.n_responses, b.n_responses, b.place
    HAVING count(*) = a.n_responses
  )
SELECT key, first(log_key ORDER BY n_responses DESC, place) AS log_key FROM held GROUP BY key;

INSERT INTO twins FROM stored_twins;
INSERT INTO superseded SELECT key FROM stored_twins;
DROP TABLE stored_twins;
