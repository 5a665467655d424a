import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { convert } from '../../dist/index.js';
import { allRows, query, using } from '../support/datasets';
import { decode, ofType, total } from '../support/decode';
import { logFolder, newOutput } from '../support/files';
import { calls, outlines, reply, request, result, says, T, user } from '../support/requests';
import { SLOW } from '../support/slow';

const task = user('Fix it.');
const [a, b, c] = ['call_1', 'call_2', 'call_3'];
const second = [task, calls(a), result(a)];
const RANDOM = 'call_q8Wm3Zr7Tk2Xv9Bn';

describe('a chain of requests', () => {
  test.each([
    ['grows', [request(0, [task], calls(a)), request(1, second, says('Done.'))], ['UAcrA']],
    ['is logged out of order', [request(1, second, says('Done.')), request(0, [task], calls(a))], ['UAcrA']],
    ['is logged twice', [request(0, [task], says('No.')), request(0, [task], says('No.'))], ['UA']],
    ['begins with a failure', [request(0, [task]), request(1, [task], says('Done.'))], ['U!A']],
    ['has failures without messages', [request(0, []), request(1, [task], says('Done.')), request(2, [])], ['!UA!']],
    [
      'asks again for its first answer',
      [request(0, [task], says('Hm.')), request(1, [task], calls(a)), request(2, second, says('Done.'))],
      ['UA|0AcrA'],
    ],
    [
      'asks again for a later answer',
      [request(0, [task], calls(a)), request(1, second, says('Hm.')), request(2, second, says('Done.'))],
      ['UAcrA|3A'],
    ],
    [
      'branches with another result',
      [
        request(0, [task], calls(a)),
        request(1, second, says('Hm.')),
        request(2, [task, calls(a), result(a, 'other')], says('Done.')),
      ],
      ['UAcrA|3xA'],
    ],
    [
      'branches with other results of parallel calls, twice',
      [
        request(0, [task], calls(a, b)),
        ...['done', 'other', 'third'].map((text, n) =>
          request(1 + n, [task, calls(a, b), result(a, text), result(b, text)], says(`Hm ${n}.`)),
        ),
      ],
      ['UAccrrA|5xxA|8xxA'],
    ],
    [
      'shares its opening with a second run',
      [
        request(0, [task], calls(a)),
        request(1, [task], calls(b)),
        request(2, [task, calls(b), result(b)], says('Two.')),
        request(3, second, says('One.')),
      ],
      ['UAcrA', 'UAcrA'],
    ],
    [
      'is word for word a second run',
      [0, 1].flatMap((run) => [request(run, [task], calls(a)), request(2 + run, second, says('Done.'))]),
      ['UAcrA', 'UAcrA'],
    ],
    [
      'is asked the same an hour later',
      [request(0, [task], says('No.')), request(3600, [task], says('No.'))],
      ['UA', 'UA'],
    ],
    [
      'has its earlier messages rewritten',
      [
        request(0, [task], calls(RANDOM)),
        request(1, [user('A summary.'), calls(RANDOM), result(RANDOM)], says('Done.')),
      ],
      ['UAcrxA'],
    ],
    [
      'has its response reworded and its call renamed',
      [request(0, [task], calls(a)), request(1, [task, calls(c), result(c)], says('Done.'))],
      ['UAcrA'],
    ],
    [
      'repeats parallel calls one by one',
      [
        request(0, [task], calls(RANDOM, b)),
        request(1, [task, calls(RANDOM), result(RANDOM), calls(b), result(b)], says('Done.')),
      ],
      ['UAccrrA'],
    ],
    [
      'changes its system prompt',
      [
        request(0, [{ role: 'system', content: 'It is noon.' }, task], calls(a)),
        request(1, [{ role: 'system', content: 'It is one.' }, ...second], says('Done.')),
      ],
      ['xUAcrxA'],
    ],
    ['began in another file', [request(1, second, says('Done.'))], ['(U)(A)(c)rA']],
    [
      'has text from the harness',
      [request(0, [user('<environment_context>/app</environment_context>'), task], says('Done.'))],
      ['xUA'],
    ],
    [
      'writes its calls as text',
      [
        request(0, [task], says('<function=bash>\n<parameter=command>ls</parameter>\n</function>')),
        request(
          1,
          [task, says('<function=bash>\n<parameter=command>ls</parameter>\n</function>'), user('OBSERVATION:\na')],
          says('Done.'),
        ),
      ],
      ['UAcrA'],
    ],
  ])('%s', async (_, records, expected) => {
    const decoded = await decode(records);
    expect(outlines(decoded)).toEqual(expected);
    expect(decoded.badLines).toEqual([]);
  });

  test('counts everything once when more conversations are open than it remembers', SLOW, async () => {
    const runs = Array.from({ length: 2100 }, (_, run) => user(`Task ${run}.`));
    const { events, sessions } = await decode([
      ...runs.map((prompt, run) => request(run, [prompt], calls(a))),
      ...runs.toReversed().map((prompt, run) => request(3000 + run, [prompt, calls(a), result(a)], says('Done.'))),
    ]);
    const own = events.filter((event) => !event.is_inherited);
    const counts = ['user_message', 'assistant_message', 'tool_call', 'tool_result'].map(
      (type) => ofType(own, type).length,
    );
    expect(counts).toEqual([2100, 4200, 2100, 2100]);
    expect(sessions).toHaveLength(2200);
  });
});

describe('LiteLLM', () => {
  test('follows previous_response_id through the Responses API', async () => {
    const responses = (at, messages, output, model_parameters = {}) => ({
      ...request(at, messages, {}, { call_type: 'aresponses', model_parameters }),
      response: {
        id: `resp_${at}`,
        output,
        usage: { input_tokens: 50, input_tokens_details: { cached_tokens: 20 }, output_tokens: 5 },
      },
    });
    const search = { type: 'web_search_call', id: 'ws_1', status: 'completed', action: { query: 'rye' } };
    const decoded = await decode([
      responses(0, 'Fix it.', [search, { type: 'custom_tool_call', call_id: a, name: 'apply_patch', input: '+x' }]),
      responses(1, [{ type: 'custom_tool_call_output', call_id: a, output: 'ok' }], [says('Done.')], {
        previous_response_id: 'resp_0',
      }),
    ]);
    expect(outlines(decoded)).toEqual(['UAccrrA']);
    expect(total(decoded.events, 'input_tokens')).toBe(60);
  });

  test("reads Anthropic's messages, whose input count leaves the cache out", async () => {
    const content = [{ type: 'tool_use', id: a, name: 'Bash', input: { command: 'ls' } }];
    const usage = { input_tokens: 5, cache_read_input_tokens: 70, cache_creation_input_tokens: 30, output_tokens: 9 };
    const anthropic = (at, messages, content) =>
      request(at, messages, {}, { model_parameters: { system: 'Be brief.' }, response: { content, usage } });
    const failed = user([{ type: 'tool_result', tool_use_id: a, is_error: true, content: 'no' }]);
    const decoded = await decode([
      anthropic(0, [task], content),
      anthropic(1, [task, says(content), failed], 'Sorry.'),
    ]);
    expect(outlines(decoded)).toEqual(['xUAcrA']);
    expect(decoded.events[2]).toMatchObject({ input_tokens: 5, cache_read_tokens: 70, cache_write_tokens: 30 });
    expect(decoded.events[4].outcome).toBe('error');
  });

  test('keeps no key, gives embeddings no response and a cache hit no tokens', async () => {
    const secrets = { metadata: { user_api_key_hash: 'SECRET' }, model_parameters: { api_key: 'SECRET', seed: 1 } };
    const decoded = await decode([
      request(0, [task], says('Done.'), { ...secrets, cache_hit: true }),
      request(1, ['rye'], {}, { call_type: 'aembedding', response: { usage: { prompt_tokens: 3 } } }),
      request(2, []),
    ]);
    expect(outlines(decoded)).toEqual(['UA$!']);
    expect(total(decoded.events, 'input_tokens')).toBe(3);
    expect(decoded.sessions[0]).toMatchObject({ metadata: { seed: 1 }, ending: 'completed' });
    expect(JSON.stringify(decoded)).not.toContain('SECRET');
  });
});

describe('OpenHands completions', () => {
  const nameOf = (at, model = 'gpt') => `${model}-${T + at}.000-0a1b.json`;
  const completion = (at, messages, answer) => ({
    messages,
    kwargs: {},
    response: reply(at, answer),
    timestamp: T + at,
  });

  test('the earliest sound file reads the folder, which may hold several runs', async () => {
    const beside = {
      [nameOf(0)]: [],
      [nameOf(1, 'z')]: [completion(1, [task], calls(a))],
      [nameOf(2)]: [completion(2, [user('Other.')], says('Yes.'))],
      [nameOf(3)]: [{ messages: second, kwargs: {}, error: { type: 'Timeout' }, timestamp: T + 3 }],
      [nameOf(4)]: [completion(4, second, says('Done.'))],
    };
    const read = (name) => decode(beside[name], { name, beside });
    expect(outlines(await read(nameOf(1, 'z')))).toEqual(['UAcr!A', 'UA']);
    expect((await read(nameOf(4))).report).toMatchObject({ status: 'skipped', reason: expect.stringContaining('z-') });
  });

  test('a request that arrives by an update joins its session', SLOW, async () => {
    const logs = logFolder({ [nameOf(0)]: [completion(0, [task], calls(a))] });
    const [updated, whole] = [newOutput(), newOutput()];
    await convert(logs, updated);
    writeFileSync(join(logs, nameOf(1)), JSON.stringify(completion(1, second, says('Done.'))));
    await convert(logs, updated, { update: true });
    await convert(logs, whole);
    expect(await query(updated, 'SELECT n_turns, n_responses FROM sessions')).toEqual([{ n_turns: 1, n_responses: 2 }]);
    expect(await using(updated, allRows)).toEqual(await using(whole, allRows));
  });
});

test('NeMo Gym takes zeros for unknown, and cells that are JSON text', async () => {
  const response = { output: [task, says('Done.')], usage: { input_tokens: 0, output_tokens: 0 } };
  const decoded = await decode([
    { responses_create_params: '{"input":[]}', response: JSON.stringify(response), reward: 0 },
  ]);
  expect(outlines(decoded)).toEqual(['UA']);
  expect(decoded.events[1].output_tokens).toBeNull();
  expect(decoded.sessions[0].reward).toBe(0);
});
