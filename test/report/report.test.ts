import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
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
  second.records.push('{PRIVATE');
  const logs = useLogs({ ...filesOf(first, second), 'PRIVATE.json': '{"a":1}' });

  test('has the totals, with their denominators and their gaps', async () => {
    const text = textOf(await logs.dataset.reportHtml());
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

  test('draws idle days too', async () => {
    const [cost, tokens, cache] = chartsOf(await logs.dataset.reportHtml());
    expect(cost).toMatchObject({
      labels: ['2026-03-02', '2026-03-03', '2026-03-04'],
      series: [{ name: 'claude-sonnet-4-5', values: [0.02, null, 0.01] }],
    });
    expect(tokens.series[1]).toMatchObject({ name: HOSTILE, values: [null, null, 420] });
    expect(cache.series[0].values).toEqual([0.75, null, 300 / 800]);
  });

  test('counts only the events of a period', async () => {
    expect(textOf(await logs.dataset.reportHtml({ until: '2026-03-03' }))).toContain(
      'Cost $0.02 as logged Sessions 1 1 prompt',
    );
    const empty = await logs.dataset.reportHtml({ until: '2000-01-01', withText: true });
    expect(textOf(empty)).toContain('Cost – not logged Sessions 0');
    expect(markupOf(empty)).not.toMatch(/NaN|null|undefined|<canvas/);
  });

  test('holds log text only when asked to', async () => {
    expect(await logs.dataset.reportHtml()).not.toContain('PRIVATE');
    const text = textOf(await logs.dataset.reportHtml({ withText: true }));
    for (const part of ['PRIVATE prompt', 'PRIVATE title', 'PRIVATE.json']) expect(text).toContain(part);
  });

  test('keeps names as text, and allows only its own two scripts', async () => {
    const page = await logs.dataset.reportHtml();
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
