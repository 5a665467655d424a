// The last pass takes sessions a segment at a time, and writes a large segment's events without copying them.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readRowGroups } from '../../dist/columns/parquet/row-groups.js';
import { convert } from '../../dist/index.js';
import { query } from '../support/datasets';
import { logFolder, newOutput } from '../support/files';
import { piLog } from '../support/pi-log';
import { SLOW } from '../support/slow';

test('a segment that fills a row group by itself gets its turns, names and prices', SLOW, async () => {
  const responses = Array.from({ length: 20_000 }, (_, n) => (n % 4 ? {} : { model: 'anthropic/claude-opus-4.5' }));
  const output = newOutput();
  await convert(logFolder({ 'long.jsonl': piLog(responses) }), output);
  const { groups } = await readRowGroups(join(output, 'events.parquet'));
  expect(groups.map(({ rows }) => rows)).toEqual([40_000]);
  const byModel = `
    SELECT canonical_model, count(*) AS n, max(turn) AS turn, sum(output_tokens) AS output, count(cost) AS priced
    FROM events JOIN (SELECT session_id FROM sessions) USING (session_id) GROUP BY ALL ORDER BY ALL`;
  expect(await query(output, byModel)).toEqual([
    { canonical_model: 'claude-opus-4-5', n: 5000, turn: 19_997, output: 10_000, priced: 5000 },
    { canonical_model: 'claude-sonnet-4-5', n: 15_000, turn: 20_000, output: 30_000, priced: 15_000 },
    { canonical_model: null, n: 20_000, turn: 20_000, output: null, priced: 0 },
  ]);
});

test(
  'short sessions in several segments each keep their own events, and a copy in another is found',
  SLOW,
  async () => {
    const row = (n) => ({
      messages: [
        { role: 'user', content: `Say ${n}` },
        { role: 'assistant', content: `${n}` },
      ],
    });
    const output = newOutput();
    const rows = [...Array.from({ length: 10_000 }, (_, n) => row(n)), row(0)];
    expect(await convert(logFolder({ 'rows.jsonl': rows }), output)).toMatchObject({ sessions: 10_000, duplicates: 1 });
    const answered = `
    SELECT count(*) AS n FROM sessions
    JOIN (SELECT session_id, content_text AS prompt FROM content JOIN events USING (session_id, seq) WHERE seq = 0) USING (session_id)
    JOIN (SELECT session_id, content_text AS answer FROM content JOIN events USING (session_id, seq) WHERE seq = 1) USING (session_id)
    WHERE prompt = 'Say ' || answer AND n_events = 2`;
    expect(await query(output, answered)).toEqual([{ n: 10_000 }]);
  },
);
