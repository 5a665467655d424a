-- Lists every session there is, with just what it takes to tell whether it has to do with another.
-- Makes: listed.

-- process/staged-files.ts explains `standing`. A session is not live if its file failed halfway, or if a new reading has
-- replaced it. It is absent if its log is gone or no longer holds it, so that a base may have the only copy.
CREATE TABLE listed AS
WITH every AS (
  SELECT
    key, segment, NULL::INTEGER AS base, file_key, 'read' AS standing, host_key, n_unknown, n_inherited, written_id,
    session_id, log_id, agent, format, created_at, source_revision, cwd, git_repo, NULL AS project, NULL AS tags, logged_facts
  FROM fresh_sessions
  UNION ALL BY NAME
  SELECT
    (first_base_key() + table_row)::INTEGER AS key, s.base, file_key, coalesce(standing, 'replaced') AS standing, was_part,
    session_id, log_id, agent, s.format, created_at, s.source_revision, cwd, git_repo, project, tags, logged_facts
  FROM base_sessions s
  LEFT JOIN (FROM carried_files JOIN staged_files USING (file_key)) f
    ON f.base = s.base AND f.source_file = s.source_file AND f.source_dataset IS NOT DISTINCT FROM s.source_dataset
  WHERE has_bases()
)
SELECT
  s.* EXCLUDE (logged_facts, facts, host_key, n_inherited),
  facts.id, facts.id_is_global, facts.position, facts.digest, facts.run_id, facts.parent_id, facts.parent_call_id,
  nullif(facts.children, '[]') AS children, facts.host_id, facts.duplicates,
  nullif(host_key, key) AS host_key,
  facts.id_path = '' AS is_host,
  standing = 'changed' OR facts.earlier_state IS NOT NULL AS is_earlier_state,
  is_earlier_state OR standing = 'gone' AS is_absent,
  status IS NOT NULL AND (is_earlier_state OR (status = 'converted' AND standing <> 'replaced')) AS is_live,
  -- Its rows may have to change even if it shares nothing.
  CASE WHEN base IS NULL THEN
    (n_inherited > 0 AND NOT facts.copies_are_faithful) OR facts.run_total_seq IS NOT NULL OR agent = 'copilot-cli'
      OR written_id IS NOT NULL OR NOT is_host
  ELSE
    is_stale(base) OR standing = 'changed' OR (is_absent AND is_pruning()) OR facts.duplicates IS NOT NULL
  END AS is_unsettled
FROM (SELECT *, facts_of(logged_facts) AS facts FROM every) s
LEFT JOIN (SELECT file_key, status FROM staged_files) USING (file_key);
