import { describe, expect, test } from 'vitest';
import { decode, ofType, total } from '../../support/decode';
import { viewOf } from '../../support/model-view';
import { call, functionCall, gemini, header, ID, madeUp, notice, response, scheduled, tokens, user } from './records';

const read = (...records) => decode([header(), ...records]);
const ACK = 'Got it. Thanks for the additional context!';
const CONTEXT = user('ctx', '<session_context>\n- **Workspace Directories:**\n  - /work/app\n</session_context>');
const turn = (n, prompt = `Prompt ${n}`) => [
  user(`u${n}`, prompt),
  gemini(`g${n}`, ''),
  gemini(`g${n}`, '', { toolCalls: [scheduled(`c${n}`)] }),
  gemini(`g${n}`, '', { toolCalls: [call(`c${n}`, `Out ${n}`)] }),
  user(`r${n}`, response(`c${n}`, `Out ${n}`)),
  gemini(`a${n}`, `Answer ${n}`),
];
const seen = (n, prompt = `Prompt ${n}`) => [
  `user_message: ${prompt}`,
  'assistant_message: ',
  `tool_call: c${n}`,
  `tool_result: Out ${n}`,
  `assistant_message: Answer ${n}`,
];
const idsOf = (...turns) => turns.flatMap((n) => [`u${n}`, `g${n}`, `r${n}`, `a${n}`]);
/** A turn as the CLI restates it from the model's history. */
const restated = (n, suffix, { prompt = `Prompt ${n}`, output = `Out ${n}` } = {}) => [
  user(`u${n}${suffix}`, prompt),
  madeUp(`g${n}${suffix}`, functionCall(`c${n}`)),
  user(`r${n}${suffix}`, response(`c${n}`, output)),
  madeUp(`a${n}${suffix}`, `Answer ${n}`),
];

test.each([
  ['inside the input', tokens, 400],
  ['inside the input, with tool tokens', { ...tokens, tool: 7, total: 1057 }, 407],
  ['inside the input when there is no total', { ...tokens, total: undefined }, 400],
  ['beside the input if the total says so', { ...tokens, total: 1650 }, 1000],
])('cached tokens count once: %s', async (_, tokens, input_tokens) => {
  const { events } = await read(gemini('g', 'Hi', { tokens }));
  expect(events).toMatchObject([{ input_tokens, cache_read_tokens: 600, output_tokens: 50, reasoning_tokens: 20 }]);
});

test('a message counts once however often it is written, in either form of log', async () => {
  const lines = await read(CONTEXT, ...turn(1));
  const document = await decode([header({ messages: [CONTEXT, ...turn(1).filter((_, n) => n !== 1 && n !== 2)] })]);
  for (const { events, sessions } of [lines, document]) {
    expect(viewOf(events).slice(1)).toEqual(seen(1));
    expect(total(events, 'output_tokens')).toBe(100);
    expect(sessions).toMatchObject([{ session_id: ID, cwd: '/work/app' }]);
  }
  expect(lines.events.map((event) => event.source_line)).toEqual([2, 3, 4, 5, 6, 8]);
});

test('tokens and results that come after the next response are not lost', async () => {
  const { events } = await read(
    gemini('g1', 'A', { tokens: null, toolCalls: [scheduled('c1')] }),
    gemini('g2', 'B'),
    ...Array(2).fill(gemini('g1', 'A', { toolCalls: [call('c1', 'Late')] })),
  );
  expect(total(events, 'output_tokens')).toBe(100);
  expect(ofType(events, 'tool_result')).toMatchObject([{ content_text: 'Late', cause_seq: 1 }]);
});

test('calls that a notice parted from their response belong to it', async () => {
  const { events } = await read(
    gemini('g1', 'A'),
    notice('n', 'Update ready'),
    gemini('g2', '', { tokens: null, toolCalls: [call('c1', 'x')] }),
  );
  expect(events.map((event) => event.type)).toEqual(['assistant_message', 'tool_call', 'tool_result', 'meta']);
});

test("a result is matched by id when it also holds its siblings'", async () => {
  const result = [response('c1', 'One'), response('c2', 'Two')];
  const { events } = await read(
    gemini('g', '', { toolCalls: [call('c1', '', { result }), call('c2', '', { result })] }),
  );
  expect(ofType(events, 'tool_result').map((event) => event.content_text)).toEqual(['One', 'Two']);
});

const wrapped = (lines) => `<untrusted_context>\nOutput: ${lines}\nProcess Group PGID: 7\n</untrusted_context>`;

test.each([
  ['ok', 0, wrapped('hi'), {}],
  ['error', 3, wrapped('no\nExit Code: 3'), {}],
  ['ok', 0, wrapped('Exit Code: 3\nwas in the file'), {}],
  ['ok', 0, wrapped('log\nExit Code: 3'), { resultDisplay: 'log\nExit Code: 3' }],
  ['error', null, wrapped('(empty)\nSignal: 9'), {}],
  ['ok', 0, 'Output: hi\nExit Code: 0\nSignal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 7', {}],
  ['error', null, 'Command was automatically cancelled because it exceeded the timeout', {}],
  [null, null, 'Command moved to background (PID: 7).', {}],
  ['declined', null, { error: '[Operation Cancelled] Reason: User denied execution.' }, { status: 'cancelled' }],
  ['declined', null, { error: 'Tool execution denied by policy.' }, { status: 'error' }],
  ['cancelled', null, { error: '[Operation Cancelled] Reason: Operation cancelled by user' }, { status: 'cancelled' }],
])('a command ends as %s with exit code %s', async (outcome, exit_code, output, more) => {
  const { events } = await read(gemini('g', '', { toolCalls: [call('c', output, more)] }));
  expect(events[2]).toMatchObject({ outcome, exit_code });
});

test('only what a person typed is a prompt', async () => {
  const sound = { fileData: { mimeType: 'audio/wav', fileUri: 'a.wav' } };
  const { events } = await read(
    user('1', 'Read @a.js', '\n--- Content from referenced files ---', 'let a'),
    user('2', 'Look', { inlineData: { mimeType: 'image/png', data: 'AAAA' } }, sound, '<hook_context>x</hook_context>'),
    { ...user('3', 'Write a GEMINI.md'), displayContent: [{ text: '/init' }] },
    user('4', 'System: Please continue.'),
    user('5', 'I ran the following shell command:\n```sh\npwd\n```\n\nThis produced the following result:\n/work'),
  );
  expect(ofType(events, 'user_message')).toMatchObject([
    { content_text: 'Read @a.js' },
    { content_text: 'Look', n_images: 1, n_attachments: 1 },
    { content_text: '/init' },
  ]);
  expect(ofType(events, 'context').map((event) => event.subtype)).toEqual([
    'referenced_files',
    'hook_context',
    'expansion',
    'nudge',
    'shell',
  ]);
  expect(ofType(events, 'command')).toMatchObject([{ content_text: 'pwd' }]);
});

test('one key press is one interruption, and only a failed request is an API error', async () => {
  const { events } = await read(
    user('u', 'Go'),
    gemini('g', 'On it'),
    notice('1', 'Request cancelled.'),
    notice('2', 'Request cancelled.'),
    madeUp('3', '[The previous response was interrupted before it completed.]'),
    notice('4', '[API Error: quota exceeded]', 'error'),
    notice('5', 'Unknown command: /x', 'error'),
  );
  expect(events.slice(2)).toMatchObject([
    { type: 'interruption', cause_seq: 1 },
    { type: 'context', role: 'assistant' },
    { type: 'api_error' },
    { type: 'meta' },
  ]);
});

describe('an edited history', () => {
  const summary = (n) => [user(`s${n}`, `Summary ${n}`), madeUp(`k${n}`, ACK)];
  const compacted = (n) => [`compaction: Summary ${n}`, `context: ${ACK}`];

  test('keeps the spend of rewound messages', async () => {
    const { events } = await read(...turn(1), ...turn(2), { $rewindTo: 'u2' }, ...turn(3));
    expect(viewOf(events)).toEqual([...seen(1), ...seen(3)]);
    expect(events.filter((event) => !event.is_active)).toHaveLength(5);
    expect(total(events, 'output_tokens')).toBe(300);
  });

  test('is empty after a rewind to an unknown id', async () => {
    expect(viewOf((await read(...turn(1), { $rewindTo: 'gone' })).events)).toEqual([]);
  });

  test('is unchanged by a resume that empties and refills it without tokens', async () => {
    const messages = [CONTEXT, ...restated(1, '').toSpliced(2, 0, user('g1_response', response('c1', 'Out 1')))];
    const { events, sessions } = await read(
      CONTEXT,
      ...turn(1),
      header(),
      { $set: { messages: [CONTEXT] } },
      { $set: { messages } },
      ...turn(2),
    );
    expect(sessions).toHaveLength(1);
    expect(events).toHaveLength(11);
    expect(viewOf(events).slice(1)).toEqual([...seen(1), ...seen(2)]);
    expect(total(events, 'output_tokens')).toBe(200);
  });

  const added = [...summary(1), ...restated(2, 'x', { prompt: 'Again' })];
  test.each([
    ['$patch', [...added, { $patch: { removeIds: idsOf(1, 2) } }]],
    ['$set', [{ $set: { messages: added } }]],
  ])('has each prompt once after a compaction by %s', async (_, edit) => {
    const { events } = await read(...turn(1, 'Again'), ...turn(2, 'Again'), ...edit, ...turn(3, 'Again'));
    expect(viewOf(events)).toEqual([...compacted(1), ...seen(2, 'Again'), ...seen(3, 'Again')]);
    expect(ofType(events, 'user_message')).toHaveLength(3);
    expect(ofType(events, 'assistant_message')).toHaveLength(6);
  });

  test('follows copies through a second compaction and a rewind', async () => {
    const { events } = await read(
      ...[1, 2, 3].flatMap((n) => turn(n)),
      { $set: { messages: [...summary(1), ...restated(2, 'x'), ...restated(3, 'x')] } },
      ...turn(4),
      { $set: { messages: [...summary(2), ...restated(3, 'y'), ...restated(4, 'y')] } },
      { $rewindTo: 'u4y' },
    );
    expect(viewOf(events)).toEqual([...compacted(2), ...seen(3)]);
    expect(ofType(events, 'user_message')).toHaveLength(4);
  });

  test('replaces a masked result and repeats nothing else', async () => {
    const output = '<tool_output_masked>';
    const { events } = await read(...turn(1), ...restated(1, 'x', { output }), { $patch: { removeIds: idsOf(1) } });
    expect(viewOf(events)).toEqual(seen(1).with(3, `context: ${output}`));
    expect(events).toHaveLength(6);
  });

  test('takes a loaded chat as context', async () => {
    const { events } = await read({ $set: { messages: [user('1', 'Earlier'), madeUp('2', 'Yes')] } }, ...turn(1));
    expect(viewOf(events)).toEqual(['context: Earlier', 'context: Yes', ...seen(1)]);
  });
});

test('a sub-agent knows its parent by its folder, and ends with its last call', async () => {
  const child = '0d9b7c55-61f2-4e8a-b3c4-2a7f10e6d988';
  const done = gemini('g', '', { toolCalls: [call('c', 'Done', { name: 'complete_task' })] });
  const records = [
    header({ sessionId: child, kind: 'subagent' }),
    user('u', 'Go'),
    done,
    { $set: { summary: 'Answer' } },
  ];
  const { sessions, events } = await decode(records, { name: `tmp/shop/chats/${ID}/${child}.jsonl` });
  expect(sessions).toMatchObject([{ relation: 'subagent', parent_id: ID, ending: 'completed', title: null }]);
  expect(events[0].author).toBe('agent');
});

test('a log without its head still decodes, and a wrong count costs nothing else', async () => {
  const { events, badLines } = await decode([
    ...turn(1).slice(4),
    gemini('x', 'Bad', { tokens: { input: -5 } }),
    { novel: true },
  ]);
  expect(events.map((event) => event.type)).toEqual([
    'tool_result',
    'assistant_message',
    'assistant_message',
    'unknown',
  ]);
  expect(badLines).toEqual([]);
});

test('a log that stops during a tool is open', async () => {
  expect((await read(user('u', 'Go'), gemini('g', ''))).sessions[0].ending).toBe('open');
});
