import { describe, expect, test } from 'vitest';
import { decode, ofType, total } from '../support/decode';
import { jsonl } from '../support/files';

const user = (content, more = {}) => ({ role: 'user', content, ...more });
const assistant = (content, more = {}) => ({ role: 'assistant', content, ...more });
const call = (name, id?) => ({ id, function: { name, arguments: { name } } });
const chat = [user('hi'), assistant('hello')];
const column = (events, name) => events.map((event) => event[name]);
const pairs = (events) => ofType(events, 'tool_result').map((it) => [events[it.cause_seq]?.tool_name, it.content_text]);

const UUID = '0b8f3c1e-52d7-4a69-8e04-c7a1d95f2b30';
const piLog = (header = {}) => [
  { type: 'session', version: 3, id: UUID, timestamp: '2026-01-01T00:00:00Z', ...header },
  { type: 'message', id: 'a', parentId: null, timestamp: '2026-01-01T00:00:01Z', message: user('hi') },
  {
    type: 'message',
    id: 'b',
    parentId: 'a',
    message: assistant([{ type: 'text', text: 'yo' }], { usage: { output: 7 } }),
  },
];
const stsLog = (header = {}) => [
  { type: 'session', harness: 'tiny', id: 's1', ...header },
  ...chat.map((message) => ({ type: 'message', message })),
];

describe('plain messages', () => {
  test('pairs results that have no id by name, then by position', async () => {
    const results = [{ name: 'b', content: '2' }, { content: '1' }, { content: '3' }].map((it) => ({
      role: 'tool',
      ...it,
    }));
    const messages = [user('go'), assistant(null, { tool_calls: [call('a'), call('b'), call('c')] }), ...results];
    const { events } = await decode([{ messages }]);
    expect(pairs(events)).toEqual([
      ['b', '2'],
      ['a', '1'],
      ['c', '3'],
    ]);
    expect(new Set(column(events, 'tool_call_id'))).toEqual(new Set([null]));
    expect(column(ofType(events, 'tool_result'), 'outcome')).toEqual([null, null, null]);
  });

  test('reads the old function_call form, and keeps a structured result as JSON', async () => {
    const messages = [
      user('go'),
      assistant(null, { function_call: call('f').function }),
      { role: 'function', content: [{ a: 1 }] },
    ];
    expect(pairs((await decode([{ messages }])).events)).toEqual([['f', '[{"a":1}]']]);
  });

  test('reads typed values, and words that come with a result are a prompt', async () => {
    const blocks = [
      { type: 'reasoning', value: 'hm' },
      { type: 'tool_call', value: '{"name":"f","arguments":{"x":1}}' },
    ];
    const reply = [{ type: 'tool_result', content: 'done' }, { type: 'text', text: 'now stop' }, { type: 'image' }];
    const { events } = await decode([
      { messages: [user([{ type: 'text', value: 'go' }]), assistant(blocks), user(reply)] },
    ]);
    expect(events).toMatchObject([
      { type: 'user_message', content_text: 'go' },
      { thinking: 'hm', content_text: null, stop_reason: 'tool_use' },
      { tool_input: '{"x":1}' },
      { cause_seq: 2, outcome: 'ok' },
      { type: 'user_message', content_text: 'now stop', n_images: 1 },
    ]);
  });

  test.each([
    [{ type: 'file', file: { file_id: 'file-1' } }, 'go', 1],
    [{ type: 'video_url', video_url: { url: 'a.mp4' } }, 'go', 1],
    [{ type: 'audio', value: 'a.wav' }, 'go\na.wav', 1],
    [{ type: 'document', text: 'All of it.' }, 'go\nAll of it.', null],
  ])('counts an attachment unless it has its text: %j', async (block, content_text, n_attachments) => {
    const { events } = await decode([{ messages: [user([{ type: 'text', text: 'go' }, block]), assistant('ok')] }]);
    expect(events[0]).toMatchObject({ content_text, n_images: null, n_attachments });
  });

  test.each([
    ['JSON text', JSON.stringify(chat)],
    ['a list of JSON texts', chat.map((message) => JSON.stringify(message))],
  ])('takes messages saved as %s', async (_, messages) => {
    expect((await decode([{ messages }])).events).toEqual((await decode([{ messages: chat }])).events);
  });

  test('a damaged message costs only itself, and a damaged row only that row', async () => {
    const { sessions, badLines } = await decode([
      { messages: [user('hi'), null, user(5), assistant('ok')] },
      { messages: 3 },
      { messages: chat },
    ]);
    expect(sessions.map(({ events }) => events.length)).toEqual([2, 2]);
    expect(column(badLines, 'line')).toEqual([1, 2]);
  });

  test('brings both spellings of usage to one meaning', async () => {
    const openai = { prompt_tokens: 100, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 60 } };
    const anthropic = { input_tokens: 40, output_tokens: 5, cache_read_input_tokens: 60 };
    const { events } = await decode([
      { messages: [assistant('a', { usage: openai }), assistant('b', { usage: anthropic })] },
    ]);
    expect(events).toMatchObject(Array(2).fill({ input_tokens: 40, cache_read_tokens: 60, output_tokens: 5 }));
  });

  test('a fenced command is a call only once it has been run', async () => {
    const fenced = assistant('Try:\n```bash\nls\n```');
    expect(ofType((await decode([user('how?'), fenced, user('thanks')])).events, 'tool_call')).toEqual([]);
    const { events } = await decode(JSON.stringify([user('go'), fenced, user('<returncode>2</returncode>'), fenced]));
    expect(column(ofType(events, 'tool_call'), 'tool_input')).toEqual(Array(2).fill('{"command":"ls"}'));
    expect(ofType(events, 'tool_result')).toMatchObject([{ outcome: 'error', exit_code: 2, cause_seq: 2 }]);
    expect(ofType(events, 'user_message')).toHaveLength(1);
  });

  test('a tag that holds no call stays text', async () => {
    const value = 'Write <tool_call>like this</tool_call>.';
    expect((await decode([{ conversations: [{ from: 'gpt', value }] }])).events).toMatchObject([
      { content_text: value },
    ]);
  });

  test('rows of one trial that do not extend each other are both kept', async () => {
    const row = (...conversations) => ({ trial_name: 't', conversations });
    const { sessions } = await decode([row(...chat), row(user('hi')), row(user('summary'), assistant('on'))]);
    expect(sessions.map(({ events }) => column(events, 'source_line'))).toEqual([
      [1, 1],
      [3, 3],
    ]);
  });

  test("leaves another agent's message-like records to that agent", async () => {
    const { sessions } = await decode([...piLog(), { type: 'agent_end', messages: chat }, user('hi')]);
    expect(column(sessions, 'format')).toEqual(['pi-session']);
  });

  test('a table with one turn of many conversations on each row is not taken for one session', async () => {
    expect((await decode([user('a', { session_id: '1' }), user('b', { session_id: '2' })])).report.status).toBe(
      'skipped',
    );
  });
});

describe('STS and Pi', () => {
  test.each([
    ['sts', stsLog()],
    ['sts', stsLog({ timestamp: '2026-01-01T00:00:00Z', version: 3, cwd: '/w' })],
    ['sts', stsLog().map((line) => ({ ...line, timestamp: '2026-01-01T00:00:00Z' }))],
    ['sts', stsLog().slice(1)],
    ['sts', [{ harness: 'tiny', id: 's1', messages: chat }]],
    ['pi-session', piLog()],
    ['pi-session', piLog({ harness: 'mine' })],
    ['pi-session', piLog({ harness: 'mine', timestamp: undefined })],
  ])('%#: a %s log', async (format, records) => {
    const { sessions } = await decode(records);
    expect(sessions).toMatchObject([{ format, events: [{ type: 'user_message' }, { type: 'assistant_message' }] }]);
    if (records[0].id) expect(sessions[0].log_id).toBe(records[0].id);
  });

  test('logs of every shape come apart after being joined', async () => {
    const logs = [
      ['sts', stsLog()],
      ['pi-session', piLog({ harness: 'mine' })],
      ['sts', stsLog()],
      ['pi-session', piLog()],
      ['messages', [{ messages: chat }]],
      ['hermes-export', [{ id: 'h', source: 'cli', started_at: 1e9, messages: chat }]],
      ['messages', [{ messages: chat }]],
      ['dataclaw', [{ session_id: 'd', messages: chat, stats: { user_messages: 1 } }]],
      [
        'sharegpt',
        [
          {
            conversations: [
              { from: 'human', value: 'hi' },
              { from: 'gpt', value: 'yo' },
            ],
          },
        ],
      ],
      ['pi-session', [{ harness: 'pi', messages: chat, trace: piLog() }]],
      [
        'goose-export',
        [{ working_dir: '/w', conversation: chat.map(({ role }) => ({ role, content: [{ text: 'x' }] })) }],
      ],
      ['cursor-transcript', chat.map(({ role, content }) => ({ role, message: { content } }))],
    ];
    const { sessions, badLines } = await decode(logs.flatMap(([, records]) => records));
    expect(sessions.map(({ format, events }) => [format, events.length])).toEqual(logs.map(([format]) => [format, 2]));
    expect(new Set(column(sessions, 'session_id')).size).toBe(logs.length - 2);
    expect(badLines).toEqual([]);
  });

  test.each([
    { nodes: [{ id: 'n', ir: { kind: 'GoalSpec' } }], edges: [] },
    { averageNodeReliability: 0.5 },
    { rows: [{ validatedSuccessEstimate: 1 }] },
  ])('graph IR %# is skipped with the reason', async (record) => {
    const { report } = await decode(JSON.stringify([{ session_id: 's', ...record }]));
    expect(report).toMatchObject({ status: 'skipped', reason: expect.stringContaining('no tool calls') });
  });
});

describe('trace rows', () => {
  test.each([
    ['objects', piLog()],
    ['JSON strings', piLog().map((record) => JSON.stringify(record))],
    ['a list of JSON strings as text', JSON.stringify(piLog().map((record) => JSON.stringify(record)))],
    ['text', jsonl(piLog())],
    ['text in a JSON string', JSON.stringify(jsonl(piLog()))],
  ])('reads a trace of %s, and not the lossy messages', async (_, trace) => {
    const { sessions, events } = await decode(['', { harness: 'pi', messages: [user('lossy')], trace }]);
    expect(sessions).toMatchObject([{ session_id: UUID, format: 'pi-session' }]);
    expect(total(events, 'output_tokens')).toBe(7);
    expect(column(events, 'source_line')).toEqual([2, 2]);
  });

  test("gives a decoder the log's own file name", async () => {
    const trace = [{ role: 'user', message: { content: 'hi' } }];
    expect((await decode([{ harness: 'cursor', file_path: `a/${UUID}.jsonl`, trace }])).sessions[0].session_id).toBe(
      UUID,
    );
  });

  test('reports a damaged trace, and falls back on messages for an unknown harness', async () => {
    const unknown = { harness: 'other', trace: [{ what: 1 }] };
    const { sessions, badLines } = await decode([
      { harness: 'pi', trace: `${jsonl(piLog())}{"cut` },
      { ...unknown, messages: chat },
      unknown,
    ]);
    expect(sessions).toMatchObject([{ format: 'pi-session' }, { format: 'messages', agent_name: 'other' }]);
    expect(badLines).toEqual([
      { line: 1, problem: 'line 4 of its trace: the file ends in the middle of a record' },
      { line: 3, problem: 'the trace is in no known log format (harness: other)' },
    ]);
  });
});

test('dataclaw: a result goes with the call that holds it, and Codex proves no success', async () => {
  const tool_uses = [
    { tool: 'a', input: 'x.py' },
    { tool: 'b', input: {}, output: { text: 'out' }, status: 'success' },
  ];
  const row = (source) => ({
    session_id: 'd',
    source,
    stats: { user_messages: 0 },
    messages: [assistant('', { tool_uses })],
  });
  const [claude, codex] = (await decode([row('claude'), row('codex')])).sessions;
  expect(claude.events.slice(1)).toMatchObject([
    { tool_input: '{"input":"x.py"}' },
    {},
    { cause_seq: 2, outcome: 'ok', details: null },
  ]);
  expect(codex.events[3]).toMatchObject({ content_text: 'out', outcome: null });
});
