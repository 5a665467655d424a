import { describe, expect, test } from 'vitest';
import { useLogs, useSamples } from '../../support/datasets';
import { decode, total } from '../../support/decode';
import { ABORTED, answer, assistant, at, exported, finish, idOf, start, text, tokens, tool, user } from './records';

describe('a fork', () => {
  const history = [user(1, 'One'), answer(2, 'A'), user(3, 'Two'), assistant(4, [start, text('Sto')], ABORTED)];
  const renamed = history.map(({ info, parts }) => ({ info: { ...info, id: `${info.id}_copy` }, parts }));
  const fork = (name, copied) =>
    exported(name, [...copied, user(11, 'Three'), answer(12, 'B', tokens(name.length, 7))], {
      time: { created: at(10) },
    });
  const logs = useLogs({
    'origin.json': exported('origin', history),
    'fork.json': fork('fork', renamed),
    'orphan.json': fork('orphan', [user(5, 'Lost'), answer(6, 'C')]),
  });
  const totals = (name) =>
    logs.rows(
      'SELECT parent_session_id, relation, n_turns, n_interruptions, output_tokens FROM sessions WHERE session_id = $1',
      [idOf(name)],
    );

  test('counts nothing that it copied under new ids, paid for or not', async () => {
    expect(await totals('origin')).toMatchObject([{ n_turns: 2, n_interruptions: 1, output_tokens: 10 }]);
    expect(await totals('fork')).toEqual([
      { parent_session_id: idOf('origin'), relation: 'fork', n_turns: 1, n_interruptions: 0, output_tokens: 7 },
    ]);
  });

  test('counts its copies when they are the only record', async () => {
    expect(await totals('orphan')).toMatchObject([{ relation: null, n_turns: 2, output_tokens: 17 }]);
  });
});

describe('the JSON tree', () => {
  const samples = useSamples();
  const header = exported('a', []).info;
  const message = (name, info) => [`../../message/${header.id}/${name}.json`, info ? [info] : []];
  const part = (name, words) => [`../../part/${name}/prt_1.json`, [text(words)]];

  test('lists its messages and parts as sidecars', async () => {
    const found = await samples.rows(`
      SELECT DISTINCT split(source_file, '/')[5] AS folder, status FROM files
      WHERE source_file LIKE '%/opencode/storage-tree/storage/%' ORDER BY ALL`);
    expect(found).toEqual([
      { folder: 'message', status: 'sidecar' },
      { folder: 'part', status: 'sidecar' },
      { folder: 'session', status: 'converted' },
    ]);
  });

  test('is ordered by time, and a torn file costs one message', async () => {
    const beside = Object.fromEntries([
      message('msg_0', user(2).info),
      message('msg_5', null),
      message('msg_f', user(1).info),
      part('msg_0', 'Second'),
      part('msg_f', 'First'),
    ]);
    const { events, badLines } = await decode([header], { beside });
    expect(events).toMatchObject([{ content_text: 'First', source_line: null }, { content_text: 'Second' }]);
    expect(badLines[0].problem).toBe(`message/${header.id}/msg_5.json cannot be read as JSON`);
  });

  test.each([
    [header, /no messages in/],
    [{ ...user(1).info, sessionID: header.id }, /convert the whole storage folder/],
    [{ ...header, id: 'ses_../../x' }, /no known log format/],
  ])('says why one file of it is not enough', async (record, reason) => {
    expect((await decode([record])).report).toMatchObject({ status: 'skipped', reason: expect.stringMatching(reason) });
  });
});

test('an export that was cut off has failed', async () => {
  const whole = JSON.stringify(exported('a', [user(1, 'Hi')]), null, 2);
  expect((await decode(whole.slice(0, -40))).report.status).toBe('failed');
});

describe('the run stream', () => {
  const line = (type, messageID, part, name = 'a') => ({
    type,
    timestamp: at(1),
    sessionID: idOf(name),
    part: { ...part, messageID },
  });

  test('gathers parts into responses, each at its own line', async () => {
    const { sessions } = await decode([
      line('step_start', 'm1', start),
      line('tool_use', 'm1', tool('c1', { output: 'no', metadata: { exit: 1 } })),
      line('step_finish', 'm1', finish(tokens(10, 1), 'tool-calls')),
      { type: 'error', timestamp: at(2), sessionID: idOf('a'), error: { name: 'APIError', data: { message: 'Gone' } } },
      line('text', 'm2', text('Other'), 'b'),
    ]);
    expect(sessions.map((session) => session.session_id)).toEqual([idOf('a'), idOf('b')]);
    expect(sessions[0].events).toMatchObject([
      { type: 'assistant_message', source_line: 1, input_tokens: 10, stop_reason: 'tool_use' },
      { type: 'tool_call', source_line: 2 },
      { type: 'tool_result', source_line: 2, outcome: 'error' },
      { type: 'api_error', source_line: 4, content_text: 'Gone' },
    ]);
  });

  test('is read as 2.x writes it', async () => {
    const metadata = { metadata: { exit: 3 }, content: [text('(no output)'), text('Exited with code 3')] };
    const { events } = await decode([
      line('tool_use', 'm1', {
        type: 'tool',
        id: 'c1',
        tool: 'shell',
        state: { status: 'completed', output: '', metadata },
      }),
      line('step_finish', 'm1', finish(tokens(10, 30, { reasoning: 20 }))),
      { type: 'error', sessionID: idOf('a'), error: { type: 'provider.invalid-request', message: 'Bad' } },
    ]);
    expect(events[2]).toMatchObject({
      tool_call_id: 'c1',
      exit_code: 3,
      content_text: '(no output)\nExited with code 3',
    });
    expect(events[3]).toMatchObject({ type: 'api_error', content_text: 'Bad' });
    expect(total(events, 'output_tokens')).toBe(50);
  });

  test('loses only the count that is wrong', async () => {
    const { events, badLines } = await decode([
      line('text', 'm1', text('Hi')),
      line('step_finish', 'm1', finish(tokens(-1, 1))),
    ]);
    expect(events).toMatchObject([{ content_text: 'Hi', output_tokens: 1, usage_is_partial: true }]);
    expect(badLines).toEqual([]);
  });
});
