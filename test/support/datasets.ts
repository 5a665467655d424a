import { afterAll, beforeAll, expect } from 'vitest';
import { TraceDataset } from '../../dist/index.js';
import { logFolder, samplesDataset } from './files';

function shared(open) {
  const handle = {
    dataset: undefined,
    rows: (sql, params?) => handle.dataset.rows(sql, params),
    /** The first column of each row. */
    column: async (sql, params?) => (await handle.rows(sql, params)).map((row) => Object.values(row)[0]),
    value: async (sql, params?) => (await handle.column(sql, params))[0],
  };
  beforeAll(async () => {
    handle.dataset = await open();
  });
  afterAll(() => handle.dataset?.close());
  return handle;
}

/** The converted samples, open for the enclosing suite. */
export const useSamples = () => shared(() => TraceDataset.open(samplesDataset()));

/** These files (see `logFolder`), converted once for the enclosing suite. A conversion takes a second: share it. */
export const useLogs = (files, options?) => shared(() => TraceDataset.fromDir(logFolder(files), options));

/** Gives `use` a dataset, which is a folder or is being opened, and closes it afterwards. */
export async function using(source, use) {
  const dataset = await (typeof source === 'string' ? TraceDataset.open(source) : source);
  try {
    return await use(dataset);
  } finally {
    await dataset.close();
  }
}

export const query = (folder, sql, params?) => using(folder, (dataset) => dataset.rows(sql, params));

/** Every row of the tables, in an order that makes two datasets comparable. */
export async function allRows(dataset) {
  return {
    sessions: await dataset.rows('FROM sessions ORDER BY session_id'),
    events: await dataset.rows('FROM events ORDER BY session_id, seq'),
    content: await dataset.rows('FROM content ORDER BY session_id, seq'),
    files: await dataset.rows('SELECT * EXCLUDE (etag) FROM files ORDER BY source_dataset, source_file'),
  };
}

/** Queries that count the rows which break the contract. */
export const BREACHES = {
  // Without rows, none of the others could find anything.
  'empty events table': 'SELECT (count(*) = 0)::INTEGER FROM events',
  'repeated session_id': 'SELECT count(*) - count(DISTINCT session_id) FROM sessions',
  'repeated content key': 'SELECT count(*) - count(DISTINCT (session_id, seq)) FROM content',
  'gaps or repeats in seq': `SELECT count(*) FROM (
    SELECT 1 FROM events GROUP BY session_id HAVING list_sort(list(seq)) <> range(count(*)))`,
  'links that point forward':
    'SELECT count(*) FROM events WHERE greatest(prev_seq, cause_seq, list_max(replaces)) >= seq',
  'events without a session': 'SELECT count(*) FROM events ANTI JOIN sessions USING (session_id)',
  'content without an event': 'SELECT count(*) FROM content ANTI JOIN events USING (session_id, seq)',
  'usage where it is not counted': `SELECT count(*) FROM events
    WHERE coalesce(input_tokens, output_tokens, cost) IS NOT NULL AND (is_replay OR type NOT IN ('assistant_message', 'usage'))`,
  'negative usage': `SELECT count(*) FROM events
    WHERE least(input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens, cost) < 0`,
  'calls without a response': `SELECT count(*) FROM (FROM events WHERE type = 'tool_call') c
    ANTI JOIN (FROM events WHERE type = 'assistant_message') r ON r.session_id = c.session_id AND r.seq = c.cause_seq`,
  'calls with two results': `SELECT count(*) - count(DISTINCT (session_id, cause_seq)) FROM events
    WHERE type = 'tool_result' AND cause_seq IS NOT NULL`,
  'JSON columns that do not parse': `SELECT count(*) FROM content
    WHERE NOT json_valid(details) OR try(json_type(tool_input)) IS DISTINCT FROM if(tool_input IS NULL, NULL, 'OBJECT')`,
  'wrong n_chars': `SELECT count(*) FROM events JOIN content USING (session_id, seq)
    WHERE n_chars IS DISTINCT FROM length(coalesce(tool_input, content_text))`,
  'sessions that the ledger misses': 'SELECT (SELECT sum(n_sessions) FROM files) - (SELECT count(*) FROM sessions)',
};

export async function expectNoBreach(dataset) {
  for (const [breach, sql] of Object.entries(BREACHES))
    expect(Object.values((await dataset.rows(sql))[0]), breach).toEqual([0]);
}
