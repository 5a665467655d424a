-- Drops the sessions, and the states of sessions, that the inputs no longer hold.
-- Makes: lost, those of them that held something which is now nowhere.

CREATE TABLE absent AS SELECT key FROM carried_sessions WHERE is_absent AND is_prunable;

CREATE TABLE lost AS
WITH present AS (FROM states ANTI JOIN absent USING (key))
SELECT key, source_dataset FROM decoded SEMI JOIN absent USING (key)
WHERE host_key NOT IN (
  SELECT lesser FROM covers WHERE fuller IN (SELECT key FROM present)
  UNION ALL
  SELECT key FROM states SEMI JOIN present USING (digest)
);

DELETE FROM covers WHERE lesser IN (FROM absent) OR fuller IN (FROM absent);
DELETE FROM superseded WHERE key NOT IN (SELECT lesser FROM covers);
DELETE FROM staged_events WHERE key IN (FROM absent);
DELETE FROM staged_sessions WHERE key IN (FROM absent);
DELETE FROM carried_sessions WHERE key IN (FROM absent);
DELETE FROM earlier_replays WHERE key IN (FROM absent);
DELETE FROM staged_files WHERE file_key IN (SELECT file_key FROM carried_files WHERE standing = 'gone');
DELETE FROM earlier_duplicates WHERE key IN (FROM absent) OR file_key NOT IN (SELECT file_key FROM staged_files);
