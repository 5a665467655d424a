import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { useSamples } from '../../support/datasets';
import { decode, ofType, total } from '../../support/decode';
import { SAMPLES } from '../../support/files';
import { labelsSeen } from '../../support/model-view';

const TIME = 1_790_000_000_000;
const header = (fields = {}) => ({ type: 'session', version: 4, id: 's', createdAt: TIME, ...fields });
const event = (type, data = {}, surfaceOp?) => ({ type, data, surfaceOp });
const blocks = (text) => [{ type: 'text', text }];
const user = (text, source = { kind: 'user' }, op = 'append') =>
  event('user/message', { content: blocks(text), source }, op);
const reply = (content, fields = {}) => event('assistant/message', { message: { content }, ...fields }, 'append');
const calling = (name) => [
  reply([{ type: 'tool-call', id: 'c', name, arguments: '{}' }]),
  event('tool/call', { callId: 'c', name, arguments: '{}' }),
];
const result = (text, isError = false, fields = {}, op = 'append') =>
  event(
    'tool/result',
    { message: { source: { kind: 'tool', callId: 'c' }, content: blocks(text), isError }, ...fields },
    op,
  );
const chunk = (value) => event('assistant/chunk', { chunk: value });
const replace = (startSeq, endSeq = startSeq) => ({ op: 'replace', startSeq, endSeq });
const read = (records, options?) => decode([header(), ...records], options);

describe('generations', () => {
  const beside = {
    'session.jsonl': [],
    'session.v2.jsonl.zstd': [],
    'session.v10.jsonl': [],
    'session.v11.jsonl.tmp': [],
  };

  test.each(['session.jsonl', 'session.v2.jsonl.zstd'])('%s is skipped for the highest', async (name) => {
    const { report } = await read([user('a')], { name: `x/${name}`, beside });
    expect(report).toMatchObject({ status: 'skipped', reason: expect.stringContaining('session.v10.jsonl beside it') });
  });

  test.each(['session.v10.jsonl', 'session.1.jsonl', 'saved.jsonl'])('%s is read', async (name) => {
    expect((await read([user('a')], { name: `x/${name}`, beside })).sessions).toHaveLength(1);
  });
});

describe('a log of several zstd frames', () => {
  const folder = join(SAMPLES, 'deepseek-harness/upgraded');
  const bytes = readFileSync(
    join(
      folder,
      readdirSync(folder, { recursive: true }).find((path) => path.endsWith('.zstd')),
    ),
  );

  test('is read to its end', async () => {
    expect(total((await decode([bytes])).events, 'output_tokens')).toBe(70);
  });

  test('keeps the whole frames when the last is torn', async () => {
    const { events, report } = await decode([bytes.subarray(0, -40)]);
    expect(total(events, 'output_tokens')).toBe(58);
    expect(report.status).toBe('converted');
  });
});

describe('usage', () => {
  const usage = { inputTokens: 100, outputTokens: 40, cacheReadTokens: 900, reasoningTokens: 30 };
  const streamed = { type: 'usage', usage };
  const failure = { code: 'SERVER', message: 'broken' };
  const failed = { type: 'finish', reason: { kind: 'error', failure } };
  const stream = (...chunks) => chunks.map((each) => ({ type: 'chunk', chunk: each }));

  test.each([
    ['in a chunk and on the message', [chunk(streamed), reply([], { usage })]],
    ['in the stream and on the message', [reply([], { usage, stream: stream(streamed) })]],
    ['only in the stream', [reply([], { stream: stream(streamed) })]],
    ['in the last chunk before a crash', [chunk(streamed)]],
  ])('%s counts once, with reasoning inside the output', async (_, records) => {
    expect((await read(records)).events).toMatchObject([
      { input_tokens: 100, cache_read_tokens: 900, cache_write_tokens: 0, output_tokens: 40, reasoning_tokens: 30 },
    ]);
  });

  test.each([
    ['chunks', [chunk({ type: 'text-delta', text: 'Ha' }), chunk(streamed), chunk(failed)]],
    [
      'an attempt',
      [
        event('assistant/attempt', {
          stream: [{ type: 'text-chunks', texts: ['H', 'a'] }, ...stream(streamed, failed)],
        }),
      ],
    ],
  ])('of a failed request in %s adds to that of its retry', async (_, attempt) => {
    const retry = [event('llm/retry', { failure }), event('llm/retry-started')];
    const { events } = await read([...attempt, ...retry, reply(blocks('Hello'), { usage })]);
    expect(events).toMatchObject([
      { content_text: 'Ha', stop_reason: 'error', role: null, output_tokens: 40 },
      { type: 'api_error', content_text: 'broken' },
      { content_text: 'Hello', stop_reason: 'end', output_tokens: 40 },
    ]);
  });
});

test.each([
  [{ kind: 'plugin', plugin: '@deepseek-ai/dsh-system-prompt' }, 'runtime-context'],
  [{ kind: 'plugin', plugin: 'tools-code-mode' }, 'ptc-mode'],
  [{ kind: 'plugin', plugin: 'time-context' }, 'time-context'],
  [{ kind: 'plugin', plugin: '@acme/memory' }, 'plugin:@acme/memory'],
  [{ kind: 'plugin:@acme/memory' }, 'plugin:@acme/memory'],
])('the source %j is spelled %s, and keeps its turn', async (source, subtype) => {
  const { events } = await read([event('turn/start', { turn: 3 }), user('a'), user('note', source)]);
  expect(events[2]).toMatchObject({ type: 'context', subtype, role: 'user', details: '{"turn":3}' });
});

describe('a replacement', () => {
  const summary = (text, op) => user(text, { kind: 'compact-checkpoint' }, op);

  test('of a result is context, not a second result', async () => {
    const { events } = await read([
      user('a'),
      ...calling('read'),
      result('long'),
      user('b'),
      result('cut', false, {}, replace(3)),
    ]);
    expect(events.at(-1)).toMatchObject({ type: 'context', role: 'tool', tool_call_id: 'c', replaces: [3] });
    expect(labelsSeen(events)).toEqual(['a', 'assistant_message', 'read', 'cut', 'b']);
  });

  test('covers a range by position, calls included', async () => {
    const records = [user('a'), ...calling('read'), result('out'), user('b'), summary('one', replace(0))];
    const { events } = await read([...records, summary('two', replace(5, 3))]);
    expect(labelsSeen(events)).toEqual(['two', 'b']);
    expect(ofType(events, 'compaction')).toHaveLength(2);
  });

  test('in version 0 counts each item of a packed row', async () => {
    const packed = event('text-chunks', { texts: ['H', 'e', 'y'] });
    const { events } = await read([
      packed,
      reply(blocks('Hey')),
      user('a'),
      user('b', undefined, { op: 'replace', start: 4, end: 4 }),
    ]);
    expect(labelsSeen(events)).toEqual(['Hey', 'b']);
    expect(ofType(events, 'user_message')).toHaveLength(1);
  });
});

describe('outcomes', () => {
  const spilled = '[exit code: 4]\n\n(Omitted 9 bytes. Full formatted result stored at: /tmp/a.txt. Read it.)';
  const rejected = [
    event('approval/asked', { id: 'q', callId: 'c' }),
    event('approval/decided', { id: 'q', outcome: 'rejected' }),
  ];
  const blocked = event('hook/result', { point: 'PreToolUse', decision: 'block' });
  const wrapped = event('tool/result', {
    message: { content: [{ type: 'tool-result', toolCallId: 'c', content: [], isError: true }] },
  });

  test.each([
    ['a clean exit', 'bash', [result('[exit code: 1]\nwas in the log')], 'ok', 0],
    ['an exit code', 'bash', [result('no\n[exit code: 127]')], 'error', 127],
    ['an exit code in spilled output', 'bash', [result(spilled)], 'error', 4],
    ['a timeout', 'bash', [result('\n[timed out after 5ms]\n[killed by signal: SIGTERM]')], 'error', null],
    ['a background job', 'bash', [result('started background job bash-1')], null, null],
    ['a file that ends like a command', 'read', [result('[exit code: 1]')], 'ok', null],
    ['an abort', 'bash', [result('', true, { error: { code: 'ABORTED' } })], 'cancelled', null],
    ['a crash', 'bash', [result('', true, { error: { code: 'TOOL_OUTCOME_UNKNOWN' } })], null, null],
    ['a refused approval', 'bash', [...rejected, result('', true)], 'declined', null],
    ['a hook that blocks', 'bash', [blocked, result('', true)], 'declined', null],
    ['a failure before version 4', 'read', [wrapped], 'error', null],
  ])('of %s', async (_, tool, records, outcome, exit_code) => {
    const { events } = await read([...calling(tool), ...records]);
    expect(ofType(events, 'tool_result')).toMatchObject([{ cause_seq: 1, outcome, exit_code }]);
  });

  test('of a script follow its nested calls, as does its kind', async () => {
    const nested = {
      rootCallId: 'c',
      subCallId: 'c:1',
      name: 'bash',
      isError: false,
      content: blocks('[exit code: 2]'),
    };
    const { events } = await read([...calling('run_code'), event('tool/ptc-dispatch', nested), result('done')]);
    expect(events.slice(1)).toMatchObject([
      { type: 'tool_call', tool_kind: 'shell' },
      { type: 'nested_call', cause_seq: 1, outcome: 'error', exit_code: 2 },
      { type: 'tool_result', outcome: 'error', exit_code: null },
    ]);
  });
});

test.each([
  [{ kind: 'completed' }, 'completed', 'user_message'],
  [{ kind: 'aborted', reason: { kind: 'user' } }, 'interrupted', 'interruption'],
  [{ kind: 'aborted', reason: { kind: 'parent' } }, 'interrupted', 'meta'],
  [{ kind: 'interrupted' }, 'open', 'meta'],
  [{ kind: 'error', error: { code: 'AUTH' } }, 'error', 'api_error'],
])('a turn that ends with %j', async (reason, ending, lastType) => {
  const { sessions, events } = await read([user('a'), event('turn/end', { reason })]);
  expect([sessions[0].ending, events.at(-1).type]).toEqual([ending, lastType]);
});

describe('inherited history', () => {
  const mark = event('session/end-seed', { inherited: true });
  const at = (time, record) => ({ ...record, time });

  test.each([
    ['seedLength', { seedLength: 2 }, [user('a'), user('b'), user('c')], [true, true, false]],
    [
      'the mark',
      { isSeeded: true },
      [user('a'), event('session/end-seed'), user('b'), mark, user('c')],
      [true, true, false],
    ],
    [
      'the last mark',
      { isSeeded: true },
      [user('a'), mark, at(TIME - 5, user('b')), mark, at(TIME, user('c'))],
      [true, true, false],
    ],
    [
      'the start, in a session that was only resumed',
      {},
      [user('a'), event('session/end-seed'), user('b')],
      [false, false],
    ],
  ])('ends at %s', async (_, fields, records, flags) => {
    const { events } = await decode([header({ parentSession: 'p', ...fields }), ...records]);
    expect(events.map((each) => each.is_inherited)).toEqual(flags);
  });

  const samples = useSamples();

  test("keeps its author in a sub-agent, which begins at its parent's call", async () => {
    const rows = await samples.rows(`
      SELECT e.author, e.is_replay, s.title, p.tool_name
      FROM sessions s JOIN events e USING (session_id)
      JOIN events p ON p.session_id = s.parent_session_id AND p.seq = s.parent_seq
      WHERE source_file LIKE '%deepseek-harness/export/%' AND e.type = 'user_message' ORDER BY e.seq`);
    expect(rows).toMatchObject([
      { author: 'human', is_replay: true, title: 'Repeat the datum', tool_name: 'subagent_fork' },
      { author: 'agent', is_replay: false },
    ]);
  });
});

test('an unknown type is kept, and a damaged record costs only itself', async () => {
  const damaged = [event('assistant/message', { message: null })];
  const { events, badLines } = await read([user('a'), event('later/invention'), ...damaged, user('b')]);
  expect(events.map((each) => each.type)).toEqual(['user_message', 'unknown', 'user_message']);
  expect(badLines.map(({ line }) => line)).toEqual([4]);
});
