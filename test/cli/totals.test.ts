// Totals over a period, and totals that are lower bounds.
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { convert, TraceDataset } from '../../dist/index.js';
import { jsonOf, stdoutOf, tracetab } from '../support/cli';
import { logFolder, tempFolder } from '../support/files';
import { piLog } from '../support/pi-log';
import { SLOW } from '../support/slow';

const usage = (output, total = 1) => ({ usage: { input: 10, output, cost: { total } } });

async function converted(files) {
  const [logs, folder] = [logFolder(files), join(tempFolder(), 'out')];
  await convert(logs, folder);
  return { logs, folder };
}

describe('a period', () => {
  let logs: string;
  let folder: string;
  let dataset: TraceDataset;

  beforeAll(async () => {
    // One session that spends 2 tokens on the 2nd and 30 on the 9th. Its first call fails just after midnight.
    const call = { content: [{ type: 'toolCall', id: 'c', name: 'bash', arguments: {} }], stopReason: 'toolUse' };
    const long = piLog([{ ...usage(2), ...call }, usage(30)], { at: '2026-03-02T23:59:59Z' });
    const result = { role: 'toolResult', toolCallId: 'c', toolName: 'bash', content: [], isError: true };
    long.splice(3, 0, { type: 'message', id: 'r', parentId: 'e1', timestamp: '2026-03-03T00:00:01Z', message: result });
    for (const entry of long.slice(4)) entry.timestamp = '2026-03-09T10:00:00Z';
    // One from the 10th, of which only the header has a time.
    const undated = piLog([usage(400)], { at: '2026-03-10T10:00:00Z' });
    for (const entry of undated.slice(1)) delete entry.timestamp;
    ({ logs, folder } = await converted({ long, undated }));
    dataset = await TraceDataset.open(folder);
  });
  afterAll(() => dataset.close());

  test('stats counts its events, in logs and datasets alike', SLOW, async () => {
    for (const data of [logs, folder]) {
      const rows = await jsonOf('stats', 'tokens', data, '--since', '2026-03-05', '--by', 'day', '--format', 'json');
      expect(rows).toMatchObject([
        { day: '2026-03-09', output_tokens: 30 },
        { day: '2026-03-10', output_tokens: 400 },
      ]);
    }
  });

  test('so does inspect', SLOW, async () => {
    for (const data of [logs, folder]) {
      expect(await jsonOf('inspect', data, '--since', '2026-03-05', '--until', '2026-03-09', '--json')).toMatchObject({
        totals: { n_sessions: 1, n_turns: 1, n_tool_calls: 0, output_tokens: 30, cost_total: 1 },
        agents: [{ sessions: 1, prompts: 1, cost: 1, first: '2026-03-09' }],
        models: [{ responses: 1, output_tokens: 30 }],
        tools: [],
      });
    }
  });

  test('a call keeps an outcome that came after the period', async () => {
    const until = '2026-03-02';
    expect((await dataset.errorRate({ until })).get(0).toJSON()).toMatchObject({ n_calls: 1n, n_errors: 1n });
    expect((await dataset.toolCounts({ since: '2026-03-03' })).numRows).toBe(0);
    expect((await dataset.tokenStats({ until })).get(0).output_tokens).toBe(2n);
  });

  test('one that holds everything changes no total', async () => {
    expect(await dataset.summary({ since: '2000-01-01' })).toEqual(await dataset.summary());
  });
});

describe('a lower bound', () => {
  const files = {
    exact: piLog([{ model: 'exact', ...usage(5) }]),
    partial: piLog([
      { model: 'partial', ...usage(7) },
      { model: 'partial', usage: undefined },
    ]),
    unpriced: piLog([{ model: 'unpriced', ...usage(9) }, { model: 'unpriced' }]),
  };
  const lineOf = (text, start) => text.split('\n').find((line) => line.startsWith(start));
  let folder: string;

  beforeAll(async () => {
    ({ folder } = await converted(files));
  });

  test('is marked in stats, which says why', async () => {
    const { stdout, stderr } = await tracetab(['stats', 'tokens', folder]);
    expect(lineOf(stdout, 'exact')).not.toContain('≥');
    expect(lineOf(stdout, 'partial')).toMatch(/≥10 .* ≥7 .* ≥1 /);
    expect(lineOf(stdout, 'unpriced').match(/≥\S+/g)).toEqual(['≥1']);
    expect(stderr).toContain('≥ marks a lower bound: 1 response without a final token count, 1 event unpriced.');
  });

  test('is a plain number and a count in machine formats', async () => {
    expect(await jsonOf('stats', 'tokens', folder, '--format', 'json')).toMatchObject([
      { model: 'unpriced', output_tokens: 11, cost: 1, n_unpriced: 1, n_partial_usage: 0 },
      { model: 'partial', output_tokens: 7, cost: 1, n_unpriced: 0, n_partial_usage: 1 },
      { model: 'exact', output_tokens: 5, cost: 1, n_unpriced: 0, n_partial_usage: 0 },
    ]);
  });

  test('is marked in inspect and the report', async () => {
    const text = await stdoutOf('inspect', folder);
    expect(lineOf(text, 'Cost')).toContain('at least $3.00');
    expect(lineOf(text, 'pi ')).toContain('≥3');
    expect(lineOf(text, 'partial')).toMatch(/≥10 +≥7 +≥1$/);
    const dataset = await TraceDataset.open(folder);
    // Two models and their two sessions.
    expect((await dataset.reportHtml()).match(/≥\$1\.00/g)).toHaveLength(4);
    await dataset.close();
  });

  test.each([
    ['exact', '· 5 output tokens · $1.00'],
    ['partial', '· at least 7 output tokens · at least $1.00 · 1 response without a final token count'],
    ['unpriced', '· 11 output tokens · at least $1.00 · 1 event unpriced'],
  ])('is said by show: %s', SLOW, async (name, words) => {
    expect(await stdoutOf('show', folder, files[name][0].id)).toContain(words);
    expect(await stdoutOf('show', '--tree', folder, files[name][0].id)).toContain(words);
  });
});
