import { describe, expect, test } from 'vitest';
import { decode, ofType, total } from '../../support/decode';
import { viewOf } from '../../support/model-view';
import {
  ABORTED,
  answer,
  assistant,
  at,
  exported,
  finish,
  idOf,
  reply,
  row,
  start,
  text,
  tokens,
  tool,
  user,
} from './records';

const read = (messages, info?) => decode([exported('a', messages, info)]);
const typesOf = (events) => events.map((event) => event.type);

describe('reasoning tokens', () => {
  test.each([
    ['a total that adds them', '1.1.53', 'openai', { output: 31, total: 151 }, 51],
    ['a total that does not', '1.19.5', 'openai', { output: 51, total: 151 }, 51],
    ['more reasoning than output', '1.1.53', 'openai', { output: 5 }, 25],
    ['no total in an early release', '1.1.53', 'openai', { output: 51 }, 51],
    ['no total in a 0.x release', '0.15.8', 'openai', { output: 51 }, 51],
    ['no total from Google', '1.1.53', 'google', { output: 31 }, 51],
    ['no total in a late release', '1.17.11', 'openai', { output: 31 }, 51],
    ['a total that fits neither way', '1.17.11', 'openai', { output: 31, total: 9 }, 51],
  ])('count once with %s', async (_, version, providerID, counts, output_tokens) => {
    const usage = tokens(40, 0, { reasoning: 20, cache: { read: 50, write: 10 }, ...counts });
    const { events } = await read([answer(1, 'Hi', usage, { providerID })], { version });
    expect(events).toMatchObject([
      { input_tokens: 40, cache_read_tokens: 50, cache_write_tokens: 10, output_tokens, reasoning_tokens: 20 },
    ]);
  });
});

test('each step of a message is a response, and the message adds nothing to them', async () => {
  const parts = [
    start,
    tool('c1', { output: 'x' }),
    finish(tokens(100, 7), 'tool-calls'),
    start,
    text('Done'),
    finish(tokens(200, 9)),
  ];
  const { events } = await read([assistant(1, parts)]);
  expect(ofType(events, 'assistant_message')).toMatchObject([
    { input_tokens: 100, stop_reason: 'tool_use' },
    { input_tokens: 200, stop_reason: 'end', content_text: 'Done' },
  ]);
});

test('a message without steps gives its own usage', async () => {
  const { events } = await read([assistant(1, [text('Hi')], { tokens: tokens(5, 6), cost: 0.5, finish: 'length' })]);
  expect(events).toMatchObject([{ input_tokens: 5, output_tokens: 6, cost: 0.5, stop_reason: 'length' }]);
});

test('a step that starts again was a failed request', async () => {
  const thought = { type: 'reasoning', text: 'Hmm' };
  const { events } = await read([
    assistant(1, [start, thought, start, text('Half'), start, text('Whole'), finish(tokens(9, 9))]),
  ]);
  expect(events).toMatchObject([
    { type: 'api_error' },
    { type: 'assistant_message', thinking: 'Hmm', content_text: 'Half', stop_reason: 'error', usage_is_partial: true },
    { type: 'api_error' },
    { type: 'assistant_message', content_text: 'Whole', output_tokens: 9 },
  ]);
});

test.each([
  ['ok', 0, { output: '', metadata: { exit: 0 } }],
  ['error', 2, { output: 'no', metadata: { exit: 2 } }],
  ['error', null, { output: 'terminated command after exceeding timeout', metadata: { exit: null } }],
  [
    'cancelled',
    null,
    { output: '<shell_metadata>\nUser aborted the command\n</shell_metadata>', metadata: { exit: null } },
  ],
  ['cancelled', null, { status: 'error', error: 'Tool execution aborted', metadata: { interrupted: true } }],
  ['declined', null, { status: 'error', error: 'The user rejected permission to use this specific tool call.' }],
  ['declined', null, { status: 'error', error: 'Error: The user has specified a rule which prevents you' }],
  ['error', null, { status: 'error', error: 'File not found' }],
])('a tool ends as %s with exit code %s', async (outcome, exit_code, state) => {
  const { events } = await read([assistant(1, [start, tool('c1', { ...state, time: { start: at(1), end: at(3) } })])]);
  const content_text = state.error ?? state.output;
  expect(events[2]).toMatchObject({ outcome, exit_code, content_text, duration_ms: 2000, cause_seq: 1 });
});

test('an unknown tool is an error, and an unfinished one has no result', async () => {
  const parts = [start, tool('c1', { output: 'No such tool' }, 'invalid'), tool('c2', { status: 'running' })];
  const { events, sessions } = await read([assistant(1, parts, { time: { created: at(1) } })]);
  expect(typesOf(events)).toEqual(['assistant_message', 'tool_call', 'tool_call', 'tool_result']);
  expect(events[3]).toMatchObject({ outcome: 'error', tool_call_id: 'c1' });
  expect(sessions[0].ending).toBe('open');
});

test('words typed with a refusal are a prompt that the model saw in the result', async () => {
  const error = 'The user rejected permission to use this specific tool call with the following feedback: use rg';
  const { events } = await read([assistant(1, [start, tool('c1', { status: 'error', error })])]);
  expect(events.at(-1)).toMatchObject({
    type: 'user_message',
    subtype: 'feedback',
    role: null,
    content_text: 'use rg',
  });
});

test('only typed text is a prompt', async () => {
  const picture = { type: 'file', mime: 'image/png', filename: 'a.png', url: 'data:image/png;base64,AAAA' };
  const { events } = await read([
    user(1, 'Look', text('Called the Read tool', { synthetic: true }), picture, text('note', { ignored: true })),
    user(2, text('Continue', { synthetic: true })),
  ]);
  expect(typesOf(events)).toEqual(['user_message', 'context', 'meta', 'context']);
  expect(events[0]).toMatchObject({ content_text: 'Look', n_images: 1, details: '{"files":["a.png"]}' });
});

test('a PDF is an attachment, and a text file is none, since its text follows', async () => {
  const files = ['application/pdf', 'text/plain', 'application/x-directory'].map((mime) => ({ type: 'file', mime }));
  const { events } = await read([user(1, 'Look', ...files)]);
  expect(events[0]).toMatchObject({ content_text: 'Look', n_images: null, n_attachments: 1 });
});

test("a person's shell line and a sub-task command are not the model's calls", async () => {
  const { events, sessions } = await read([
    user(1, text('The following tool was executed by the user', { synthetic: true })),
    assistant(2, [tool('c1', { output: 'a.js' })]),
    user(3, { type: 'subtask', prompt: 'Review it', agent: 'general' }),
    assistant(4, [tool('c2', { output: 'Fine', metadata: { sessionId: idOf('b') } }, 'task')]),
  ]);
  expect(viewOf(events)).toEqual(['command: ls', 'context: a.js', 'user_message: Review it', 'context: Fine']);
  expect(sessions[0].children).toEqual([{ id: idOf('b'), relation: 'subagent', seq: 3 }]);
});

test('a stopped answer stays in view, and a failed one does not', async () => {
  const error = {
    name: 'APIError',
    data: { message: 'Overloaded', statusCode: 529, responseHeaders: { cookie: 'x' } },
  };
  const { events } = await read([
    user(1, 'One'),
    assistant(2, [start, text('Stopped')], ABORTED),
    user(3, 'Two'),
    assistant(4, [start, text('Failed')], { error }),
    user(5, 'Three'),
    assistant(6, [], ABORTED),
  ]);
  expect(viewOf(events)).toEqual([
    'user_message: One',
    'assistant_message: Stopped',
    'user_message: Two',
    'user_message: Three',
  ]);
  expect(ofType(events, 'interruption')).toMatchObject([{ cause_seq: 1 }, { cause_seq: null }]);
  expect(ofType(events, 'api_error')).toMatchObject([{ content_text: 'Overloaded', details: '{"statusCode":529}' }]);
  expect(events[1]).toMatchObject({ stop_reason: 'aborted', output_tokens: null, usage_is_partial: true });
});

test("a sub-agent's prompt and abort are not a person's", async () => {
  const { events } = await read([user(1, 'Go'), assistant(2, [], ABORTED)], { parentID: idOf('b') });
  expect(events).toMatchObject([{ author: 'agent' }, { type: 'meta', subtype: 'aborted' }]);
});

test('a compaction replaces all before the tail that it keeps, and a failed one nothing', async () => {
  const { events } = await read([
    user(1, 'Old'),
    answer(2, 'Old answer'),
    user(3, 'Kept'),
    user(4, { type: 'compaction', auto: true, tail_start_id: 'msg_3' }),
    answer(5, 'Summary', tokens(500, 50), { summary: true }),
    user(6, { type: 'compaction' }),
    assistant(7, [start, text('Summ')], { summary: true, ...ABORTED }),
  ]);
  expect(viewOf(events)).toEqual(['compaction: Summary', 'user_message: Kept']);
  expect(ofType(events, 'usage')).toMatchObject([{ subtype: 'compaction', input_tokens: 500, model: 'gpt-5' }]);
  expect(ofType(events, 'assistant_message')).toHaveLength(1);
});

test('a pruned result is whole in the tables, and replaced from the time when it was pruned', async () => {
  const pruned = tool('c1', { output: 'Long', time: { compacted: at(4) } });
  const { events } = await read([assistant(1, [start, pruned]), user(3, 'Before'), user(5, 'After')]);
  expect(events.slice(2).map((event) => event.content_text)).toEqual([
    'Long',
    'Before',
    '[Old tool result content cleared]',
    'After',
  ]);
  expect(viewOf(events)[2]).toBe('context: [Old tool result content cleared]');
});

test('undone messages are paid for but not active', async () => {
  const messages = [user(1, 'One'), answer(2, 'A'), user(3, 'Two'), answer(4, 'B')];
  const { events } = await read(messages, { revert: { messageID: 'msg_3' } });
  expect(events.map((event) => event.is_active)).toEqual([true, true, false, false, true]);
  expect(total(events, 'output_tokens')).toBe(20);
});

test('a negative count does not cost its message, and a new kind of part is kept', async () => {
  const { events, badLines } = await read([
    answer(1, 'Odd', tokens(-7, 1)),
    null,
    assistant(2, [text('Good'), { type: 'hologram' }]),
  ]);
  expect(events).toMatchObject([
    { content_text: 'Odd', output_tokens: 1, usage_is_partial: true },
    { content_text: 'Good' },
    { type: 'unknown', subtype: 'hologram' },
  ]);
  expect(badLines).toEqual([{ line: 1, problem: 'a message should be an object' }]);
});

test('2.x messages give the same kinds of events', async () => {
  const call = (id, state) => ({ type: 'tool', id, name: 'shell', state: { input: {}, ...state } });
  const { events } = await read([
    row(1, 'user', { text: 'Old' }),
    row(2, 'shell', { command: 'pwd', exit: 0, output: { output: '/work' } }),
    row(3, 'model-switched', { model: { id: 'gpt-5' } }),
    row(4, 'user', { text: 'Kept' }),
    reply(
      5,
      [
        call('c1', { status: 'completed', content: [text('no')], metadata: { exit: 1 } }),
        call('c2', { status: 'completed', content: [text('slow')], metadata: { timeout: true } }),
        call('c3', { status: 'error', error: { type: 'aborted', message: 'Stopped' } }),
      ],
      {
        finish: 'error',
        error: { type: 'aborted', message: 'Step interrupted' },
        tokens: tokens(9, 30, { reasoning: 20 }),
      },
    ),
    row(6, 'idle', { outcome: 'interrupted' }),
    row(7, 'compaction', {
      status: 'completed',
      summary: 'Summary',
      metadata: { keepID: 'msg_4' },
      tokens: tokens(5, 5),
    }),
    row(8, 'compaction', { status: 'failed', error: { type: 'provider', message: 'Too long' } }),
  ]);
  expect(ofType(events, 'tool_result').map((event) => event.outcome)).toEqual(['error', 'error', 'cancelled']);
  expect(ofType(events, 'command')).toMatchObject([{ content_text: 'pwd', exit_code: 0 }]);
  expect(ofType(events, 'interruption')).toHaveLength(1);
  expect(ofType(events, 'api_error')).toMatchObject([{ content_text: 'Too long' }]);
  expect(viewOf(events).slice(0, 4)).toEqual([
    'compaction: Summary',
    'user_message: Kept',
    'assistant_message: ',
    'tool_call: c1',
  ]);
  expect(total(events, 'output_tokens')).toBe(55);
});
