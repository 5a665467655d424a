import { expect, test } from 'vitest';
import { decode, ofType, total } from '../support/decode';

const message = (role, block, metadata = {}, id?) => ({ id, role, created: 1_780_000_000, content: [block], metadata });
const text = (text, more = {}) => ({ type: 'text', text, ...more });
const request = (name, args = {}) => ({
  type: 'toolRequest',
  id: 't',
  toolCall: { status: 'success', value: { name, arguments: args } },
});
const exported = (conversation, more = {}) => decode([{ id: '20260101_1', working_dir: '/w', conversation, ...more }]);
const forOnly = (who) => ({ annotations: { audience: [who] } });

test.each([
  [{ status: 'success', value: [text('a', forOnly('assistant')), text('a', forOnly('user'))] }, 'ok', 'a'],
  [{ status: 'success', value: { content: [text('no')], isError: true } }, 'error', 'no'],
  [{ status: 'error', error: 'no such tool' }, 'error', 'no such tool'],
  [
    { status: 'success', value: [text('The user has declined to run this tool.')] },
    'declined',
    'The user has declined to run this tool.',
  ],
])('result %#', async (toolResult, outcome, content_text) => {
  const { events } = await exported([
    message('assistant', request('shell')),
    message('user', { type: 'toolResponse', id: 't', toolResult }),
  ]);
  expect(events.slice(2)).toMatchObject([{ type: 'tool_result', cause_seq: 1, outcome, content_text }]);
});

test.each([
  ['developer__shell', {}, 'shell'],
  ['developer__text_editor', { command: 'view' }, 'read'],
  ['developer__text_editor', { command: 'write' }, 'edit'],
  ['github__read', {}, 'mcp'],
])('%s %j is of kind %s', async (name, args, kind) => {
  expect((await exported([message('assistant', request(name, args))])).events[1].tool_kind).toBe(kind);
});

test('a summary replaces the messages that were hidden from the model', async () => {
  const hidden = { agentVisible: false };
  const { events } = await exported([
    message('user', text('hi'), hidden),
    message('assistant', text('hello'), hidden),
    message('user', text('/compact'), hidden),
    message('user', text('They greeted.'), { userVisible: false }),
    message('assistant', text('Carry on.'), { userVisible: false }),
  ]);
  expect(events.slice(2)).toMatchObject([
    { type: 'command' },
    { type: 'compaction', replaces: [0, 1] },
    { type: 'context', role: 'assistant' },
  ]);
});

test("messages' usage and cost are not added to the total again", async () => {
  const usage = { inputTokens: 100, outputTokens: 10, cacheReadTokens: 40, cost: 0.25 };
  const { events } = await exported(
    [message('assistant', text('a'), {}, 'm'), message('assistant', text('b'), { usage }, 'm')],
    {
      accumulated_usage: { input_tokens: 300, output_tokens: 25, cache_read_input_tokens: 140 },
      accumulated_cost: 1,
    },
  );
  expect(ofType(events, 'assistant_message')).toMatchObject([{ content_text: 'a\nb' }]);
  expect(['input_tokens', 'cache_read_tokens', 'output_tokens', 'cost'].map((name) => total(events, name))).toEqual([
    160, 140, 25, 1,
  ]);
});

test('an old log is named after its file, and only its accumulated counts are spend', async () => {
  const header = {
    working_dir: '/w',
    description: 'Old',
    input_tokens: 5,
    accumulated_input_tokens: 50,
    accumulated_output_tokens: 4,
  };
  const { sessions } = await decode([header, message('user', text('hi'))], { name: 'sessions/20250101_1.jsonl' });
  expect(sessions).toMatchObject([
    { log_id: '20250101_1', title: 'Old', events: [{}, { input_tokens: 50, output_tokens: 4 }] },
  ]);
});
