import { describe, expect, test } from 'vitest';
import { piLog as pi } from '../../dist/agents/pi/log.js';
import { useLogs } from '../support/datasets';
import { decode, ofType, total } from '../support/decode';
import { textsSeen } from '../support/model-view';
import { PiLog, piUsage } from '../support/writers/pi';

describe('forks', () => {
  const parent = new PiLog().turn('Plan it', 'A plan', { usage: { input: 900, output: 50, cost: 6 } });
  const forks = Array.from({ length: 36 }, (_, n) =>
    parent.fork().turn(`Do part ${n}`, 'Done', { usage: { input: 1000 + n, output: 5, cost: 0.01 } }),
  );
  const logs = useLogs(Object.fromEntries([parent, ...forks].map((log) => [log.name, log.records])));

  test('history that many forks hold is paid for once', async () => {
    expect(await logs.rows('SELECT n_sessions, n_responses, output_tokens, cost_total FROM summary')).toEqual([
      { n_sessions: 37, n_responses: 37, output_tokens: 230, cost_total: 6.36 },
    ]);
  });

  test('entries older than the header are inherited', async () => {
    const { sessions, events } = await decode(forks[0].records);
    expect(sessions).toMatchObject([{ relation: 'fork', parent_id: parent.id }]);
    expect(events.map((event) => event.is_inherited)).toEqual([true, true, false, false]);
  });

  test('a parent link alone marks nothing as inherited', async () => {
    const log = new PiLog({ parentSession: `C:\\pi\\${parent.name}` }).turn('Start over', 'Fine');
    const { sessions, events } = await decode(log.records);
    expect(sessions[0].parent_id).toBe(parent.id);
    expect(events.map((event) => event.is_inherited)).toEqual([false, false]);
  });
});

describe('the conversation', () => {
  test('an abandoned branch leaves the conversation but is still paid for, aborted replies included', async () => {
    const log = new PiLog().turn('One', 'First', { usage: { input: 100, output: 1 } });
    const { leaf } = log;
    log.turn('Wrong turn', 'Half an', { usage: { input: 200, output: 20 }, stopReason: 'aborted' });
    log.leaf = leaf;
    log.turn('Two', 'Second', { usage: { input: 300, output: 300 } });
    const { events } = await decode(log.records);
    expect(textsSeen(events)).toEqual(['One', 'First', 'Two', 'Second']);
    expect(ofType(events, 'assistant_message').map((event) => event.is_active)).toEqual([true, false, true]);
    expect(total(events, 'output_tokens')).toBe(321);
  });

  test('a summary stands before the entries that its compaction kept, and the next one replaces it', async () => {
    const log = new PiLog().turn('One', 'First');
    const two = log.prompt('Two');
    log.reply('Second');
    const three = log.prompt('Three');
    log.reply('Third');
    log.entry('compaction', { summary: 'Up to one', firstKeptEntryId: two.id, tokensBefore: 90_000 });
    expect(textsSeen((await decode(log.records)).events)).toEqual(['Up to one', 'Two', 'Second', 'Three', 'Third']);
    log.entry('compaction', { summary: 'Up to two', firstKeptEntryId: three.id, tokensBefore: 90_000 });
    expect(textsSeen((await decode(log.records)).events)).toEqual(['Up to two', 'Three', 'Third']);
  });

  test('version 1 names the first kept entry by its line', async () => {
    const log = new PiLog({ version: 1 }).turn('One', 'First').turn('Two', 'Second');
    log.entry('compaction', { summary: 'Up to one', firstKeptEntryIndex: 3 });
    expect(textsSeen((await decode(log.records)).events)).toEqual(['Up to one', 'Two', 'Second']);
  });

  test('a reply that failed and was retried is hidden from the model and still counted', async () => {
    const log = new PiLog().turn('One', 'Fir', { stopReason: 'error', errorMessage: 'Overloaded' });
    log.entry('context_edit', { targetId: log.leaf, replacement: null });
    log.reply('First');
    const { events } = await decode(log.records);
    expect(textsSeen(events)).toEqual(['One', 'First']);
    expect(ofType(events, 'api_error')).toMatchObject([{ content_text: 'Overloaded' }]);
    expect(total(events, 'output_tokens')).toBe(20);
  });
});

describe('tools', () => {
  test('stopping a tool is one interruption and no further response', async () => {
    const log = new PiLog();
    log.prompt('Build');
    const [call] = log.reply(null, { calls: [['bash', { command: 'make' }]] });
    log.result(call, 'cc main.c\n\nCommand aborted', { isError: true });
    log.reply(null, { usage: {}, stopReason: 'aborted' });
    expect((await decode(log.records)).events.slice(1)).toMatchObject([
      { type: 'assistant_message' },
      { type: 'tool_call', tool_kind: 'shell' },
      { type: 'tool_result', outcome: 'cancelled' },
      { type: 'interruption', cause_seq: 1 },
    ]);
  });

  test('a call through the Responses API has the id that the model knows it by', async () => {
    const log = new PiLog({ provider: 'openai', model: 'gpt-5.4' });
    const [call] = log.reply(null, { calls: [['bash', { command: 'false' }]] });
    log.result(call, 'Command exited with code 2', { isError: true });
    const [tool_call_id] = call.id.split('|');
    expect((await decode(log.records)).events.slice(1)).toMatchObject([
      { tool_call_id },
      { tool_call_id, cause_seq: 1, outcome: 'error', exit_code: 2 },
    ]);
  });

  test('a sub-agent inside a result is a session, and its summed usage is not added again', async () => {
    const child = new PiLog().turn('Find the bug', 'Line 4', { usage: { input: 70, output: 7 } });
    const usage = piUsage({ input: 70, output: 7 });
    const log = new PiLog();
    const [call] = log.reply(null, { calls: [['subagent', { task: 'Find the bug' }]] });
    const messages = child.records.slice(1).map((record) => record.message);
    log.result(call, 'Line 4', { usage, details: { results: [{ agent: 'scout', messages, usage }] } });
    const { sessions, events } = await decode(log.records);
    expect(sessions[0]).toMatchObject({ session_id: `${log.id}/${call.id}.0`, relation: 'subagent', parent_seq: 1 });
    expect(sessions[0].events[0]).toMatchObject({ type: 'user_message', author: 'agent' });
    expect(total(events, 'output_tokens')).toBe(17);
  });
});

test('spend outside responses is counted', async () => {
  const log = new PiLog().turn('One', 'First');
  const spent = (output) => ({ usage: piUsage({ input: 5, output }) });
  log.entry('compaction', { summary: 'So far', ...spent(100) });
  log.entry('branch_summary', { summary: 'Elsewhere', ...spent(200) });
  log.entry('usage', { kind: 'cache_warm', model: 'claude-haiku-4-5', ...spent(400) });
  expect(ofType((await decode(log.records)).events, 'usage')).toMatchObject([
    { subtype: 'compaction', model: 'claude-sonnet-4-5', output_tokens: 100 },
    { subtype: 'branch_summary', output_tokens: 200 },
    { subtype: 'cache_warm', model: 'claude-haiku-4-5', output_tokens: 400 },
  ]);
});

test('a stream repeats each message, which counts once', async () => {
  const { sessions, events } = await decode(new PiLog().turn('One', 'First').stream());
  expect(sessions[0].format).toBe('pi-stream');
  expect(events).toMatchObject([{ content_text: 'One' }, { content_text: 'First', output_tokens: 10 }]);
});

describe('detection', () => {
  const timestamp = '2026-03-02T09:00:00.000Z';

  test.each([
    ['an STS prompt', { type: 'message', message: { role: 'user', content: 'Hi', timestamp: 1772442000000 } }],
    ['an STS answer with a time', { type: 'message', timestamp, message: { role: 'assistant', content: 'Hi' } }],
    ['an STS result with a time', { type: 'message', timestamp, message: { role: 'tool', content: 'ok' } }],
    ['a DeepSeek Harness header', { type: 'session', version: 3, id: 'a', createdAt: 1772442000000, timestamp }],
    ['a VT Code event', { schema_version: '0.4.0', event: { type: 'turn.started' } }],
  ])('%s is not claimed', (_, record) => {
    expect(pi.detect(record)).toBe(false);
  });

  test.each([{}, { timestamp }])('a header that names its harness is left to STS first: %o', (fields) => {
    expect(pi.detect({ type: 'session', harness: 'my-agent', id: 'a', ...fields })).toBe('guess');
  });

  test('a Pi log that names its harness is still one', async () => {
    const log = new PiLog({ harness: 'openclaw' }).turn('One', 'First');
    expect((await decode(log.records)).sessions).toMatchObject([{ session_id: log.id, agent_name: 'openclaw' }]);
  });
});

test.each([
  [
    '<skill name="tidy" location="/s/SKILL.md">\nEnd with\n</skill>\nalways\n</skill>\n\nthe shed',
    '/skill:tidy the shed',
  ],
  ['<skill name="tidy" location="/s/SKILL.md">\nSweep\n</skill>', '/skill:tidy'],
  ['<file name="/w/a.md">\nOne\n</file>\n<file name="/w/b.png"></file>\ncompare these', 'compare these'],
  ['<file name="/w/a.md">\nOne\n</file>\n', '@/w/a.md'],
])('of %j the prompt is %j, and the model saw it all', async (text, typed) => {
  const { events } = await decode(new PiLog().turn(text, 'Done').records);
  expect(events.slice(0, 2)).toMatchObject([
    { type: 'user_message', content_text: typed },
    { type: 'context', subtype: 'expansion', content_text: text, replaces: [0] },
  ]);
});

test('a prompt that only mentions a skill block is left whole', async () => {
  const text = 'What does <skill name="a" location="b">\nx\n</skill> mean?';
  expect((await decode(new PiLog().turn(text, 'Done').records)).events[0].content_text).toBe(text);
});

test.each([
  [`Tool call denied by user: ${'rm a; '.repeat(60)}`, 'declined'],
  ['partial output\n[Command cancelled]', 'cancelled'],
  ['ssh: user denied\n\nCommand exited with code 255', 'error'],
  ['User denied access\n\nCommand exited with code 1', 'error'],
])('a failed call that says %j is %s', async (text, outcome) => {
  const log = new PiLog();
  log.result(log.reply(null, { calls: [['bash', {}]] })[0], text, { isError: true });
  expect((await decode(log.records)).events.at(-1).outcome).toBe(outcome);
});

test('a stream is told although it opens with a progress event', async () => {
  const [header, ...rest] = new PiLog().turn('One', 'First').stream();
  const { events } = await decode([header, { type: 'advisor_cost_changed' }, ...rest]);
  expect(events).toMatchObject([{ content_text: 'One' }, { content_text: 'First' }]);
});
