// The SQLite stores of OpenClaw, Kilo, goose and Hermes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compress } from '@cloudpss/zstd/napi';
import Database from 'libsql';
import { describe, expect, test } from 'vitest';
import { answer, idOf, T0 } from '../agents/opencode/records';
import { useLogs } from '../support/datasets';
import { tempFolder } from '../support/files';
import { PiLog } from '../support/writers/pi';

/** The bytes of a store with these rows. Objects are stored as JSON. */
function storeOf(tables) {
  const path = join(tempFolder(), 'store.db');
  const database = new Database(path);
  database.exec('PRAGMA synchronous = OFF');
  const cell = (value = null) =>
    value && typeof value === 'object' && !Buffer.isBuffer(value) ? JSON.stringify(value) : value;
  for (const [table, rows] of Object.entries(tables)) {
    const columns = [...new Set(rows.flatMap(Object.keys))];
    database.exec(`CREATE TABLE ${table} (${columns})`);
    const insert = database.prepare(`INSERT INTO ${table} VALUES (${columns.map(() => '?')})`);
    for (const row of rows) insert.run(columns.map((column) => cell(row[column])));
  }
  database.close();
  return readFileSync(path);
}

const attempts = [];
const endAttempt = (log, data) =>
  attempts.push({
    session_id: log.id,
    seq: attempts.length,
    event_json: { type: 'model.completed', ts: log.tick(), data },
  });
const broken = {
  role: 'assistant',
  content: [{ type: 'text', text: 'Half' }],
  stopReason: 'error',
  usage: { input: 30, output: 3 },
};

const main = new PiLog();
main.prompt('Water the beds');
const [call] = main.reply(null, { calls: [['exec', {}]], usage: { input: 10, output: 1 } });
endAttempt(main, { aborted: true, externalAbort: true, usage: { input: 10, output: 1 } });
main.result(call, 'missing', { isError: true, details: { openclawSyntheticMissingToolResult: true } });
main.prompt('Only the roses');
endAttempt(main, { stopReason: 'error', usage: broken.usage, messagesSnapshot: [broken] });
endAttempt(main, { stopReason: 'error', usage: { input: 400, output: 4 }, messagesSnapshot: ['[Truncated]'] });
main.reply('Watered', { usage: { input: 5000, output: 5 } });

const helper = new PiLog({ start: main.now });
helper.prompt('Check the hose');
helper.reply('Half', { stopReason: 'error', usage: broken.usage });
endAttempt(helper, { stopReason: 'error', usage: broken.usage, messagesSnapshot: [broken] });

const entriesOf = (log) =>
  log.records.map((entry, seq) => ({
    session_id: log.id,
    seq,
    created_at: seq,
    ...(seq % 2 ? { event_zstd: Buffer.from(compress(Buffer.from(JSON.stringify(entry)))) } : { event_json: entry }),
  }));

const SECONDS = 1_780_000_000;
const gooseMessages = ['Hi', 'Hello', 'Bye', 'So long'].map((text, n) => ({
  role: n % 2 ? 'assistant' : 'user',
  created: SECONDS + n,
  content: [{ type: 'text', text }],
}));
const gooseSession = {
  id: '20260528_1',
  working_dir: '/w',
  accumulated_input_tokens: 90,
  accumulated_output_tokens: 9,
};

const hermesSession = {
  id: '20260528_202640_a1b2c3',
  source: 'cli',
  started_at: SECONDS,
  input_tokens: 70,
  output_tokens: 7,
};
const hermesMessages = [
  { role: 'user', content: 'Undone', active: 0 },
  { role: 'assistant', content: 'Never mind', active: 0 },
  { role: 'user', content: '\0json:[{"type":"text","text":"List"}]' },
  { role: 'assistant', tool_calls: [{ id: 'c', function: { name: 'terminal', arguments: '{}' } }] },
  { role: 'tool', tool_call_id: 'c', content: '{"exit_code":1}' },
].map((message, n) => ({ id: n + 1, session_id: hermesSession.id, timestamp: SECONDS + n, active: 1, ...message }));

const reply = answer(1, 'Hello');
const logs = useLogs({
  'openclaw-agent.sqlite': storeOf({
    transcript_events: [
      ...entriesOf(main),
      ...entriesOf(helper),
      { session_id: helper.id, seq: 9, event_zstd: Buffer.from('not zstd') },
    ],
    trajectory_runtime_events: attempts,
    session_windows: [
      { session_id: main.id, session_key: 'main', created_at: 1 },
      { session_id: helper.id, session_key: 'helper', spawned_by: 'main', created_at: 2 },
    ],
  }),
  'openclaw.jsonl': main.records,
  'renamed.db': storeOf({
    kilo_board: [{ objective: '' }],
    session: [{ id: idOf('k'), directory: '/w' }],
    message: [{ id: 'm', session_id: idOf('k'), time_created: T0, data: reply.info }],
    part: reply.parts.map((data, id) => ({ id, message_id: 'm', data })),
  }),
  'goose/sessions.db': storeOf({
    sessions: [{ ...gooseSession, created_at: '2026-05-28 20:26:00', model_config_json: { model_name: 'gpt-5' } }],
    messages: gooseMessages.map(({ role, created, content }, id) => ({
      id,
      message_id: `msg_imported_${id}_abcdef`,
      session_id: gooseSession.id,
      role,
      content_json: content,
      created_timestamp: created,
    })),
  }),
  'goose/20260528_1.jsonl': [{ ...gooseSession, description: '' }, ...gooseMessages],
  'goose/earlier.json': { ...gooseSession, conversation: gooseMessages.slice(0, 2) },
  'goose/stranger.json': {
    ...gooseSession,
    conversation: gooseMessages.map((it) => ({ ...it, created: it.created + 60 })),
  },
  'hermes/state.db': storeOf({
    sessions: [{ ...hermesSession, system_prompt_hash: 'h' }],
    system_prompts: [{ hash: 'h', prompt: 'Be brief.' }],
    messages: hermesMessages,
  }),
  [`hermes/${hermesSession.id}.jsonl`]: [
    { role: 'session_meta', tools: [], platform: 'telegram' },
    ...hermesMessages
      .slice(2)
      .map(({ role, content, tool_calls, tool_call_id }) => ({ role, content, tool_calls, tool_call_id })),
  ],
  'hermes/export.jsonl': [{ ...hermesSession, messages: hermesMessages.slice(2) }],
  'hermes/session.json': {
    session_id: hermesSession.id,
    session_start: '2026-05-28T22:26:40',
    messages: hermesMessages.slice(2).map(({ timestamp, id, ...message }) => message),
  },
});

const sessionsOf = (agent) => logs.rows('FROM sessions WHERE agent = $1 ORDER BY started_at', [agent]);

describe('OpenClaw', () => {
  test('adds what only the attempts tell, and no more', async () => {
    expect(await sessionsOf('openclaw')).toMatchObject([
      { n_responses: 3, n_interruptions: 1, n_api_errors: 2, n_errors: 0, input_tokens: 5440, ending: 'completed' },
      { n_responses: 1, n_api_errors: 1, input_tokens: 30, relation: 'subagent', parent_session_id: main.id },
    ]);
    expect(await logs.value('SELECT bool_and(is_active) FROM events WHERE session_id = $1', [main.id])).toBe(true);
  });

  test('loses only the entry that cannot be unpacked', async () => {
    expect(await logs.rows('SELECT source_file, n_bad_lines FROM files WHERE n_bad_lines > 0')).toEqual([
      { source_file: 'logs/openclaw-agent.sqlite', n_bad_lines: 1 },
    ]);
  });
});

test('Kilo is known by its tables', async () => {
  expect(await sessionsOf('kilo')).toMatchObject([{ format: 'opencode-sqlite', n_responses: 1 }]);
});

test("goose's store gives its totals, and another computer's namesake stays", async () => {
  expect(await sessionsOf('goose')).toMatchObject([
    { format: 'goose-sqlite', model: 'gpt-5', n_turns: 2, input_tokens: 90 },
    { source_file: 'logs/goose/stranger.json' },
  ]);
});

test("Hermes's store gives what was undone too, and its shared system prompt", async () => {
  expect(await sessionsOf('hermes')).toMatchObject([
    { format: 'hermes-sqlite', n_responses: 2, n_errors: 1, input_tokens: 70 },
  ]);
  const seen =
    "SELECT content_text FROM flat WHERE agent = 'hermes' AND is_active AND role IN ('system', 'user') ORDER BY seq";
  expect(await logs.column(seen)).toEqual(['Be brief.', 'List']);
});

test('exports and earlier files count once beside a store', async () => {
  expect(await logs.column("SELECT source_file[6:] FROM files WHERE status = 'duplicate' ORDER BY 1")).toEqual([
    'goose/20260528_1.jsonl',
    'goose/earlier.json',
    `hermes/${hermesSession.id}.jsonl`,
    'hermes/export.jsonl',
    'hermes/session.json',
    'openclaw.jsonl',
  ]);
});
