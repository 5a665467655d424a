import { calcPrice } from '@pydantic/genai-prices';
import { describe, expect, test } from 'vitest';
import { convert, merge, TraceDataset } from '../../dist/index.js';
import { useLogs } from '../support/datasets';
import { logFolder, SAMPLES, tempFolder } from '../support/files';
import { piLog } from '../support/pi-log';
import { SLOW } from '../support/slow';
import { ClaudeLog } from '../support/writers/claude-code';

const small = { input: 1000, cacheRead: 20_000, cacheWrite: 3000, cacheWrite1h: 1000, output: 500 };
const plain = { input: 1000, cacheRead: 20_000, output: 500 };

// Each is priced by the package itself, and must come out the same through our table of rates.
const LISTED = {
  'both cache tiers': { model: 'claude-sonnet-4-5', provider: 'anthropic', usage: small },
  'a prompt at the start of a tier': {
    model: 'claude-sonnet-4-5',
    provider: 'anthropic',
    usage: { input: 200_000, output: 500 },
  },
  'a long prompt': { model: 'claude-sonnet-4-5', provider: 'anthropic', usage: { ...small, cacheRead: 250_000 } },
  'daytime prices': { model: 'deepseek-chat', provider: 'deepseek', usage: plain, at: '2025-06-02T16:29:59.500Z' },
  'night prices': { model: 'deepseek-chat', provider: 'deepseek', usage: plain, at: '2025-06-02T16:30:00.500Z' },
  'before a price cut': { model: 'o3', provider: 'openai', usage: plain, at: '2025-05-01T09:00:00.500Z' },
  'after a price cut': { model: 'o3', provider: 'openai', usage: plain, at: '2025-08-01T09:00:00.500Z' },
};

describe('cost', () => {
  const logs = useLogs(
    {
      ...Object.fromEntries(
        Object.entries(LISTED).map(([name, { at, ...response }]) => [name, piLog([response], { at })]),
      ),
      logged: piLog([{ usage: { ...small, cost: { total: 1.5 } } }]),
      zero: piLog([{ usage: { ...small, cost: { total: 0 } } }]),
      reseller: piLog([{ provider: 'some-gateway', model: 'anthropic/claude-sonnet-4.5', usage: small }]),
      own: piLog([{ model: 'house-model', usage: small }]),
      overridden: piLog([{ model: 'gpt-4o', provider: 'azure', usage: plain }]),
      unknown: piLog([{ model: 'constructor', provider: 'nobody', usage: small }]),
    },
    { prices: { 'house-model': { input: 1, output: 10, cache_read: 0.1 }, 'azure/gpt-4o': { input: 0, output: 0 } } },
  );
  const costOf = async (name) =>
    (
      await logs.rows("SELECT cost, cost_source FROM flat WHERE source_file = ? AND type = 'assistant_message'", [
        `logs/${name}`,
      ])
    )[0];

  test.each(Object.entries(LISTED))(
    'is estimated for %s',
    async (name, { model, provider, usage, at = '2026-03-02T09:00:00Z' }) => {
      const { input, cacheRead = 0, cacheWrite = 0, cacheWrite1h = 0, output } = usage;
      const tokens = {
        input_tokens: input + cacheRead + cacheWrite,
        cache_read_tokens: cacheRead,
        cache_write_tokens: cacheWrite,
        cache_write_1h_tokens: cacheWrite1h,
        output_tokens: output,
      };
      const { total_price } = calcPrice(tokens, model, { providerId: provider, timestamp: new Date(at) });
      expect(await costOf(name)).toEqual({ cost: expect.closeTo(total_price, 9), cost_source: 'estimated' });
    },
  );

  test('is as logged, unless that is 0', async () => {
    expect(await costOf('logged')).toEqual({ cost: 1.5, cost_source: 'logged' });
    expect(await costOf('zero')).toEqual({ cost: 0.03, cost_source: 'estimated' });
  });

  test("falls back to the maker's prices", async () => expect((await costOf('reseller')).cost).toBe(0.03));

  test('comes from our own list first', async () => {
    expect((await costOf('own')).cost).toBe(0.011);
    expect(await costOf('overridden')).toEqual({ cost: 0, cost_source: 'estimated' });
  });

  test('is NULL for an unknown model, which the report names', async () => {
    expect(await costOf('unknown')).toEqual({ cost: null, cost_source: null });
    expect(logs.dataset.report.unpricedModels).toEqual(['constructor']);
    expect(await logs.value('SELECT n_unpriced FROM summary')).toBe(1);
  });
});

test('tiers, regions and totals that get no cost are the same after a merge, which prices again', SLOW, async () => {
  const log = new ClaudeLog({ model: 'claude-opus-4-8' });
  const services = [
    { service_tier: 'standard', speed: 'standard', inference_geo: 'not_available' },
    { service_tier: 'standard', speed: 'fast', inference_geo: '' },
    { service_tier: 'standard', speed: 'fast', inference_geo: 'us' },
    { service_tier: 'priority' },
  ];
  for (const service of services) log.turn('Go', 'Done', { usage: { input: 10_000, output: 2000, service } });
  const usage = { prompt_tokens: 20_000, completion_tokens: 2000 };
  const row = { messages: [{ role: 'assistant', content: 'Hi', model: 'gpt-5.4', service_tier: 'flex', usage }] };
  const dataclaw = {
    session_id: 'one',
    model: 'claude-sonnet-4-5',
    messages: [
      { role: 'user', content: 'Hi' },
      { role: 'assistant', content: 'Hello' },
    ],
    stats: { user_messages: 1, input_tokens: 900_000, output_tokens: 700 },
  };
  const [first, second, merged] = [tempFolder(), tempFolder(), tempFolder()];
  await convert(logFolder({ 'a.jsonl': log.records, 'b.jsonl': [dataclaw] }), first);
  await convert(logFolder({ 'c.jsonl': [row] }), second);
  const report = await merge([first, second], merged);
  expect(report.unpricedModels).toEqual(['claude-opus-4-8@priority']);
  const dataset = await TraceDataset.open(merged);
  const rows = await dataset.rows(`
    SELECT service_tier, inference_region, cost FROM flat WHERE output_tokens > 0 ORDER BY source_file, seq`);
  await dataset.close();
  expect(rows.map(Object.values)).toEqual([
    ['standard', null, 0.1],
    ['fast', null, 0.2],
    ['fast', 'us', 0.22],
    ['priority', null, null],
    [null, null, null],
    ['flex', null, 0.04],
  ]);
});

test.each([
  [{ m: { input: 1 } }, '"m" has no "output" price'],
  [{ m: { input: 1, output: '2' } }, '"output" of "m" is not a price'],
  [{ m: { input: 1, output: 2, cached: 0 } }, '"m" has "cached"'],
  ['missing.json', 'missing.json: no such file'],
])('wrong prices are refused: %j', async (prices, message) => {
  await expect(convert(SAMPLES, tempFolder(), { prices })).rejects.toMatchObject({
    code: 'INVALID_OPTION',
    message: expect.stringContaining(message),
  });
});
