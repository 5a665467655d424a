-- What the scripts after this one find. The tables of one that is skipped stay empty.
-- Makes: states, and the tables below.

-- A step is something that happened in the conversation. Bookkeeping and totals may change as a log grows.
CREATE MACRO is_step(type, subtype) AS type NOT IN ('meta', 'context', 'unknown') AND subtype IS DISTINCT FROM 'remainder';

-- One row for each host. `base` is NULL if it was read just now. `is_absent` says that its log is gone or no longer
-- holds it, so the dataset may have the only copy.
CREATE TABLE states AS
SELECT
  key, agent, id, id_is_global, origin, log_id, created_at, digest, earlier_state, base,
  coalesce(is_absent, false) AS is_absent, coalesce(is_outdated, false) AS is_outdated
FROM decoded LEFT JOIN carried_sessions USING (key)
WHERE key = host_key;

-- rivals.sql, step-texts.ts and covers.sql
CREATE TABLE same_place (lesser INTEGER, fuller INTEGER);
CREATE TABLE text_rivals (key INTEGER, scope VARCHAR);
CREATE TABLE step_texts (key INTEGER, seq INTEGER, text_hash UBIGINT);
CREATE TABLE covers (lesser INTEGER, fuller INTEGER);
CREATE TABLE superseded (key INTEGER);

-- stream-twins.sql, store-twins.sql and duplicates.sql
CREATE TABLE twins (key INTEGER, log_key INTEGER);
CREATE TABLE duplicates (key INTEGER, keeper_key INTEGER, rank BIGINT);
CREATE TABLE dropped (
  keeper_key INTEGER, file_key INTEGER, position INTEGER, n_sessions BIGINT, task VARCHAR, reward DOUBLE, origin VARCHAR,
  ends VARCHAR[][], source_dataset VARCHAR, source_file VARCHAR
);

-- delegation.sql
CREATE TABLE delegations (
  key INTEGER, parent_key INTEGER, seq INTEGER, usage_seq INTEGER, inside_key INTEGER, is_inherited BOOLEAN, reported_at TIMESTAMPTZ
);
CREATE TABLE delegators (key INTEGER, parent_key INTEGER, seq INTEGER);

-- store-states.sql, boundaries.sql and tags.sql
CREATE TABLE later_states (key INTEGER, earlier_key INTEGER);
CREATE TABLE restated (key INTEGER, seq INTEGER);
CREATE TABLE boundaries (key INTEGER, first_own BIGINT);
CREATE TABLE session_tags (key INTEGER, tags VARCHAR);
