import { describe, expect, test } from 'vitest';
import { decode, ofType, total } from '../support/decode';

const column = (events, type, name) => ofType(events, type).map((event) => event[name]);

describe('0.x', () => {
  const action = (id, action, args, more = {}) => ({ id, source: 'agent', action, args, ...more });
  const seen = (id, observation, cause, extras = {}) => ({
    id,
    source: 'agent',
    observation,
    cause,
    content: 'out',
    extras,
  });
  const prompt = action(0, 'message', { content: 'Fix it' }, { source: 'user' });
  const ran = [prompt, action(1, 'run', { command: 'ls', thought: 'Look.' }), seen(2, 'run', 1, { exit_code: 1 })];

  test('before function calling, an action is a response and its call, and the history has pairs', async () => {
    const history = [
      [prompt, seen(undefined, 'null')],
      [ran[1], { ...ran[2], cause: undefined }],
    ];
    const { events } = await decode([{ instance_id: 'a', test_result: {}, history }]);
    expect(events).toMatchObject([
      { type: 'user_message' },
      { type: 'assistant_message', content_text: 'Look.' },
      { type: 'tool_call', tool_kind: 'shell', tool_input: '{"command":"ls"}' },
      { type: 'tool_result', cause_seq: 2, outcome: 'error' },
    ]);
  });

  test('a run that failed to start is a session', async () => {
    const { sessions } = await decode([
      { instance_id: 'a', instruction: 'Fix it', test_result: {}, history: null, error: 'No image' },
    ]);
    expect(sessions).toMatchObject([{ task: 'a', ending: 'error', events: [{ content_text: 'Fix it' }] }]);
  });

  test('a command that is still running has no outcome, and one that a person typed is no call', async () => {
    const typed = action(3, 'run', { command: 'pwd' }, { source: 'user' });
    const { events } = await decode([
      prompt,
      ran[1],
      seen(2, 'run', 1, { metadata: { exit_code: -1 } }),
      typed,
      seen(4, 'run', 3),
    ]);
    expect(ofType(events, 'tool_result')).toMatchObject([{ outcome: null, exit_code: null }]);
    expect(column(events, 'command', 'content_text')).toEqual(['pwd']);
  });

  test('running sums give each response its cost, and the tokens that no response has', async () => {
    const sums = (accumulated_cost, completion_tokens) => ({
      llm_metrics: { accumulated_cost, accumulated_token_usage: { completion_tokens } },
    });
    const { events } = await decode([
      prompt,
      { ...ran[1], ...sums(0.5, 10) },
      ran[2],
      action(3, 'message', { content: 'Done' }, sums(0.75, 25)),
    ]);
    expect(column(events, 'assistant_message', 'cost')).toEqual([0.5, 0.25]);
    expect([total(events, 'output_tokens'), total(events, 'cost')]).toEqual([25, 0.75]);
  });

  test('a condensation replaces what it forgets, and the summary before it', async () => {
    const forget = (id, args) => action(id, 'condensation', { summary: 'So far', ...args });
    const range = { forgotten_events_start_id: 1, forgotten_events_end_id: 2 };
    const { events } = await decode([
      ...ran,
      forget(3, range),
      action(4, 'message', { content: 'Hm' }),
      forget(5, { forgotten_event_ids: [4] }),
    ]);
    expect(column(events, 'compaction', 'replaces')).toEqual([
      [1, 2, 3],
      [4, 5],
    ]);
  });

  test('lists that were joined are two sessions', async () => {
    expect((await decode([...ran, ...ran])).sessions).toHaveLength(2);
  });

  test('a folder is read once, in the order of its numbers', async () => {
    const all = [prompt, ...[2, 10].map((id) => action(id, 'message', { content: `at ${id}` }))];
    const beside = Object.fromEntries(all.map((event) => [`${event.id}.json`, [event]]));
    const files = await Promise.all(
      all.map((event) => decode([event], { name: `s1/events/${event.id}.json`, beside })),
    );
    expect(files.map(({ report }) => report.status)).toEqual(['converted', 'skipped', 'skipped']);
    expect(files[0].events.map((event) => event.content_text)).toEqual(['Fix it', 'at 2', 'at 10']);
    const page = await decode(all, { name: 's1/event_cache/0-25.json', beside: { '../events/0.json': [prompt] } });
    expect(page.sessions).toEqual([]);
  });

  test('whole runs in numbered files are no folder', async () => {
    const { events } = await decode(ran, { name: 'runs/0.json', beside: { '0.json': ran, '1.json': ran } });
    expect(events).toHaveLength(4);
  });
});

describe('the SDK', () => {
  const event = (id, kind, fields = {}, source = 'agent') => ({ id, kind, source, ...fields });
  const said = (id, text) =>
    event(id, 'MessageEvent', { llm_message: { role: 'user', content: [{ type: 'text', text }] } }, 'user');
  const act = (id) =>
    event(id, 'ActionEvent', {
      tool_name: 'terminal',
      tool_call_id: `c${id}`,
      action: { command: id },
      llm_response_id: 'r1',
    });
  const seen = (id, observation) =>
    event(`o${id}`, 'ObservationEvent', { action_id: id, tool_call_id: `c${id}`, observation }, 'environment');
  const history = [
    said('u', 'Fix it'),
    act('a'),
    act('b'),
    seen('b', { exit_code: 3, is_error: false }),
    seen('a', { exit_code: 0 }),
  ];

  test('in output.jsonl, parallel calls are one response and follow-ups are no prompts', async () => {
    const token_usages = ['r1', 'r2'].map((response_id) => ({ response_id, prompt_tokens: 50, completion_tokens: 5 }));
    const row = {
      instance_id: 'a',
      test_result: {},
      history: [...history, said('v', 'Go on')],
      metrics: { token_usages },
    };
    const { events } = await decode([row]);
    expect(column(events, 'assistant_message', 'output_tokens')).toEqual([5]);
    expect(ofType(events, 'usage')).toMatchObject([{ subtype: 'remainder', response_id: 'r2', output_tokens: 5 }]);
    expect(ofType(events, 'user_message')).toHaveLength(1);
    expect(ofType(events, 'tool_result')).toMatchObject([
      { cause_seq: 3, outcome: 'error' },
      { cause_seq: 2, outcome: 'ok' },
    ]);
    const asText = await decode([
      { ...row, history: JSON.stringify(row.history), metrics: JSON.stringify(row.metrics) },
    ]);
    expect(asText.events).toEqual(events);
  });

  test('a pause, a failed request, the sums in a state update, and a kind that is new', async () => {
    const stats = (completion_tokens) => ({
      key: 'stats',
      value: { usage_to_metrics: { agent: { accumulated_token_usage: { completion_tokens } } } },
    });
    const { events } = await decode([
      ...history,
      ...[7, 12].map((n) => event(`s${n}`, 'ConversationStateUpdateEvent', stats(n))),
      event('p', 'PauseEvent', {}, 'user'),
      event('e', 'ConversationErrorEvent', { code: 'LLMRateLimitError', detail: 'Slow down' }),
      event('n', 'NovelEvent'),
    ]);
    expect(events.slice(6).map(({ type }) => type)).toEqual(['interruption', 'api_error', 'unknown', 'usage']);
    expect(total(events, 'output_tokens')).toBe(12);
  });
});
