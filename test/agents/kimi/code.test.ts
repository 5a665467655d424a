import { describe, expect, test } from 'vitest';
import { useSamples } from '../../support/datasets';
import { decode, ofType, total } from '../../support/decode';
import { labelsSeen } from '../../support/model-view';

const TIME = 1_790_000_000_000;
const ID = 'session_7d1f0c52-33aa-4b0e-9c41-0a5be2f1c901';
const header = { type: 'metadata', protocol_version: '1.5', created_at: TIME };
const record = (type, fields = {}) => ({ type, time: TIME, ...fields });
const loop = (type, fields = {}) => record('context.append_loop_event', { event: { type, ...fields } });
const parts = (text) => [{ type: 'text', text }];
const user = { kind: 'user' };
const append = (text, origin = user) =>
  record('context.append_message', { message: { role: 'user', content: parts(text), origin } });
const prompt = (text, origin = user) => [record('turn.prompt', { input: parts(text), origin }), append(text, origin)];
const steer = (text) => record('turn.steer', { input: parts(text), origin: user });
const begin = [loop('step.begin'), record('llm.request', { kind: 'loop', model: 'kimi-k2.5', provider: 'kimi' })];
const say = (text) => loop('content.part', { part: { type: 'text', text } });
const counts = (output) => ({ inputOther: 100, inputCacheRead: 50, inputCacheCreation: 0, output });
const usage = (output, usageScope = 'turn') =>
  record('usage.record', { model: 'alias', usage: counts(output), usageScope });
const call = (toolCallId = 'c') => loop('tool.call', { toolCallId, name: 'Bash', args: { command: 'ls' } });
const result = (output, isError?) => loop('tool.result', { toolCallId: 'c', result: { output, isError } });
const end = (finishReason, output?) => loop('step.end', { finishReason, usage: output && counts(output) });
const turn = (asked, answer) => [...prompt(asked), ...begin, say(answer), end('end_turn')];
const read = (records, options?) => decode([header, ...records], options);

describe('usage', () => {
  test.each([
    ['before the content', [usage(7), call(), result('a'), end('tool_use', 7)]],
    ['after the tool results', [call(), result('a'), end('tool_use', 7), usage(7)]],
    ['only on step.end', [call(), result('a'), end('tool_use', 7)]],
    ['only in its record, after a cancel', [usage(7), call(), result('a'), end('interrupted')]],
  ])('of a step with tool calls counts once when written %s', async (_, step) => {
    const { events } = await read([...prompt('go'), ...begin, ...step, ...begin, say('done'), usage(3)]);
    expect(ofType(events, 'assistant_message')).toMatchObject([
      { model: 'kimi-k2.5', input_tokens: 100, cache_read_tokens: 50, output_tokens: 7, stop_reason: 'tool_use' },
      { output_tokens: 3 },
    ]);
    expect(total(events, 'output_tokens')).toBe(10);
  });

  test('outside a turn is one call each time, not a running total', async () => {
    const request = record('llm.request', { kind: 'compaction', model: 'small' });
    const { events } = await read([...turn('a', 'b'), request, usage(5, 'session'), request, usage(6, 'session')]);
    expect(ofType(events, 'usage')).toMatchObject([
      { subtype: 'compaction', model: 'small', output_tokens: 5 },
      { output_tokens: 6 },
    ]);
  });

  test('written as text is read', async () => {
    const { events, badLines } = await read([...turn('a', 'b'), usage('7')]);
    expect(badLines).toEqual([]);
    expect(events.at(-1).output_tokens).toBe(7);
    expect(labelsSeen(events)).toEqual(['a', 'b']);
  });
});

describe('a cancel', () => {
  const cancel = (fields = {}) => record('turn.cancel', { target: 'active', reason: 'user_cancelled', ...fields });
  const cancelled = record('turn.ended', { reason: 'cancelled' });

  test('is one interruption, of the reply that is written after it', async () => {
    const zeros = record('usage.record', { usage: { inputOther: 0, output: 0 } });
    const { sessions, events } = await read([
      ...prompt('go'),
      ...begin,
      cancel(),
      say('Fi'),
      end('interrupted'),
      zeros,
      cancelled,
    ]);
    expect(events.slice(1)).toMatchObject([
      { seq: 1, stop_reason: 'aborted', output_tokens: null, usage_is_partial: true },
      { type: 'interruption', cause_seq: 1 },
    ]);
    expect(sessions[0].ending).toBe('interrupted');
  });

  test.each([
    ['in a log with no turn.ended', [cancel(), cancel(), ...turn('again', 'ok')], 1],
    ['with no turn.cancel', [cancelled], 1],
    ['of a queued prompt', [cancel({ target: 'queued' })], 0],
    ['by the program', [cancel({ reason: 'aborted' }), cancelled], 0],
    ['after the turn', [say('ok'), end('end_turn'), cancel()], 0],
  ])('%s', async (_, records, interruptions) => {
    const { events } = await read([...prompt('go'), ...begin, ...records]);
    expect(ofType(events, 'interruption')).toHaveLength(interruptions);
  });
});

test('each failed request is one error, however the release writes it', async () => {
  const again = record('llm.request', { kind: 'loop', model: 'kimi-k2.5', attempt: '2/10' });
  const failed = record('turn.ended', { reason: 'failed', error: { code: 'provider.api_error', message: '400' } });
  const retrying = record('turn.step.retrying', { errorMessage: '503' });
  const { sessions, events } = await read([...prompt('go'), ...begin, again, retrying, again, end('error'), failed]);
  expect(ofType(events, 'api_error').map((event) => event.content_text)).toEqual([null, '503', '400']);
  expect(ofType(events, 'assistant_message')).toEqual([]);
  expect(sessions[0].ending).toBe('error');
});

test.each([
  ['fine', undefined, 'ok', 0],
  ['log: Command failed with exit code: 9.', undefined, 'ok', 0],
  ['no\nCommand failed with exit code: 3.', true, 'error', 3],
  ['so far\nInterrupted by user', true, 'cancelled', null],
  ['Tool "Bash" was denied by permission policy.', true, 'declined', null],
  ['task_id: bash-1\npid: 7\nstatus: running\n', undefined, null, null],
])('the outcome of %j', async (output, isError, outcome, exit_code) => {
  const { events } = await read([...begin, call(), result(output, isError)]);
  expect(ofType(events, 'tool_result')).toMatchObject([{ outcome, exit_code }]);
});

test('words typed with a refusal are feedback', async () => {
  const refusal = 'Tool "Bash" was not run because the user rejected the approval request. Reason: use git';
  const { events } = await read([...begin, call(), result(refusal, true)]);
  expect(events.slice(2)).toMatchObject([
    { outcome: 'declined' },
    { type: 'user_message', subtype: 'feedback', role: null, content_text: 'use git' },
  ]);
});

describe('what the model saw', () => {
  const injection = { kind: 'injection', variant: 'todo' };

  test('has queued words and injections after the results that they waited for', async () => {
    const step = [
      ...begin,
      say('ok'),
      call(),
      steer('also'),
      append('note', injection),
      result('out'),
      end('tool_use'),
    ];
    const { events } = await read([...prompt('go'), ...step, append('also'), steer('never sent')]);
    expect(labelsSeen(events)).toEqual(['go', 'ok', 'Bash', 'out', 'note', 'also']);
    expect(ofType(events, 'user_message').map((event) => event.content_text)).toEqual(['go', 'also', 'never sent']);
  });

  test.each([
    [{ keptUserMessageCount: 3 }, ['a', 'b', 'c', 'sum']],
    [{ keptUserMessageCount: 2, keptHeadUserMessageCount: 1 }, ['a', 'c', 'sum']],
    [{ compactedCount: 4 }, ['sum', 'c', '3']],
  ])('after a compaction with %j', async (fields, seen) => {
    const compaction = record('context.apply_compaction', { summary: 'sum', ...fields });
    const { events } = await read([...turn('a', '1'), ...turn('b', '2'), ...turn('c', '3'), compaction]);
    expect(labelsSeen(events)).toEqual(seen);
  });

  test('leaves out what was undone or cleared', async () => {
    const undone = [...turn('a', '1'), ...turn('b', '2'), record('context.undo', { count: 1 }), ...turn('c', '3')];
    const { events } = await read(undone);
    expect(labelsSeen(events)).toEqual(['a', '1', 'c', '3']);
    expect(events.filter((event) => !event.is_active).map((event) => event.content_text)).toEqual(['b', '2']);
    expect(labelsSeen((await read([...undone, record('context.clear'), ...turn('d', '4')])).events)).toEqual([
      'd',
      '4',
    ]);
  });
});

test('only a person, a slash command or a parent agent gives a prompt', async () => {
  const { events } = await read([
    ...prompt('/review', { kind: 'skill_activation', trigger: 'user-slash' }),
    ...prompt('due', { kind: 'cron_job' }),
    append('ls', { kind: 'shell_command', phase: 'input' }),
    record('later.invention'),
  ]);
  expect(events.map((event) => event.type)).toEqual(['user_message', 'context', 'command', 'unknown']);
});

test('history imported from Kimi CLI is inherited from that session', async () => {
  const state = { id: ID, custom: { imported_from_kimi_cli: true, kimi_cli_session_id: 'old' } };
  const reply = record('context.append_message', { message: { role: 'assistant', content: parts('1') } });
  const { sessions, events } = await read([append('a'), reply, ...turn('b', '2')], {
    name: 'x/agents/main/wire.jsonl',
    beside: { '../../state.json': [state] },
  });
  expect(sessions).toMatchObject([{ session_id: ID, parent_id: 'old', relation: 'continuation' }]);
  expect(events.map((event) => event.is_inherited)).toEqual([true, true, false, false]);
});

test('logs joined in one file stay apart, even when the first has lost its head', async () => {
  const name = `${ID}/agents/main/wire.jsonl`;
  const { sessions } = await decode([...turn('a', '1').slice(1), header, ...turn('b', '2')], { name });
  expect(sessions.map(({ log_id, events }) => [log_id, labelsSeen(events)])).toEqual([
    [ID, ['a', '1']],
    [null, ['b', '2']],
  ]);
});

describe('the samples', () => {
  const samples = useSamples();

  test('tie a sub-agent to its call and a fork to its origin', async () => {
    const rows = await samples.rows(`
      SELECT s.relation, s.output_tokens, e.tool_name, s.root_session_id = p.root_session_id AS shares_root
      FROM sessions s JOIN sessions p ON p.session_id = s.parent_session_id
      LEFT JOIN events e ON e.session_id = p.session_id AND e.seq = s.parent_seq
      WHERE s.source_file LIKE '%kimi/code-family/%' AND s.n_responses > 0 ORDER BY 1`);
    expect(rows).toMatchObject([
      { relation: 'fork', output_tokens: 12, shares_root: true },
      { relation: 'subagent', output_tokens: 35, tool_name: 'Agent', shares_root: true },
    ]);
  });

  test('count a stream once, and read state.json as a sidecar', async () => {
    const files = await samples.column(`
      SELECT DISTINCT parse_filename(source_file) || ' ' || status FROM files
      WHERE source_file LIKE '%kimi/code-family/%' AND source_file NOT LIKE '%expected.json' ORDER BY 1`);
    expect(files).toEqual(['state.json sidecar', 'stdout.jsonl duplicate', 'wire.jsonl converted']);
  });
});

test.each([
  [{ kind: 'skill_activation', skillName: 'tidy', skillArgs: 'the shed' }, '/skill:tidy the shed'],
  [{ kind: 'plugin_command', pluginId: 'ops', commandName: 'deploy' }, '/ops:deploy'],
])('the prompt of %j is what was typed, not its expansion', async (origin, typed) => {
  const { events } = await read(prompt('Long instructions', { ...origin, trigger: 'user-slash' }));
  expect(events).toMatchObject([
    { type: 'user_message', content_text: typed },
    { type: 'context', subtype: 'expansion', content_text: 'Long instructions', replaces: [0] },
  ]);
});
