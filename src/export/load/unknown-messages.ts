// Most `unknown` records are an agent's new bookkeeping. But one that is named for its speaker is a message, which the
// model saw and no row can show.

export const CREATE_UNKNOWN_MESSAGES = `
  CREATE TABLE unknown_messages AS
  -- Materialized, so that no other details are parsed.
  WITH records AS MATERIALIZED (
    SELECT session_id, seq, subtype, details
    FROM events JOIN content USING (session_id, seq)
    -- Kimi's bookkeeping has roles too, such as _usage.
    WHERE type = 'unknown' AND NOT starts_with(subtype, '_')
  )
  SELECT session_id, seq, true AS is_unknown_message
  FROM records
  WHERE lower(subtype) = lower(coalesce(details ->> 'role', details ->> 'from', details ->> 'source'))`;

/** Stands for `events`. A role puts those messages in the model's view, where they end the example. */
export const WITH_UNKNOWN_MESSAGES = `(
  SELECT * REPLACE (if(is_unknown_message, 'user', role) AS role)
  FROM events LEFT JOIN unknown_messages USING (session_id, seq)
)`;
