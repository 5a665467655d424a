import type { Database } from '../duckdb/database.js';
import { TracetabError } from '../errors.js';

/** False for a dataset that was converted without its content. */
export async function hasText(database: Database, signal: AbortSignal | undefined): Promise<boolean> {
  const query = `
    SELECT (SELECT count(*) FROM content) > 0 OR (SELECT count(*) FROM events WHERE n_chars > 0) = 0 AS has_text`;
  const [row] = await database.rows(query, { signal });
  return row?.has_text === true;
}

/** An analysis that compares texts would find nothing in such a dataset, which would pass for good news. */
export async function requireText(database: Database, signal: AbortSignal | undefined): Promise<void> {
  if (await hasText(database, signal)) return;
  const problem = "This analysis reads the logs' text, and the dataset was converted with --no-content";
  throw new TracetabError('BAD_DATASET', `${problem}. Convert the logs again without that flag.`);
}
