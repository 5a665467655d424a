import { describe, expect, test } from 'vitest';
import { decode, ofType } from '../../support/decode';
import { labelsSeen } from '../../support/model-view';

const ID = '0c6e7a52-91b4-4d3f-8a27-5f0d3c9be412';
const name = `sessions/${ID}/wire.jsonl`;
const wire = (type, payload = {}) => ({ timestamp: 1_790_000_000.25, message: { type, payload } });
const say = (text) => wire('ContentPart', { type: 'text', text });
const status = (output) => wire('StatusUpdate', { token_usage: { input_other: 10, input_cache_read: 5, output } });
const call = (id, input) => wire('ToolCall', { id, function: { name: 'Shell', arguments: input } });
const result = (tool_call_id, return_value) => wire('ToolResult', { tool_call_id, return_value });
const ask = (user_input) => wire('TurnBegin', { user_input });
const step = wire('StepBegin');
const turn = (asked, answer) => [ask(asked), step, say(answer), status(2), wire('TurnEnd')];
const wrap = ({ message }, ids = { parent_tool_call_id: 'a', agent_id: 'helper' }) =>
  wire('SubagentEvent', { ...ids, event: message });

describe('a wire file', () => {
  test("joins a call's arguments across results and a sub-agent's calls", async () => {
    const { sessions } = await decode(
      [
        ...[ask('go'), step, call('a', '{}'), call('b', '{"command": "l')],
        ...[call('x', null), wire('ToolCallPart', { arguments_part: '{"n": 1}' })].map((record) => wrap(record)),
        result('a', { is_error: false, output: 'done' }),
        ...[wire('ToolCallPart', { arguments_part: 's"}' }), status(9)],
      ],
      { name },
    );
    const [child, parent] = sessions;
    expect(ofType(parent.events, 'tool_call').map((event) => event.tool_input)).toEqual(['{}', '{"command": "ls"}']);
    expect(parent.events[1]).toMatchObject({ output_tokens: 9, stop_reason: 'tool_use', timestamp: 1_790_000_000_250 });
    expect(child).toMatchObject({
      session_id: `${ID}/helper`,
      parent_seq: 2,
      events: [{}, { tool_input: '{"n": 1}' }],
    });
  });

  test('leaves a sub-agent to its own file, which gives the same id', async () => {
    const own = turn('look', 'found');
    const beside = { 'subagents/helper/wire.jsonl': own };
    const parent = await decode([ask('go'), step, call('a', '{}'), ...own.map((record) => wrap(record))], {
      name,
      beside,
    });
    const file = `sessions/${ID}/subagents/helper/wire.jsonl`;
    expect(parent.sessions).toMatchObject([{ children: [{ file, seq: 2 }] }]);
    expect((await decode(own, { name: file })).sessions).toMatchObject([
      { session_id: `${ID}/helper`, parent_id: ID, events: [{ author: 'agent' }, {}] },
    ]);
  });

  test('tells older sub-agents apart by their calls', async () => {
    const records = ['a', 'b', 'a'].map((id) => wrap(say(id), { task_tool_call_id: id }));
    const { sessions } = await decode([ask('go'), ...records]);
    expect(sessions.map(({ events }) => labelsSeen(events))).toEqual([['b'], ['aa'], ['go']]);
  });

  test.each([
    [{ is_error: false, output: 'a', message: 'Command executed successfully.' }, 'ok', 0, 'a'],
    [
      { is_error: true, output: '', message: 'Command failed with exit code: 2.' },
      'error',
      2,
      'Command failed with exit code: 2.',
    ],
    [
      { is_error: true, output: '', message: 'The tool call is rejected by the user.' },
      'declined',
      null,
      'The tool call is rejected by the user.',
    ],
  ])('reads the result %j', async (value, outcome, exit_code, content_text) => {
    const { events } = await decode([call('a', '{}'), result('a', value)]);
    expect(events[2]).toMatchObject({ outcome, exit_code, content_text });
  });

  test('keeps a failed attempt out of the conversation', async () => {
    const retry = wire('StepRetry', { error_type: 'APITimeoutError' });
    const { sessions, events } = await decode([
      ask('go'),
      step,
      say('Ha'),
      retry,
      say('Hello'),
      status(2),
      step,
      wire('StepInterrupted'),
    ]);
    expect(labelsSeen(events)).toEqual(['go', 'Hello']);
    expect(ofType(events, 'api_error')).toHaveLength(2);
    expect(sessions[0].ending).toBe('error');
  });

  test('takes a slash command for a prompt only if the model answers it', async () => {
    const clear = [ask('/clear'), say('Cleared.'), wire('TurnEnd')];
    const { events } = await decode([...turn('a', '1'), ...clear, ...turn('/skill:review', '2')]);
    expect(events.slice(2).map((event) => event.type)).toEqual([
      'command',
      'meta',
      'user_message',
      'assistant_message',
    ]);
    expect(labelsSeen(events)).toEqual(['/skill:review', '2']);
  });

  test('keeps the last two messages through a compaction', async () => {
    const compact = [ask('/compact'), wire('CompactionBegin'), wire('CompactionEnd'), wire('TurnEnd')];
    const { events } = await decode([...turn('a', '1'), ...turn('b', '2'), ...compact]);
    expect(labelsSeen(events)).toEqual(['compaction', 'b', '2']);
  });
});

describe('a context file', () => {
  const context = [
    { role: '_checkpoint', id: 0 },
    { role: 'user', content: 'go' },
    { role: 'user', content: '<system-reminder>note</system-reminder>' },
    { role: '_usage', token_count: 900 },
    { role: 'assistant', content: 'done' },
  ];
  const read = (file, beside) => decode(context, { name: `${ID}/${file}`, beside });

  test('is read when the wire file is empty', async () => {
    const { sessions, events } = await read('context.jsonl', { 'wire.jsonl': [{ type: 'metadata' }] });
    expect(sessions).toMatchObject([{ session_id: ID, format: 'kimi-cli-context' }]);
    expect(events).toMatchObject([{ type: 'user_message' }, { type: 'context' }, { input_tokens: null }]);
  });

  test.each([
    ['context.jsonl', 'wire.jsonl'],
    ['context_1.jsonl', 'wire.jsonl'],
    ['context_1.jsonl', 'context.jsonl'],
  ])('named %s is skipped beside %s', async (file, other) => {
    const { report } = await read(file, { [other]: turn('a', '1') });
    expect(report).toMatchObject({ status: 'skipped', reason: expect.stringContaining(`read from ${other}`) });
  });
});

describe('a stream', () => {
  const calling = { role: 'assistant', tool_calls: [{ id: 'a', function: { name: 'Bash', arguments: '{}' } }] };
  const answer = (content) => ({ role: 'tool', tool_call_id: 'a', content });

  test('of Kimi Code takes its id from its last line, and knows only failures that the text shows', async () => {
    const { sessions, events } = await decode([
      { role: 'meta', type: 'system.version', version: '2.1.0' },
      { role: 'meta', type: 'turn.step.retrying', error_message: '500' },
      ...[calling, answer('fine'), calling, answer('Command failed with exit code: 3.')],
      { role: 'meta', type: 'session.resume_hint', session_id: `session_${ID}` },
    ]);
    expect(sessions).toMatchObject([{ session_id: `session_${ID}`, agent_name: 'kimi-code', agent_version: '2.1.0' }]);
    expect(ofType(events, 'tool_result').map((event) => event.outcome)).toEqual([null, 'error']);
    expect(ofType(events, 'api_error')).toHaveLength(1);
  });

  test('of Kimi CLI is known by its notes on results', async () => {
    const { sessions, events } = await decode([
      calling,
      answer('<system>ERROR: Command failed with exit code: 1.</system>'),
    ]);
    expect(sessions).toMatchObject([{ format: 'kimi-stream', agent_name: 'kimi-cli' }]);
    expect(events[2]).toMatchObject({ outcome: 'error', exit_code: 1, cause_seq: 1 });
  });

  test("of plain chat messages is not taken for Kimi's", async () => {
    const { sessions } = await decode([{ role: 'user', content: 'hi' }, calling, answer('fine')]);
    expect(sessions.filter(({ format }) => format.startsWith('kimi'))).toEqual([]);
  });
});
