// Agents that write Pi's or OpenCode's format.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { convert, TraceDataset } from '../../dist/index.js';
import { useLogs } from '../support/datasets';
import { decode, ofType } from '../support/decode';
import { jsonl, logFolder, tempFolder } from '../support/files';
import { SLOW } from '../support/slow';
import { PiLog } from '../support/writers/pi';
import { answer, at, exported, finish, idOf, start, text, tokens, user } from './opencode/records';

const SLOT = { type: 'title', v: 1, title: 'Shed', updatedAt: '2026-06-01T09:00:00.000Z', pad: ' ' };

function logAfter(type, fields) {
  const log = new PiLog();
  log.entry(type, fields);
  return log.turn('One', 'First');
}

test.each([
  ['pi', 'model_change', { provider: 'openrouter', modelId: 'openai/gpt-5' }],
  ['pi', 'custom', { customType: 'notes' }],
  ['oh-my-pi', 'model_change', { model: 'openai/gpt-5' }],
  ['oh-my-pi', 'message', { message: { role: 'user', content: 'Hi', attribution: 'user' } }],
  ['openclaw', 'custom', { customType: 'model-snapshot' }],
  ['openclaw', 'message', { message: { role: 'user', content: 'Hi', __openclaw: {} } }],
])('%s wrote a log with %s %j', async (agent_name, type, fields) => {
  const { sessions, events } = await decode(logAfter(type, fields).records);
  expect(sessions).toMatchObject([{ agent_name }]);
  expect(events.map((event) => event.source_line)).toEqual([2, 3, 4]);
});

test('each of several joined logs has its own agent', async () => {
  const [a, b, c] = [1, 2, 3].map(() => new PiLog().turn('One', 'First').records);
  expect((await decode([...a, SLOT, ...b, ...c])).sessions).toMatchObject([
    { agent_name: 'pi', title: null },
    { agent_name: 'oh-my-pi', title: 'Shed' },
    { agent_name: 'pi', title: null },
  ]);
});

test("an OpenClaw command that outlives its call gets the poll's outcome", async () => {
  const log = logAfter('custom', { customType: 'model-snapshot' });
  const run = (name, details) => log.result(log.reply(null, { calls: [[name, {}]] })[0], 'text', { details });
  run('exec', { status: 'running', sessionId: 'calm-reef' });
  run('process', { status: 'running', sessionId: 'calm-reef' });
  run('process', { status: 'failed', sessionId: 'calm-reef', exitCode: 2 });
  expect(ofType((await decode(log.records)).events, 'tool_result')).toMatchObject([
    { outcome: 'error', exit_code: 2 },
    { outcome: 'ok' },
    { outcome: 'ok' },
  ]);
});

const printed = (name, messageID, ...parts) =>
  parts.map((part) => ({
    type: part.type.replace('-', '_'),
    timestamp: at(2),
    sessionID: idOf(name),
    part: { ...part, messageID },
  }));

test('text that Kilo prints after the error that cut it short is part of that response', async () => {
  const error = { type: 'error', sessionID: idOf('k'), error: { name: 'UnknownError' } };
  const { events } = await decode([
    ...printed('k', 'a', start, text('One'), { ...finish(tokens(5, 1)), metrics: {} }),
    ...printed('k', 'b', start),
    error,
    ...printed('k', 'b', text('Tw')),
  ]);
  expect(events.slice(1)).toMatchObject([{ content_text: 'Tw', stop_reason: 'error' }, { type: 'api_error' }]);
});

describe('records of one run', () => {
  const parent = logAfter('model_change', { model: 'anthropic/claude-sonnet-4-5' });
  const [call] = parent.reply(null, { calls: [['task', {}]], usage: { input: 7, output: 1 } });
  const child = new PiLog({ start: parent.now });
  child.entry('session_init', {});
  child.prompt('Look');
  child.result(child.reply(null, { calls: [['yield', {}]], usage: { input: 500, output: 50 } })[0], 'Done');
  parent.now = child.now;
  parent.result(call, 'Done', { details: { results: [{ id: 'Scout', usage: { input: 500, output: 50 } }] } });
  const logs = useLogs({
    [parent.name]: parent.records,
    [parent.name.replace('.jsonl', '/Scout.jsonl')]: child.records,
    'omp-stream.jsonl': parent.stream(),
    'graph.json': { session_id: parent.id, nodes: [{ id: 'n', ir: { kind: 'ToolInvocation' } }], edges: [] },
    'kilo.json': exported('k', [user(1, 'Hi'), answer(2, 'Hello')], { version: '7.7.9' }),
    'kilo-stream.jsonl': printed('k', 'msg_2', start, text('Hello')),
  });

  test('are duplicates although only one shows whose it is', async () => {
    expect(await logs.column("SELECT source_file FROM files WHERE status = 'duplicate' ORDER BY 1")).toEqual([
      'logs/graph.json',
      'logs/kilo-stream.jsonl',
      'logs/omp-stream.jsonl',
    ]);
    expect(await logs.column('SELECT agent FROM sessions ORDER BY 1')).toEqual(['kilo', 'oh-my-pi', 'oh-my-pi']);
  });

  test('count a sub-agent once', async () => {
    const spent = 'SELECT session_id, relation, ending FROM events JOIN sessions USING (session_id)';
    expect(await logs.rows(`${spent} WHERE events.input_tokens = 500`)).toEqual([
      { session_id: child.id, relation: 'subagent', ending: 'completed' },
    ]);
  });
});

test("an update holds a session once that it first read under its ancestor's name", SLOW, async () => {
  const logs = [new PiLog(), new PiLog({ id: 'local' })].map((log) => log.turn('One', 'First'));
  const folder = logFolder({ '0.jsonl': logs[0].records, '1.jsonl': logs[1].records });
  const output = join(tempFolder(), 'out');
  await convert(folder, output);
  for (const [n, log] of logs.entries())
    writeFileSync(join(folder, `${n}.jsonl`), jsonl([SLOT, ...log.turn('Two', 'Second').records]));
  await convert(folder, output, { update: true });
  const dataset = await TraceDataset.open(output);
  expect(await dataset.rows('SELECT agent, n_turns FROM sessions')).toEqual(
    logs.map(() => ({ agent: 'oh-my-pi', n_turns: 2 })),
  );
  await dataset.close();
});
