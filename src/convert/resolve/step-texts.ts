// Fills `step_texts`: a hash of the text of each event that covers.sql compares. Most conversions compare none.
import type { DuckDBConnection } from '@duckdb/node-api';

const ids = (base: number | null) => `
  SELECT key, coalesce(earlier_id, written_id) AS session_id
  FROM decoded LEFT JOIN carried_sessions USING (key)
  WHERE host_key IN (SELECT key FROM text_rivals) AND base IS NOT DISTINCT FROM ${base}`;

const hashes = (base: number | null) => `
  INSERT INTO step_texts
  SELECT key, seq, text_hash
  FROM (
    SELECT session_id, seq, hash(content_text, tool_input) AS text_hash
    FROM ${base === null ? 'fresh_content' : `(FROM base_content WHERE base = ${base})`}
    WHERE coalesce(content_text, tool_input) IS NOT NULL
  )
  JOIN (${ids(base)}) USING (session_id)`;

export async function hashTexts(connection: DuckDBConnection): Promise<void> {
  const wanted = await connection.runAndReadAll('SELECT DISTINCT base FROM text_rivals JOIN states USING (key)');
  for (const [base] of wanted.getRowsJS() as [number | null][]) await connection.run(hashes(base));
}
