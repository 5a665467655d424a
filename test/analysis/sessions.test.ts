import { describe, expect, test } from 'vitest';
import { readNotice } from '../../dist/analysis/notifications.js';
import { ANALYSIS_VIEWS } from '../../dist/schema/analysis-views.js';
import { useLogs } from '../support/datasets';
import { familyFiles, LEAD } from './family';
import { filesOf, idOf, ScriptedLog } from './scripted-log.mjs';

describe('session_tree', () => {
  const logs = useLogs(familyFiles);
  const row = async (id) => (await logs.rows('FROM session_tree WHERE session_id = $1', [id]))[0];

  test.each(Object.entries(ANALYSIS_VIEWS))('%s has the declared columns', async (view, columns) => {
    const found = await logs.rows(`DESCRIBE ${view}`);
    expect(found.map((c) => [c.column_name, c.column_type.replace('TIMESTAMP WITH TIME ZONE', 'TIMESTAMPTZ')])).toEqual(
      Object.entries(columns).map(([name, [type]]) => [name, type]),
    );
  });

  test('rolls totals up over every generation', async () => {
    const totals = { n_descendants: 2, tree_n_errors: 1, tree_output_tokens: 40, tree_cost_total: 0.04 };
    expect(await row(idOf('top'))).toMatchObject({ depth: 0, output_tokens: 10, last_answer: 'Kept.', ...totals });
    expect(await row(idOf('middle'))).toMatchObject({ depth: 1, n_descendants: 1, tree_output_tokens: 30 });
    expect(await row(idOf('bottom'))).toMatchObject({ depth: 2, n_descendants: 0, last_answer: null, ending: 'open' });
  });

  test('counts a parent that was not converted in the depth', async () => {
    expect(await row(idOf('orphan'))).toMatchObject({ depth: 1, root_session_id: idOf('lost'), last_answer: 'Kept.' });
  });

  test('nests a sub-agent with its call, its results and what its parent was told', async () => {
    const [lead] = await logs.dataset.sessionTree({ session: LEAD });
    expect(lead.notifications).toMatchObject([{ status: 'failed', summary: 'The build failed' }]);
    expect(lead.children).toMatchObject([
      {
        spawn_tool_name: 'Agent',
        spawn_tool_input: '{"description":"Count the products"}',
        structured_result: '{"products":3}',
        last_answer: 'Three \u001b[31mproducts.\nAll in stock.',
        spawn_result: { outcome: 'ok', details: { status: 'async_launched' } },
        notifications: [{ session_id: LEAD, status: 'completed', summary: 'Counting finished' }],
      },
    ]);
  });

  test('gives every family, or those that ran in a period', async () => {
    const tops = async (options) => (await logs.dataset.sessionTree(options)).map(({ session_id }) => session_id);
    expect(await tops()).toEqual([LEAD, idOf('top'), idOf('orphan')]);
    expect(await tops({ since: '2026-03-04', until: '2026-03-04' })).toEqual([idOf('top')]);
    await expect(tops({ session: 'nobody' })).rejects.toMatchObject({ code: 'INPUT_NOT_FOUND' });
  });

  test.each([
    [
      '<subagent_notification>{"agent_path":"t1","status":{"errored":"No disk"}}</subagent_notification>',
      't1',
      'errored',
      'No disk',
    ],
    ['<subagent_notification>{"agent_id":"t1","status":"shutdown"}</subagent_notification>', 't1', 'shutdown', null],
    ['Message Type: FINAL_ANSWER\nSender: /root/audit\nPayload:\nAll\nfine', 'audit', 'FINAL_ANSWER', 'All\nfine'],
    ['Subagent 7f3a-22 has finished.', '7f3a-22', null, 'Subagent 7f3a-22 has finished.'],
  ])('reads the notice %j', (text, name, status, summary) => {
    const { about, notification } = readNotice({ text });
    expect(about).toContain(name);
    expect(notification).toMatchObject({ status, summary });
  });
});

describe('views of tool calls', () => {
  const FAILS = { isError: true };
  const loops = new ScriptedLog('loops').prompt();
  for (const description of ['Test', 'Test again', 'Once more']) {
    loops
      .call('bash', { command: 'npm test', description }, 'red', FAILS)
      .call('bash', { command: description }, 'red', FAILS);
  }
  loops.call('bash', { command: 'npm test' }, 'green').at('2026-03-05');
  for (const _ of [1, 2]) loops.call('bash', { command: 'npm test' }, 'red', FAILS);

  const timed = new ScriptedLog('timed', { start: '2026-04-01' }).prompt('1234');
  for (const ms of [100, 200, 300]) timed.call('read', { a: 1 }, '', { ms });
  timed
    .answer('123456')
    .prompt('12')
    .call('edit', {}, '', { ms: 5, ...FAILS });
  timed.at('2026-04-03').prompt().call('read', {}, '', { ms: 1300 });
  const logs = useLogs(filesOf(loops, timed));
  const plain = (table) => table.toArray().map((row) => row.toJSON());

  test('a retry loop is the same call failing until it succeeds', async () => {
    const first = { seq: 2, last_seq: 14, n_failures: 3, n_calls_between: 2, is_resolved: true };
    expect(await logs.rows('FROM retry_loops')).toMatchObject([first]);
    expect(plain(await logs.dataset.retryLoops({ minFailures: 2, since: '2026-03-05' }))).toMatchObject([
      { tool_input: '{"command":"npm test"}', n_failures: 2n, n_calls_between: 0n, is_resolved: false },
    ]);
  });

  test('latency has the median and the 95th percentile', async () => {
    const [read] = await logs.rows("FROM tool_latency WHERE tool_name = 'read'");
    expect(read).toMatchObject({
      n_timed: 4,
      median_ms: 250,
      p95_ms: expect.closeTo(1150),
      max_ms: 1300,
      total_ms: 1900,
    });
    expect(plain(await logs.dataset.toolLatency({ since: '2026-04-01', until: '2026-04-02' }))).toMatchObject([
      { tool_name: 'read', median_ms: 200 },
      { tool_name: 'edit', median_ms: 5 },
    ]);
  });

  test('features come from the first turns only', async () => {
    expect((await logs.rows('FROM session_features WHERE session_id = $1', [timed.id]))[0]).toMatchObject({
      ...{ n_turns: 2, n_responses: 5, n_tool_calls: 4, n_errors: 1, calls_per_response: 0.8 },
      ...{ chars_per_prompt: 3, chars_per_response: 1.2, chars_per_call: 5.75, tokens_per_response: 10 },
      ...{ read_share: 0.75, edit_share: 0.25, shell_share: 0 },
    });
    const early = await logs.dataset.sessionFeatures({ turns: 1, since: '2026-04-02' });
    expect(plain(early)).toMatchObject([{ session_id: timed.id, n_errors: 0n, read_share: 1 }]);
  });
});
