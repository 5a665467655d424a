import { expect, test } from 'vitest';
import { decode, total } from '../support/decode';
import { calls, outlines, result, says, T, user } from '../support/requests';

const task = user('Fix it.');
const USAGE = { 'gen_ai.request.model': 'gpt-4.1', 'gen_ai.usage.input_tokens': 100, 'gen_ai.usage.output_tokens': 10 };

const span = (id, start, end, attributes, more = {}) => ({
  name: 'chat',
  context: { trace_id: '0xa', span_id: id },
  parent_id: 'root',
  start_time: new Date((T + start) * 1000).toISOString(),
  end_time: new Date((T + end) * 1000).toISOString(),
  attributes,
  ...more,
});
const chat = (messages, answer) => ({
  ...USAGE,
  'gen_ai.input.messages': JSON.stringify(messages),
  'gen_ai.output.messages': JSON.stringify([answer]),
});
const tool = (name, more = {}) => ({ 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name, ...more });

const attributes = chat([task], says('Done.'));
const pairs = (wrap) => Object.entries(attributes).map(([key, value]) => ({ key, value: wrap(value) }));
const otlp = {
  traceId: 'a',
  spanId: 'b',
  startTimeUnixNano: `${T}000000000`,
  attributes: pairs((value) => (typeof value === 'number' ? { intValue: `${value}` } : { stringValue: value })),
};
const jaeger = { traceID: 'a', spanID: 'b', operationName: 'chat', startTime: T * 1e6, tags: pairs((value) => value) };

test.each([
  ['OTLP', { resourceSpans: [{ scopeSpans: [{ spans: [otlp] }] }] }],
  ['Tempo', { batches: [{ instrumentationLibrarySpans: [{ spans: [otlp] }] }] }],
  ['Jaeger', { data: [{ spans: [jaeger] }] }],
  ['a list of spans', { spans: [span('b', 0, 1, attributes, { start_time: T * 1e9 })] }],
  ['a printed span', span('b', 0, 1, attributes)],
])('reads %s', async (_, record) => {
  const decoded = await decode([record]);
  expect(outlines(decoded)).toEqual(['UA']);
  expect(decoded.events[1]).toMatchObject({ timestamp: expect.closeTo(T * 1000, -4), output_tokens: 10 });
});

test.each([
  [
    'flattened attributes',
    {
      ...USAGE,
      'gen_ai.prompt.0.role': 'user',
      'gen_ai.prompt.0.content': 'Fix it.',
      'gen_ai.completion.0.content': 'Done.',
    },
    {},
  ],
  [
    'events',
    USAGE,
    {
      events: [
        { name: 'gen_ai.user.message', attributes: { content: 'Fix it.' } },
        { name: 'gen_ai.choice', attributes: { message: '[{"text":"Done."}]' } },
      ],
    },
  ],
  [
    "Gemini's parts",
    {
      ...USAGE,
      'gcp.vertex.agent.llm_request': '{"contents":[{"role":"user","parts":[{"text":"Fix it."}]}]}',
      'gcp.vertex.agent.llm_response': '{"content":{"role":"model","parts":[{"text":"Done."}]}}',
    },
    {},
  ],
  [
    'nested OpenInference attributes',
    {
      openinference: { span: { kind: 'LLM' } },
      llm: { input_messages: [{ message: task }], output_messages: [{ message: says('Done.') }] },
    },
    {},
  ],
])('finds messages in %s', async (_, attributes, more) => {
  const { events } = await decode([span('b', 0, 1, attributes, more)]);
  expect(events.map((event) => event.content_text)).toEqual(['Fix it.', 'Done.']);
});

test.each([
  [
    'three libraries record one call',
    [
      span('c', 0, 1, attributes, { parent_id: 'b', name: 'openai.chat' }),
      span('b', 0, 2, USAGE, { parent_id: 'a', name: 'generate_content' }),
      span('a', 0, 2, USAGE, { name: 'call_llm' }),
    ],
    ['UA'],
  ],
  [
    'one library makes the same call twice at once',
    [span('a', 0, 2, attributes), span('b', 1, 2, attributes)],
    ['UA|0A'],
  ],
  [
    'an agent sums its calls',
    [span('a', 0, 3, { ...USAGE, 'gen_ai.operation.name': 'invoke_agent' }), span('b', 1, 2, attributes)],
    ['UA'],
  ],
  [
    'content is not recorded',
    [span('a', 0, 1, USAGE), span('b', 1, 2, tool('read')), span('c', 1, 3, tool('ls')), span('d', 4, 5, USAGE)],
    ['AccrrA'],
  ],
  ['a tool is run from code', [span('a', 0, 1, attributes), span('b', 1, 2, tool('search'))], ['UAn']],
  [
    'a tool calls a model itself',
    [
      span('a', 0, 1, chat([task], calls('call_1'))),
      span('b', 2, 5, tool('bash', { 'gen_ai.tool.call.id': 'call_1' })),
      span('c', 3, 4, chat([user('Help.')], says('Yes.')), { parent_id: 'b' }),
      span('d', 6, 7, chat([task, calls('call_1'), result('call_1')], says('Done.'))),
    ],
    ['UAc|UA|2rA'],
  ],
  [
    'a tool ends just after the next request begins',
    [
      span('a', 0, 1, chat([task], calls('call_1'))),
      span('b', 1, 2.001, tool('bash')),
      span('c', 2, 3, chat([task, calls('call_1'), result('call_1')], says('Done.'))),
    ],
    ['UAcrA'],
  ],
  [
    'the next turn has a trace of its own',
    [
      span('a', 0, 1, attributes),
      span('b', 2, 3, chat([task, says('Done.'), user('Thanks.')], says('Welcome.')), {
        context: { trace_id: '0xb', span_id: 'b' },
      }),
    ],
    ['UAUA'],
  ],
  [
    'two traces run one task',
    [span('a', 0, 1, attributes), span('b', 2, 3, attributes, { context: { trace_id: '0xb', span_id: 'b' } })],
    ['UA', 'UA'],
  ],
  [
    'a call fails',
    [
      span(
        'a',
        0,
        1,
        { 'gen_ai.request.model': 'm', 'gen_ai.prompt': 'Fix it.' },
        { status: { status_code: 'ERROR' } },
      ),
      span('b', 2, 3, attributes),
    ],
    ['U!A'],
  ],
])('each response counts once when %s', async (_, spans, expected) => {
  for (const ordered of [spans, spans.toReversed()]) {
    const decoded = await decode(ordered);
    expect(outlines(decoded)).toEqual(expected);
    expect(total(decoded.events, 'output_tokens')).toBe(10 * expected.join('').replace(/[^A]/g, '').length);
  }
});

test('a trace without model calls is skipped', async () => {
  const { report } = await decode([span('a', 0, 1, { 'http.request.method': 'GET' })]);
  expect(report.status).toBe('skipped');
});
