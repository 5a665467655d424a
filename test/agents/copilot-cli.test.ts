import { expect, test } from 'vitest';
import { useLogs } from '../support/datasets';
import { decode, ofType, total } from '../support/decode';

const ID = '3c9e5a70-18bd-4f42-96a3-d07e2b8c4f51';
const log = (...events) =>
  events.map(([type, data = {}, more], n) => ({ type, data, id: `e${n}`, timestamp: 1_780_000_000 + n, ...more }));
const start = ['session.start', { sessionId: ID }];
const prompt = (content, more = {}) => ['user.message', { content, ...more }];
const reply = (outputTokens, more = {}) => ['assistant.message', { model: 'm', content: 'ok', outputTokens, ...more }];
const calling = (toolCallId, name) => ({ toolRequests: [{ toolCallId, name, arguments: {} }] });
const shutdown = (inputTokens, outputTokens) => [
  'session.shutdown',
  { modelMetrics: { m: { usage: { inputTokens, outputTokens } } } },
];
const resume = ['session.resume'];

test.each([
  ['go on after a resume', [reply(10), shutdown(100, 10), resume, reply(20), shutdown(300, 30)], 300, 30],
  ['start again after a resume', [reply(10), shutdown(100, 10), resume, reply(20), shutdown(200, 20)], 300, 30],
  ['are repeated by a run that did nothing', [reply(10), shutdown(100, 10), resume, shutdown(100, 10)], 100, 10],
  [
    'miss a run that crashed',
    [reply(10), shutdown(100, 10), resume, reply(5), resume, reply(20), shutdown(300, 30)],
    300,
    35,
  ],
  ['name a model where messages do not', [reply(10, { model: undefined }), shutdown(100, 10)], 100, 10],
])('totals that %s', async (_, events, input, output) => {
  const decoded = (await decode(log(start, ...events))).events;
  expect([total(decoded, 'input_tokens'), total(decoded, 'output_tokens')]).toEqual([input, output]);
});

test('repeated events count once', async () => {
  const records = log(start, prompt('hi'), reply(10), shutdown(100, 10));
  expect((await decode([...records, ...records])).sessions).toEqual((await decode(records)).sessions);
});

test('the chunks of a response are one response', async () => {
  const { events } = await decode(
    log(start, reply(undefined, { apiCallId: 'r', ...calling('c', 'view') }), reply(9, { apiCallId: 'r' })),
  );
  expect(ofType(events, 'assistant_message')).toMatchObject([
    { content_text: 'ok\nok', output_tokens: 9, stop_reason: 'tool_use' },
  ]);
});

test.each([
  ['bash', { success: true, result: { content: '<shellId: 1 completed with exit code 1>' } }, 'error', 1],
  ['bash', { success: true, result: { content: '<exited with exit code 0>' } }, 'ok', 0],
  [
    'bash',
    { success: true, result: { content: '<command with shellId: 1 is still running after 30 seconds>' } },
    null,
    null,
  ],
  ['view', { success: true, result: { content: '<exited with exit code 1>' } }, 'ok', null],
  ['bash', { success: false, error: { message: 'no', code: 'rejected' } }, 'declined', null],
  ['view', { success: false, error: { message: 'no', code: 'failure' } }, 'error', null],
])('%s with %j is %s', async (name, data, outcome, exit_code) => {
  const { events } = await decode(
    log(start, reply(1, calling('c', name)), ['tool.execution_complete', { toolCallId: 'c', ...data }]),
  );
  expect(events[2]).toMatchObject({ cause_seq: 1, outcome, exit_code });
});

test('only what was typed is a prompt, and a command that the person ran is no call', async () => {
  const { events } = await decode(
    log(
      start,
      prompt('typed'),
      prompt('go on', { isAutopilotContinuation: true }),
      prompt('how to', { source: 'skill-pdf' }),
      ['tool.user_requested', { toolCallId: 'u', arguments: { command: 'ls' } }],
      ['tool.execution_complete', { toolCallId: 'u', success: true, result: { content: 'a' } }],
      ['session.new_thing'],
    ),
  );
  expect(events.map(({ type }) => type)).toEqual([
    'user_message',
    'context',
    'context',
    'command',
    'context',
    'unknown',
  ]);
});

test('a compaction keeps what was said while it ran, and its request is spend of its own', async () => {
  const done = {
    success: true,
    summaryContent: 'so far',
    compactionTokensUsed: { inputTokens: 50, outputTokens: 5, cacheReadTokens: 20 },
  };
  const { events } = await decode(
    log(start, prompt('a'), reply(1), ['session.compaction_start'], prompt('b'), ['session.compaction_complete', done]),
  );
  expect(events.slice(3)).toMatchObject([
    { type: 'compaction', replaces: [0, 1] },
    { type: 'usage', model: 'm', input_tokens: 30 },
  ]);
});

test('a sub-agent hangs from the call that started it, also inside another', async () => {
  const { sessions } = await decode(
    log(
      start,
      reply(1, calling('a', 'task')),
      [...reply(1, calling('b', 'task')), { agentId: 'a' }],
      [...reply(1), { agentId: 'b' }],
    ),
  );
  expect(sessions.map(({ session_id, parent_seq }) => [session_id, parent_seq])).toEqual([
    [`${ID}/a/b`, 1],
    [`${ID}/a`, 1],
    [ID, null],
  ]);
});

test('the stream learns its id from its last line, and a headless log from its folder', async () => {
  const records = log(prompt('hi'), ['assistant.message_delta', {}, { ephemeral: true }], reply(3));
  const stream = await decode([...records, { type: 'result', sessionId: ID, exitCode: 0 }]);
  expect(stream.sessions).toMatchObject([{ session_id: ID, format: 'copilot-stream', events: [{}, {}] }]);
  expect((await decode(records, { name: `${ID}/events.jsonl` })).sessions).toMatchObject([
    { session_id: ID, format: 'copilot-events' },
  ]);
});

const recorded = (apiCallId, inputTokens, outputTokens) => [
  ['session.usage_record', { usage: { model: 'm', apiCallId, inputTokens, outputTokens } }],
  reply(undefined, { apiCallId }),
];

test.each([
  ['no shutdown', [], 300],
  ['totals that take in a crashed run', [shutdown(300, 30)], 300],
  ['totals that hold more', [shutdown(340, 30), resume, shutdown(340, 30)], 340],
])('usage records count once with %s', async (_, ending, input) => {
  const { events } = await decode(log(start, ...recorded('a', 100, 10), resume, ...recorded('b', 200, 20), ...ending));
  expect(ofType(events, 'assistant_message')).toMatchObject([{ input_tokens: 100 }, { input_tokens: 200 }]);
  expect([total(events, 'input_tokens'), total(events, 'output_tokens')]).toEqual([input, 30]);
});

const totals = { modelMetrics: { m: { usage: { inputTokens: 100, outputTokens: 30, reasoningTokens: 12 } } } };
const crashed = useLogs({
  'events.jsonl': log(start, reply(5), resume, reply(10), reply(20), ['session.shutdown', totals], resume, reply(7)),
});

test('responses that no shutdown covers are partial', async () => {
  const sql = "SELECT usage_is_partial FROM events WHERE type = 'assistant_message' ORDER BY seq";
  expect(await crashed.column(sql)).toEqual([true, false, false, true]);
});

test('reasoning that is logged only as a total fits no row, and is unknown', async () => {
  expect(await crashed.rows('SELECT output_tokens, reasoning_tokens FROM sessions')).toEqual([
    { output_tokens: 42, reasoning_tokens: null },
  ]);
});

const usageRecord = (apiCallId, more = {}) => [
  'session.usage_record',
  { usage: { model: 'm', apiCallId, inputTokens: 100, outputTokens: 10, ...more } },
];

test.each([
  ['a crash', []],
  ['a shutdown', [shutdown(200, 20)]],
])('a request that left no message counts once after %s', async (_, end) => {
  const answered = [usageRecord('b'), reply(undefined, { apiCallId: 'b' })];
  const { events } = await decode(log(start, prompt('hi'), usageRecord('a'), ...answered, ...end));
  expect(events.map(({ type, input_tokens }) => [type, input_tokens])).toEqual([
    ['user_message', null],
    ['usage', 100],
    ['assistant_message', 100],
  ]);
});

test("a stream's failed requests count once each", async () => {
  const failure = ['model.call_failure', { errorMessage: 'busy' }, { ephemeral: true }];
  const { events } = await decode(log(prompt('hi'), failure, failure, ['session.error', { message: 'busy' }]));
  expect(ofType(events, 'api_error')).toHaveLength(2);
});

const ORIGIN = '5b1d7e93-60ac-4c28-8f35-a94e0c7d2b16';
const notice = ['session.info', { infoType: 'fork', message: `Forked from "a" (${ORIGIN}) as "a (fork)" (${ID}).` }];

test.each([
  ['its notice', [], [notice]],
  ['the usage that it copied', [usageRecord('a', { accounting: { sourceSessionId: ORIGIN } })], []],
])('a fork knows its origin by %s', async (_, before, after) => {
  const copied = [prompt('one'), ...before, reply(undefined, { apiCallId: 'a' })];
  const header = ['session.start', { sessionId: ID, startTime: 1_780_000_000.5 + copied.length }];
  const { sessions, events } = await decode(log(header, ...copied, ...after, prompt('two')));
  expect(sessions).toMatchObject([{ relation: 'fork', parent_id: ORIGIN }]);
  expect(ofType(events, 'user_message').map((event) => event.is_inherited)).toEqual([true, false]);
});
