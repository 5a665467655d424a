import { expect, test } from 'vitest';
import { decode, ofType } from '../support/decode';

const ID = 'session-w-20260401T100000Z_123456-77';
const started = (thread_id = ID) => ({ type: 'thread.started', thread_id });
const turn = (events, usage = {}) => [{ type: 'turn.started' }, ...events, { type: 'turn.completed', usage }];
const item = (phase, id, type, more) => ({ type: `item.${phase}`, item: { id, type, ...more } });
const answer = (text) => item('completed', 'item_1', 'agent_message', { text });
const wrapped = (events, schema_version = '0.4.0') => events.map((event) => ({ schema_version, event }));
const archive = (messages, metadata = {}) => ({
  metadata: { workspace_label: 'w', model: 'm', ...metadata },
  transcript: [],
  messages,
});
const beside = (...args) => ({ beside: { [`${ID}.json`]: [archive(...args)] } });
const run = (tool_name, output, invocation = {}) => [
  item('started', 'tool_call_0', 'tool_invocation', { tool_name }),
  item('completed', 'tool_call_0', 'tool_invocation', { tool_name, arguments: { action: 'write' }, ...invocation }),
  item('completed', 'tool_call_0:output', 'tool_output', { call_id: 'tool_call_0', ...output }),
];

test('lines, a document and the bare stream give the same events', async () => {
  const events = [
    started(),
    ...turn([...run('unified_exec', { output: 'x', status: 'completed' }), answer('done')], { output_tokens: 4 }),
  ];
  const decoded = await Promise.all(
    [wrapped(events), [{ lines: wrapped(events) }], events].map((records) => decode(records)),
  );
  const [lines, ...others] = decoded.map((it) => it.events.map(({ source_line, ...event }) => event));
  expect(lines).toHaveLength(6);
  expect(others).toEqual([lines, lines]);
  expect(decoded.map(({ sessions }) => sessions.map(({ session_id }) => session_id))).toEqual([[ID], [ID], [ID]]);
});

test("its stream and Codex's come apart after being joined", async () => {
  const codex = [started('5d1a7e30-94cf-4b68-a2e7-6f08c3b9d142'), ...turn([answer('a')])];
  const { sessions } = await decode([...codex, started(), ...turn([answer('b')]), ...codex]);
  expect(sessions.map(({ format }) => format)).toEqual(['codex-exec', 'vtcode-exec', 'codex-exec']);
});

test('calls that share an id keep their own results and outcomes', async () => {
  const calls = [
    ...run('unified_file', { status: 'completed' }),
    ...run('unified_exec', { status: 'failed', exit_code: 2 }),
    ...run('unified_search', { status: 'failed' }, { outcome: 'permission_rejected' }),
  ];
  const { events } = await decode(wrapped([started(), ...turn(calls)]));
  expect(ofType(events, 'tool_result')).toMatchObject([
    { cause_seq: 2, tool_kind: 'edit', outcome: 'ok' },
    { cause_seq: 5, tool_kind: 'shell', outcome: 'error', exit_code: 2 },
    { cause_seq: 8, tool_kind: 'search', outcome: 'declined' },
  ]);
});

test('the last update of an item wins, even if reasoning completes after the answer', async () => {
  const part = (phase, type, text) => item(phase, `r-step-1-${type}`, type, { text });
  const items = [
    part('started', 'reasoning', 'Le'),
    part('updated', 'agent_message', 'Hi'),
    part('completed', 'agent_message', 'Hi there'),
    part('completed', 'reasoning', 'Let me see'),
  ];
  const { events } = await decode(wrapped([started(), ...turn(items)]));
  expect(events.slice(1)).toMatchObject([{ thinking: 'Let me see', content_text: 'Hi there', output_tokens: null }]);
});

test.each([
  ['0.4.0', 'openai', 40],
  ['0.4.0', 'anthropic', 100],
  ['0.7.0', 'anthropic', 100],
  ['0.8.0', 'anthropic', 40],
])('in schema %s, %s leaves %i uncached tokens of 100', async (version, provider, input_tokens) => {
  const events = wrapped([started(), ...turn([answer('a')], { input_tokens: 100, cached_input_tokens: 60 })], version);
  expect(ofType((await decode(events, beside([], { provider }))).events, 'usage')).toMatchObject([
    { input_tokens, cache_read_tokens: 60, model: 'm' },
  ]);
});

test('a prompt goes to the turn that answered it, whatever the archive lost or has besides', async () => {
  const messages = ['earlier', 'second'].flatMap((word) => [
    { role: 'User', content: `${word}?` },
    { role: 'Assistant', content: word },
  ]);
  const { events } = await decode(
    wrapped([started(), ...turn([answer('first')]), ...turn([answer('second')])]),
    beside(messages),
  );
  expect(events).toMatchObject([
    { type: 'meta' },
    {},
    { type: 'user_message', author: 'human', content_text: 'second?' },
    {},
  ]);
});

test('a normal exit is no interruption, and a direct command is no call', async () => {
  const direct = item('completed', 'direct_1', 'tool_invocation', { arguments: { command: 'ls' } });
  const exit = { type: 'thread.completed', subtype: 'cancelled', outcome_code: 'exit', usage: { output_tokens: 9 } };
  const { sessions, events } = await decode(wrapped([started(), ...turn([answer('a')]), direct, exit]));
  expect(events.map(({ type }) => type)).toEqual(['meta', 'assistant_message', 'command']);
  expect(sessions[0].ending).toBe('completed');
});

test('ids and lineage come from names', async () => {
  const child = `${ID}-agent-explorer-20260401T100500Z`;
  const headless = await decode(wrapped([answer('a')]), { name: `harness-${child}-20260401T100501Z.jsonl` });
  expect(headless.sessions).toMatchObject([{ session_id: child, parent_id: ID, relation: 'subagent' }]);
  const renamed = archive([{ role: 'User', content: 'hi' }], { debug_log_path: `/logs/debug-${ID.toLowerCase()}.log` });
  expect((await decode([renamed], { name: 'mine.json' })).sessions).toMatchObject([
    { session_id: ID, format: 'vtcode-archive' },
  ]);
});
