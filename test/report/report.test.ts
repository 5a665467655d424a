import { createHash } from 'node:crypto';
import { beforeAll, describe, expect, test } from 'vitest';
import { axisFor, stepsOf } from '../../dist/report/time-axis.js';
import { filesOf, ScriptedLog } from '../analysis/scripted-log.mjs';
import { useLogs, useSamples } from '../support/datasets';
import { SLOW } from '../support/slow';

const unescaped = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
const markupOf = (page) => page.slice(page.indexOf('<body>'), page.indexOf('<script'));
const textOf = (page) =>
  unescaped(
    markupOf(page)
      .replace(/<[^>]*>/g, ' ')
      .replace(/\s+/g, ' '),
  );
const chartsOf = (page) => [...page.matchAll(/data-chart="([^"]*)"/g)].map(([, json]) => JSON.parse(unescaped(json)));

describe('a report', () => {
  const HOSTILE = '"></script><img src=x onerror=alert(1)>';
  const first = new ScriptedLog('first').prompt('PRIVATE prompt');
  first.call('bash', { command: 'PRIVATE' }, 'PRIVATE').call('bash', {}, 'PRIVATE', { isError: true });
  first.at('2026-03-04').prompt().answer('PRIVATE', 'aborted');
  const second = new ScriptedLog('second', { start: '2026-03-04' }).entry({
    type: 'session_info',
    name: 'PRIVATE title',
  });
  Object.assign(second, { model: HOSTILE, usage: { input: 400, output: 20 } })
    .prompt()
    .call(HOSTILE, {}, 'ok');
  second.records[0].id = "it's\0";
  second.records.push('{PRIVATE');
  const logs = useLogs({ ...filesOf(first, second), 'PRIVATE.json': '{"PRIVATE":[1]}' });
  let page = '';
  beforeAll(async () => {
    page = await logs.dataset.reportHtml();
  });

  test('has the totals, with their denominators and their gaps', () => {
    const text = textOf(page);
    for (const part of [
      'Cost, at least $0.03 1 request unpriced',
      'Cache hit rate 56.3% of 1.6K prompt tokens',
      'Tool error rate 33.3% 1 of 3 known',
      'bash 2 1 / 2 50.0%',
      'pi 1 3 33.3',
      '2 of 3 tool outputs equal another',
      `Unpriced: 1 request of ${HOSTILE} (1)`,
      'Partial: 1 response',
      'Unreadable: 1 line',
      'Skipped: 1 file',
    ]) {
      expect(text).toContain(part);
    }
  });

  test('draws idle days too', () => {
    const [cost, tokens, cache] = chartsOf(page);
    expect(cost).toMatchObject({
      labels: ['2026-03-02', '2026-03-03', '2026-03-04'],
      series: [{ name: 'claude-sonnet-4-5', values: [0.02, null, 0.01] }],
    });
    // A canonical name starts after the provider's slash.
    expect(tokens.series[1]).toMatchObject({ name: HOSTILE.split('/')[1], values: [null, null, 420] });
    expect(cache.series[0].values).toEqual([0.75, null, 300 / 800]);
  });

  test('counts only the events of a period', SLOW, async () => {
    expect(textOf(await logs.dataset.reportHtml({ until: '2026-03-03' }))).toContain(
      'Cost $0.02 as logged Sessions 1 1 prompt',
    );
    const empty = await logs.dataset.reportHtml({ until: '2000-01-01', withText: true });
    expect(textOf(empty)).toContain('Cost – not logged Sessions 0');
    expect(markupOf(empty)).not.toMatch(/NaN|null|undefined|<canvas/);
  });

  test('holds log text only when asked to', async () => {
    expect(page).not.toContain('PRIVATE');
    const text = textOf(await logs.dataset.reportHtml({ withText: true }));
    for (const part of ['PRIVATE prompt', 'PRIVATE title', 'PRIVATE.json']) expect(text).toContain(part);
  });

  test('keeps names as text, and allows only its own two scripts', () => {
    expect(page).not.toMatch(/<img|sourceMappingURL/);
    const hashes = [...page.matchAll(/<script type="module">(.*?)<\/script>/gs)].map(
      ([, script]) => `'sha256-${createHash('sha256').update(script).digest('base64')}'`,
    );
    expect(hashes).toHaveLength(2);
    expect(unescaped(page)).toContain(
      `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src ${hashes.join(' ')}"`,
    );
  });
});

describe('a report of work in several projects', () => {
  const KEY = `ghp_${createHash('sha256').update('key').digest('hex').slice(0, 36)}`;
  const edit = (path) => ({ path, oldText: 'a\n', newText: 'b\nc\n' });
  const failed = { isError: true };
  const shop = new ScriptedLog('shop', { start: '2026-03-02T23:30:00Z', cwd: '/home/adalov/shop' }).prompt();
  shop.call('edit', edit('src/cart.js'), 'ok').call('edit', edit('/home/adalov/shop/src/cart.js'), 'ok');
  shop.call('edit', edit('src/cart.js'), 'no match', failed).call('edit', edit(`/home/adalov/keys/${KEY}`), 'ok');
  shop.call('bash', { command: 'npm test -- PRIVATE' }, 'FAIL', failed).call('bash', { command: 'npm test' }, 'ok');
  shop.model = 'claude-opus-4-5';
  shop.usage = { input: 100, output: 10, cost: { total: 0.04 } };
  shop.answer();
  const home = new ScriptedLog('home', { start: '1970-01-02T12:00:00Z', cwd: '/home/adalov' });
  Object.assign(home, { model: 'claude-opus-4-5-20251101', usage: shop.usage }).prompt().answer();
  const dataclaw = {
    session_id: 'row',
    model: 'claude-sonnet-4-5',
    messages: [
      { role: 'user', content: 'Hi' },
      { role: 'assistant', content: 'Hello' },
    ],
    stats: { user_messages: 1, input_tokens: 900, output_tokens: 9 },
  };
  const logs = useLogs({ ...filesOf(shop, home), 'conversations.jsonl': [dataclaw] });
  let page = '';
  beforeAll(async () => {
    page = await logs.dataset.reportHtml({ timeZone: 'Asia/Tokyo' });
  });

  test('ranks a model once, whatever it is called', () => {
    expect(textOf(page)).toMatch(/Cached Cost claude-opus-4-5 2 220 0.0% \$0.08 claude-sonnet-4-5 /);
    expect(page).not.toContain('20251101');
  });

  test('names projects, files and commands, and no person, key or argument', () => {
    expect(textOf(page)).toMatch(/Share shop 1 \S+ \$0.10 71.4% ~ 1 110 /);
    expect(textOf(page)).toMatch(/Lines src\/cart.js shop 2 1 \+4 −2 ~\/keys\/\[\w+\] shop 1 1 \+2 −1 /);
    expect(textOf(page)).toContain('Rate npm test 1 1 / 2 50.0%');
    expect(markupOf(page)).not.toMatch(/adalov|ghp_|PRIVATE/);
  });

  test('has the days of its time zone, and jumps to a stray one', async () => {
    expect(chartsOf(page)[0]).toMatchObject({ labels: ['1970-01-02', '⋯', '2026-03-03'], jumps: [1] });
    expect(textOf(page)).toMatch(/1970-01-02 to 2026-03-03 .* Times are in Asia\/Tokyo/);
    await expect(logs.dataset.reportHtml({ timeZone: 'Mars' })).rejects.toMatchObject({ code: 'INVALID_OPTION' });
  });

  test('does not advise prices for totals that take none', () => {
    expect(textOf(page)).toContain('Unpriced: 1 session total from dataclaw');
    expect(markupOf(page)).not.toContain('--prices');
  });
});

test.each([
  ['1970-01-01 2001-09-09 2026-03-02 2026-03-04 2099-01-01', 'day', 3],
  ['2025-06-01 2026-03-02 2026-04-20', 'day', 1],
  ['1970-01-01 2025-09-01 2025-10-20 2025-12-01 2026-01-20', 'week', 1],
  // A summer's break is short beside the work around it.
  ['2026-01-10 2026-03-01 2026-04-20 2026-06-10 2026-09-01 2026-10-20', 'week', 0],
  ['2026-03-02', 'day', 0],
])('the time axis for %s goes by %s, with %i jumps', (days, step, count) => {
  const axis = axisFor(days.split(' '));
  expect([axis.step, axis.jumps.length]).toEqual([step, count]);
  if (step === 'day') expect(stepsOf(days.split(' '), axis).length).toBeLessThan(70);
});

describe('a dataset without text', SLOW, () => {
  const log = new ScriptedLog('bare').prompt().call('bash', {}, 'same').call('bash', {}, 'same');
  const logs = useLogs(filesOf(log), { content: false });

  test('has a report that does not claim to know the repeats', async () => {
    expect(textOf(await logs.dataset.reportHtml({ withText: true }))).toContain('Repeated output Unknown');
  });

  test.each(['meterOutputs', 'meterContext', 'meterMemory', 'retryLoops'])('is refused by %s', async (method) => {
    await expect(logs.dataset[method]()).rejects.toThrow('--no-content');
  });
});

describe('the report of the samples', () => {
  const samples = useSamples();

  test('agrees with the summary', async () => {
    const [summary, page] = [await samples.dataset.summary(), await samples.dataset.reportHtml()];
    const number = (value) => value.toLocaleString('en');
    expect(textOf(page)).toContain(`Sessions ${number(summary.n_sessions)} ${number(summary.n_turns)} prompt`);
    expect(textOf(page)).toContain(
      `Tool calls ${number(summary.n_tool_calls)} in ${number(summary.n_responses)} response`,
    );
    const dated = await samples.value('SELECT sum(cost) FROM token_stats(dims := [$1]) WHERE day IS NOT NULL', ['day']);
    const drawn = chartsOf(page)[0].series.flatMap(({ values }) => values);
    expect(drawn.reduce((sum, value) => sum + value, 0)).toBeCloseTo(dated, 8);
  });
});
