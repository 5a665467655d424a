import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parquet } from '../../dist/convert/worker/containers/parquet.js';
import { startEngine } from '../../dist/duckdb/engine.js';
import { literal } from '../../dist/duckdb/text.js';
import { TraceDataset } from '../../dist/index.js';
import { useSamples } from '../support/datasets';
import { logFolder, SAMPLES, samplesDataset, tempFolder } from '../support/files';
import { SLOW } from '../support/slow';

const CASES = [
  ['hermes/rewind/export.jsonl', 'snappy'],
  ['goose/export/20260702_3.json', 'zstd'],
  ['sharegpt/tool-dialects/train.jsonl', 'gzip'],
  ['datasets/trace-rows/train.jsonl', 'uncompressed'],
  ['dataclaw/two-agents/conversations.jsonl', 'lz4'],
];

const samples = useSamples();
const engine = await startEngine({ threads: 1 });
let dataset: TraceDataset;

const write = (query, path, codec = 'zstd') =>
  engine.connection.run(`COPY (${query}) TO ${literal(path)} (FORMAT parquet, COMPRESSION ${codec})`);

async function rowsOf(query) {
  const path = join(tempFolder(), 'rows[1].bin');
  await write(query, path);
  const rows = [];
  for await (const row of parquet.rows(path)) rows.push(row);
  return rows;
}

beforeAll(async () => {
  const folder = logFolder({});
  for (const [sample, codec] of CASES)
    await write(`FROM read_json(${literal(join(SAMPLES, sample))})`, join(folder, codec), codec);
  writeFileSync(join(folder, 'cut'), readFileSync(join(folder, 'gzip')).subarray(0, 200));
  for (const table of ['sessions', 'events', 'content', 'files'])
    copyFileSync(join(samplesDataset(), `${table}.parquet`), join(folder, `own-${table}`));
  dataset = await TraceDataset.fromDir(folder);
});

afterAll(() => {
  engine.close();
  return dataset?.close();
});

test.each(CASES)('%s gives the same events from Parquet (%s)', async (sample, codec) => {
  const query = `SELECT seq, timestamp, type, content_text, tool_name, outcome, input_tokens, output_tokens, is_active
    FROM flat WHERE source_file = $1 ORDER BY ALL`;
  const expected = await samples.rows(query, [`data-samples/${sample}`]);
  expect(expected.length).toBeGreaterThan(3);
  expect(await dataset.rows(query, [`logs/${codec}`])).toEqual(expected);
});

test("a dataset's own tables are skipped, and a damaged file fails", SLOW, async () => {
  const skipped = (table) => ({
    status: 'skipped',
    reason: expect.stringContaining(`the ${table} table of a tracetab`),
  });
  expect(await dataset.rows("FROM files WHERE status <> 'converted' ORDER BY source_file")).toMatchObject([
    { status: 'failed', reason: expect.stringContaining('a Parquet file that cannot be read') },
    ...['content', 'events', 'files', 'sessions'].map(skipped),
  ]);
});

test('values come as plain JSON, without the NULLs that a shared schema adds', async () => {
  const rows =
    await rowsOf(`SELECT [{'a': 1::BIGINT, 'b': NULL::VARCHAR}, NULL] AS messages, ['{"kept":null}'::JSON] AS json,
    9007199254740993 AS big, 1.5::DECIMAL(9, 2) AS decimal, MAP {'k': [true]} AS map, 'text'::BLOB AS blob,
    '2026-01-02 03:04:05.678'::TIMESTAMP AS time, NULL::INTEGER AS absent`);
  expect(rows).toStrictEqual([
    {
      messages: [{ a: 1 }, null],
      json: [{ kept: null }],
      big: '9007199254740993',
      decimal: 1.5,
      map: { k: [true] },
      blob: 'text',
      time: '2026-01-02T03:04:05.678Z',
    },
  ]);
});

test('every row comes, in order, across chunks', async () => {
  const rows = await rowsOf("SELECT [{'n': range, 'text': repeat('x', 20) || range}] AS messages FROM range(5000)");
  expect(rows).toEqual(Array.from({ length: 5000 }, (_, n) => ({ messages: [{ n, text: 'x'.repeat(20) + n }] })));
});

test('rows in no known format are reported as a table, not as JSON', async () => {
  const folder = logFolder({});
  await write("SELECT {'lat': 1, 'lon': 2} AS place", join(folder, 'places.parquet'));
  await expect(TraceDataset.fromDir(folder)).rejects.toThrow('places.parquet: a table, but in no known log format');
});
