import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { TraceDataset } from '../../dist/index.js';
import { using } from '../support/datasets';
import { jsonl, logFolder, SAMPLES } from '../support/files';
import { SLOW } from '../support/slow';
import { WAYS } from '../support/writers/tables';

const ROWS = [
  'adp/standard-form/sample.jsonl',
  'atif/one-per-line/nightly.jsonl',
  'dataclaw/two-agents/conversations.jsonl',
  'datasets/trace-rows/train.jsonl',
  'hermes/rewind/export.jsonl',
  'messages/function-tags/rows.jsonl',
  'messages/two-dialects/train.jsonl',
  'sharegpt/growing-prefixes/train.jsonl',
  'sharegpt/tool-dialects/train.jsonl',
  'swe-chat/turns/conversations.jsonl',
];

const rowsOf = (path) =>
  readFileSync(join(SAMPLES, path), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Files keep their names, which go into ids. Only the lines that events start on may differ. */
async function tablesFrom(save) {
  const files = {};
  for (const path of ROWS) files[path] = await save(rowsOf(path));
  return using(TraceDataset.fromDir(logFolder(files)), async (dataset) => ({
    files: await dataset.rows('SELECT source_file, format, status, reason, n_sessions FROM files ORDER BY ALL'),
    sessions: await dataset.rows('FROM sessions ORDER BY session_id'),
    events: await dataset.rows('SELECT * EXCLUDE (source_line) FROM events ORDER BY session_id, seq'),
    content: await dataset.rows('FROM content ORDER BY session_id, seq'),
  }));
}

let expected = {};
beforeAll(async () => {
  expected = await tablesFrom(jsonl);
  expect(expected.files.map(({ status }) => status)).toEqual(ROWS.map(() => 'converted'));
  expect(expected.sessions.filter(({ metadata }) => metadata).length).toBeGreaterThan(3);
});

for (const [way, save] of Object.entries(WAYS)) {
  test(
    `rows as ${way} give the tables that JSONL gives`,
    /^(?:Parquet|CSV|an Arrow stream)$/.test(way) ? {} : SLOW,
    async () => {
      const found = await tablesFrom(save);
      for (const table of Object.keys(expected)) expect.soft(found[table], table).toEqual(expected[table]);
    },
  );
}
