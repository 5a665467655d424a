// A dataset holds hashes of its text and of its file names, against which anyone could test a guess at a hidden value.
// A redacted copy gets hashes that are salted with the user's redaction key.
import type { DuckDBConnection } from '@duckdb/node-api';
import { literal } from '../duckdb/text.js';
import { keyedDigest } from '../redact/key.js';
import type { TableName } from '../schema/tables.js';

const SET_UP = (salt: string) => `
  CREATE MACRO keyed(plain) AS sha256(${literal(salt)} || plain);
  -- A suffix is the hash of a file's name, so it has to change where that name does.
  CREATE TABLE telling AS
  SELECT DISTINCT logged_facts ->> 'suffix' AS suffix FROM sessions WHERE source_file IN (SELECT original FROM names);
  CREATE MACRO with_new_suffix(text, suffix) AS
    CASE WHEN suffix IN (FROM telling) THEN replace(text, suffix, keyed(suffix)[:12]) ELSE text END;
  CREATE MACRO new_id(id) AS with_new_suffix(id, regexp_extract(id, '~([0-9a-f]{12})', 1));
  CREATE MACRO with_keyed_digest(facts, digest) AS
    CASE WHEN NOT starts_with(digest, 'keyed-') THEN replace(facts, digest, 'keyed-' || keyed(digest)) ELSE facts END`;

type Queries = Record<TableName, string>;

/** The same rows, with those hashes keyed or left out. The table `names` says which names were redacted. */
export async function withKeyedHashes(connection: DuckDBConnection, rows: Queries): Promise<Queries> {
  await connection.run(SET_UP(keyedDigest('hashes')));
  return {
    sessions: `
      SELECT * REPLACE (
        new_id(session_id) AS session_id, new_id(parent_session_id) AS parent_session_id,
        new_id(root_session_id) AS root_session_id,
        with_keyed_digest(with_new_suffix(logged_facts, logged_facts ->> 'suffix'), logged_facts ->> 'digest') AS logged_facts
      )
      FROM (${rows.sessions})`,
    events: `SELECT * REPLACE (new_id(session_id) AS session_id) FROM (${rows.events})`,
    content: `SELECT * REPLACE (new_id(session_id) AS session_id) FROM (${rows.content})`,
    files: `
      SELECT * REPLACE (NULL AS checksum, regexp_replace(sidecars, '"digest":"[^"]*"', '"digest":"hidden"', 'g') AS sidecars)
      FROM (${rows.files}) ORDER BY source_dataset NULLS FIRST, source_file`,
  };
}
