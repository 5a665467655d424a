import { describe, expect, test } from 'vitest';
import { useLogs } from '../support/datasets';
import { decode, ofType, total } from '../support/decode';
import { jsonl } from '../support/files';
import { textsSeen } from '../support/model-view';
import { CodexLog, codexUsage, execStream, exited } from '../support/writers/codex';

const spent = (input, output) => ({ usage: { input, output } });
const eventsOf = async (log, type) => ofType((await decode(log.records)).events, type);
const outputsOf = async (log) => (await eventsOf(log, 'assistant_message')).map((event) => event.output_tokens);

/** A zstd frame of one block that is stored as it is. */
function zstd(text) {
  const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38, 0, 0, 0]);
  header.writeUIntLE((Buffer.byteLength(text) << 3) | 1, 6, 3);
  return Buffer.concat([header, Buffer.from(text)]);
}

describe('usage', () => {
  test('a count that is sent again with unchanged totals is not counted again', async () => {
    const log = new CodexLog().turn('One', 'First', spent(100, 10));
    log.prompt('Two');
    log.event('token_count', { info: null });
    log.resendCount();
    log.reply('Second', spent(100, 10));
    log.resendCount();
    expect(await outputsOf(log)).toEqual([10, 10]);
  });

  test('reasoning is a part of output, and cached tokens are no part of input', async () => {
    const log = new CodexLog().turn('One', 'First', { usage: { input: 200, read: 800, output: 90, reasoning: 64 } });
    expect(await eventsOf(log, 'assistant_message')).toMatchObject([
      { input_tokens: 200, cache_read_tokens: 800, output_tokens: 90, reasoning_tokens: 64, model: 'gpt-5.4' },
    ]);
  });

  test('the two records of one response count once, also in a file that gains the second midway', async () => {
    const log = new CodexLog().turn('One', 'First', spent(100, 10));
    log.usageRecords = true;
    log.turn('Two', 'Second', spent(200, 20)).turn('Three', 'Third', spent(200, 20));
    expect(await outputsOf(log)).toEqual([10, 20, 20]);
  });

  test('the compaction request is counted from its usage record, which the running total leaves out', async () => {
    const log = new CodexLog({ paginated: true, usageRecords: true }).turn('One', 'First', spent(100, 10));
    log.startTurn();
    const request = log.usageRecord({ input: 900, output: 70 });
    log.line('compacted', {
      message: '',
      compaction_response_id: request.response_id,
      latest_token_usage_record: request,
    });
    log.turn('Two', 'Second', spent(200, 20));
    expect(await eventsOf(log, 'usage')).toMatchObject([
      { subtype: 'compaction', input_tokens: 900, output_tokens: 70 },
    ]);
    expect(await outputsOf(log)).toEqual([10, 20]);
    expect(await eventsOf(log, 'compaction')).toMatchObject([{ usage_is_partial: null }]);
  });

  test('without a usage record a compaction has no spend, and the size estimate after it is none', async () => {
    const log = new CodexLog().turn('One', 'First', spent(100, 10));
    log.line('compacted', { message: 'So far' });
    log.last = { ...codexUsage({}), total_tokens: 5000 };
    log.resendCount();
    const { events } = await decode(log.records);
    expect(events.slice(3)).toMatchObject([{ type: 'compaction', input_tokens: null, usage_is_partial: true }]);
  });

  test('a total that drops after a resume is a new baseline', async () => {
    const log = new CodexLog().turn('One', 'First', spent(900, 90));
    log.total = codexUsage({});
    expect(await outputsOf(log.turn('Two', 'Second', spent(200, 20)))).toEqual([90, 20]);
  });

  test('a total that starts again counts, also where it passes through its old values', async () => {
    const log = new CodexLog().turn('One', 'First').turn('Two', 'Second');
    log.total = codexUsage({});
    log.turn('One', 'First').turn('Two', 'Second').resendCount();
    expect(await outputsOf(log)).toEqual([10, 10, 10, 10]);
  });

  test('of two totals that interleave, each can be sent again at any time', async () => {
    const log = new CodexLog().turn('One', 'First', spent(900, 90));
    const first = { total_token_usage: log.total, last_token_usage: log.last };
    log.total = codexUsage({});
    log.turn('Two', 'Second', spent(200, 20));
    log.event('token_count', { info: first });
    log.resendCount();
    log.prompt('Three');
    log.message('assistant', 'Third');
    log.event('token_count', { info: first });
    log.total = first.total_token_usage;
    log.count({ input: 950, output: 30 });
    log.event('token_count', { info: first });
    expect(await outputsOf(log)).toEqual([90, 20, 30]);
  });

  test.each([
    ['output_tokens', { input_tokens: 100, cache_read_tokens: 50, output_tokens: null, usage_is_partial: true }],
    ['input_tokens', { cache_read_tokens: 50, output_tokens: 10, usage_is_partial: true }],
    ['cached_input_tokens', { input_tokens: 150, output_tokens: 10 }],
  ])('odd %s in a usage record cost that count, and its twin is still no second response', async (field, usage) => {
    const log = new CodexLog({ usageRecords: true }).turn('One', 'First', {
      usage: { input: 100, read: 50, output: 10 },
    });
    log.records.find(({ type }) => type === 'token_usage_record').payload.usage[field] = -1;
    expect(await eventsOf(log, 'assistant_message')).toMatchObject([usage]);
  });

  test('the service tier follows the settings, from the next turn on', async () => {
    const log = new CodexLog().turn('One', 'First');
    const set = (service_tier) => log.event('thread_settings_applied', { thread_settings: { service_tier } });
    set('priority');
    log.prompt('Two');
    log.call('exec_command', { cmd: 'ls' }, exited(0, ''));
    set('default');
    log.reply('Second');
    for (const next of ['flex', 'fast', undefined, undefined]) {
      log.turn('More', 'Done');
      set(next);
    }
    const tiers = (await eventsOf(log, 'assistant_message')).map((event) => event.service_tier);
    expect(tiers).toEqual([null, 'priority', 'priority', 'standard', 'flex', 'priority', null]);
  });
});

describe('in a dataset', () => {
  const start = (options) =>
    new CodexLog(options).turn('One', 'First', spent(5000, 500)).turn('Two', 'Second', spent(6000, 600));
  const spawned = (parent) => ({ source: { subagent: { thread_spawn: { parent_thread_id: parent.id } } } });
  const work = (child) => {
    child.prompt('Your task');
    child.resendCount();
    child.reply('Done', spent(70, 7));
    return child;
  };

  const parent = start();
  const replaying = work(parent.fork(spawned(parent)));
  const absent = start();
  const orphan = work(absent.fork(spawned(absent)));
  const pointer = work(parent.fork({ copies: () => false, history_base: { thread_id: parent.id } }));
  const old = start({ turnIds: false });
  const headless = ({ type }) => type !== 'session_meta';
  const siblings = [2000, 3000].map((delay) => work(old.fork({ start: old.now + delay, copies: headless })));
  const archived = start();

  const migrate = (child) => {
    child.header.subagent_history_start_ordinal = child.records.length;
    return child;
  };
  const migrated = [true, false].flatMap((turnIds) => {
    const above = start({ paginated: true, turnIds });
    const fresh = new CodexLog({ start: above.now, paginated: true, turnIds, ...spawned(above) });
    const resumed = migrate(work(above.fork({ start: above.now + 4000, ...spawned(above) })));
    resumed.event('thread_settings_applied', {});
    return [migrate(fresh.turn('Your task', 'Done', spent(70, 7))), migrate(work(above.fork(spawned(above)))), resumed];
  });

  const imported = new CodexLog({ turnIds: false });
  imported.event('task_started', { turn_id: 'external-import-turn-1' });
  imported.turn('Asked elsewhere', 'Answered elsewhere', spent(0, 0));
  imported.event('task_complete', { turn_id: 'external-import-turn-1' });
  imported.turnIds = true;
  imported.turn('Go on', 'Done', spent(70, 7));

  const compacted = start();
  compacted.line('compacted', { message: 'So far' });

  const thread = new CodexLog().id;
  const stream = (text, total) => execStream(thread, [{ type: 'agent_message', text }], total);

  const logs = useLogs({
    ...Object.fromEntries([parent, replaying, orphan, pointer, old, ...siblings].map((log) => [log.name, log.records])),
    ...Object.fromEntries([...migrated, imported, compacted].map((log) => [log.name, log.records])),
    'run-1.jsonl': stream('First', { input: 1000, output: 90 }),
    'run-2.jsonl': stream('Second', { input: 3000, output: 20 }),
    [`${archived.name}.zst`]: zstd(jsonl(archived.records)),
    'history.jsonl': [{ session_id: parent.id, ts: 1772442000, text: 'One' }],
  });
  const own = async ({ id }) =>
    (await logs.rows('SELECT n_turns, input_tokens, output_tokens FROM sessions WHERE session_id = $1', [id]))[0];
  const OWN_WORK = { n_turns: 1, input_tokens: 70, output_tokens: 7 };

  test("a sub-agent's restamped copy of its parent is not counted, with or without the parent", async () => {
    expect([await own(replaying), await own(orphan)]).toEqual([OWN_WORK, OWN_WORK]);
    expect(await own(parent)).toEqual({ n_turns: 2, input_tokens: 11_000, output_tokens: 1100 });
  });

  test("a child whose counters start from its parent's counts only its own responses", async () => {
    expect(await own(pointer)).toEqual(OWN_WORK);
  });

  test('a copy with no second header is found from the parent, and siblings that spent the same both count', async () => {
    expect([await own(siblings[0]), await own(siblings[1])]).toEqual([OWN_WORK, OWN_WORK]);
  });

  test('a migrated sub-agent keeps its own work, although its header calls the whole file a copy', async () => {
    for (const child of migrated) expect(await own(child)).toEqual(OWN_WORK);
  });

  test("turns imported from another agent are not Codex's, and those after them are", async () => {
    expect(await own(imported)).toEqual(OWN_WORK);
  });

  test('a compaction whose request is not logged makes the sums lower bounds', async () => {
    const partial = 'SELECT n_partial_usage FROM sessions WHERE session_id = $1';
    expect(await logs.rows(partial, [compacted.id])).toEqual([{ n_partial_usage: 1 }]);
  });

  test("a thread's total that starts again in another stream counts whole", async () => {
    const sums = 'SELECT sum(input_tokens) AS input, sum(output_tokens) AS output FROM sessions WHERE log_id = $1';
    expect(await logs.rows(sums, [thread])).toEqual([{ input: 4000, output: 110 }]);
  });

  test('a zstd rollout is read, and a file that is none is reported', async () => {
    expect(await own(archived)).toMatchObject({ output_tokens: 1100 });
    expect(await logs.column("SELECT source_file FROM files WHERE status = 'skipped'")).toEqual(['logs/history.jsonl']);
  });
});

describe('the conversation', () => {
  test.each([false, true])('a prompt is written twice and counts once (paginated: %s)', async (paginated) => {
    const log = new CodexLog({ paginated });
    log.message('user', '<environment_context><cwd>/w</cwd></environment_context>');
    log.turn('Again', 'First').turn('Again', 'Second');
    const prompt = { content_text: 'Again', author: 'human' };
    expect(await eventsOf(log, 'user_message')).toMatchObject([prompt, prompt]);
    expect(await eventsOf(log, 'assistant_message')).toMatchObject([
      { content_text: 'First' },
      { content_text: 'Second' },
    ]);
  });

  test('the replacement history is what the model sees after a compaction, and no new prompts', async () => {
    const log = new CodexLog().turn('One', 'First');
    const item = (text) => ({ type: 'message', role: 'user', content: [{ type: 'input_text', text }] });
    log.line('compacted', { message: 'So far', replacement_history: [item('One'), item('So far')] });
    log.event('context_compacted');
    const { events } = await decode(log.turn('Two', 'Second').records);
    expect(textsSeen(events)).toEqual(['One', 'So far', 'Two', 'Second']);
    expect([ofType(events, 'user_message').length, ofType(events, 'compaction').length]).toEqual([2, 1]);
  });

  test('a rollback hides turns that were paid for', async () => {
    const log = new CodexLog().turn('One', 'First').turn('Wrong turn', 'Lost');
    log.event('thread_rolled_back', { num_turns: 1 });
    const { events } = await decode(log.turn('Two', 'Second').records);
    expect(textsSeen(events)).toEqual(['One', 'First', 'Two', 'Second']);
    expect(total(events, 'output_tokens')).toBe(30);
  });

  test('the three records of one key press are one interruption', async () => {
    const log = new CodexLog();
    log.prompt('Build');
    log.result(log.reply(null, { calls: [['exec_command', { cmd: 'make' }]] })[0], 'aborted by user after 1.7s');
    log.message('user', '<turn_aborted>Stopped</turn_aborted>');
    log.event('turn_aborted', { reason: 'interrupted' });
    const { sessions, events } = await decode(log.records);
    expect(events.slice(4)).toMatchObject([
      { outcome: 'cancelled' },
      { type: 'context' },
      { type: 'interruption', cause_seq: 2 },
    ]);
    expect(sessions[0].ending).toBe('interrupted');
  });

  test.each([
    ['a line of type item', (payload) => ({ type: 'item', payload })],
    ['an item nested in its payload', (item) => ({ type: 'response_item', payload: { item } })],
  ])('%s is read', async (_, wrap) => {
    const log = new CodexLog();
    log.add(wrap({ type: 'message', role: 'user', content: [{ type: 'input_text', text: 'One' }] }));
    expect(await eventsOf(log, 'user_message')).toMatchObject([{ content_text: 'One' }]);
  });

  test('the last name in the index is the title', async () => {
    const log = new CodexLog().turn('One', 'First');
    const index = ['Old', 'New'].map((thread_name) => ({ id: log.id, thread_name }));
    const beside = { '../../../../session_index.jsonl': [...index, { id: 'other', thread_name: 'Other' }] };
    expect((await decode(log.records, { beside })).sessions[0].title).toBe('New');
  });

  test('a header with no id after an empty rollout is no parent', async () => {
    const empty = new CodexLog();
    const { sessions } = await decode([...empty.records, ...new CodexLog({ id: null }).turn('One', 'First').records]);
    expect(sessions).toMatchObject([{ log_id: null, relation: null }]);
  });
});

describe('tools', () => {
  test.each([
    ['shell', '{"output":"","metadata":{"exit_code":1}}', 'error', 1],
    ['shell_command', 'Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 7', 'ok', 0],
    ['exec_command', exited(2, 'No such file'), 'error', 2],
    ['exec_command', 'Chunk ID: 1\nWall time: 1 seconds\nProcess running with session ID 5\nOutput:\n', null, null],
    ['exec_command', 'exec command rejected by user', 'declined', null],
    ['apply_patch', 'apply_patch verification failed: no such line', 'error', null],
    ['spawn_agent', '{"agent_id":"019d7e2f-0041-7310-951c-000000000001"}', 'ok', null],
    ['list_mcp_resources', '{"resources":[]}', null, null],
  ])('%s answering %j is %s', async (name, output, outcome, exit_code) => {
    const log = new CodexLog();
    log.result(log.reply(null, { calls: [[name, {}]] })[0], output);
    expect(await eventsOf(log, 'tool_result')).toMatchObject([{ outcome, exit_code }]);
  });

  test('a script fails if a command inside it does, and has the kind of its commands', async () => {
    const log = new CodexLog({ paginated: true });
    log.prompt('Check');
    const run = (header, ...codes) => {
      const [call] = log.reply(null, { calls: [['exec', 'await tools.exec_command({ cmd })']] });
      for (const exit_code of codes) {
        log.completed('CommandExecution', {
          id: `exec-${log.now}`,
          status: exit_code ? 'failed' : 'completed',
          exit_code,
        });
      }
      log.result(call, [{ type: 'input_text', text: `${header}\nWall time 0.1 seconds\nOutput:\n` }]);
    };
    run('Script completed', 0, 3);
    run('Script completed', 0);
    run('Script failed');
    expect((await eventsOf(log, 'tool_result')).map((event) => `${event.tool_kind} ${event.outcome}`)).toEqual([
      'shell error',
      'shell ok',
      'shell error',
    ]);
    expect((await eventsOf(log, 'nested_call')).map((event) => event.exit_code)).toEqual([0, 3, 0]);
  });
});

describe('an exec stream', () => {
  const run = (input, output) => execStream('thread', [{ type: 'agent_message', text: 'Done' }], { input, output });

  test("a resumed turn counts the growth of the thread's total, and a first total is labelled cumulative", async () => {
    const { events } = await decode([...run(22_000_000, 9000), ...run(22_000_400, 9001)]);
    expect(ofType(events, 'usage')).toMatchObject([
      { input_tokens: 22_000_000, details: '{"cumulative":true}' },
      { input_tokens: 400, output_tokens: 1, details: null },
    ]);
  });

  test('a total in which any count falls has started again', async () => {
    const { events } = await decode([...run(1000, 90), ...run(3000, 20)]);
    expect(ofType(events, 'usage')).toMatchObject([{ input_tokens: 1000 }, { input_tokens: 3000, output_tokens: 20 }]);
  });

  test('a count that one total lacks is made up by the next', async () => {
    const { events } = await decode([...run(100, 10), ...run(200, -1), ...run(300, 30)]);
    expect([total(events, 'input_tokens'), total(events, 'output_tokens')]).toEqual([300, 30]);
  });

  test('the stream of 0.39 is reported as not read', async () => {
    const messages = [{ type: 'task_started' }, { type: 'agent_message', message: 'Done' }];
    const { report } = await decode([
      { model: 'gpt-5' },
      { prompt: 'One' },
      ...messages.map((msg) => ({ id: '0', msg })),
    ]);
    expect(report.status).toBe('skipped');
  });

  test.each([
    ['alone', []],
    ['after its error line', [{ type: 'error', message: 'Quota' }]],
  ])('a failed turn %s is one API error', async (_, before) => {
    const failure = { type: 'turn.failed', error: { message: 'Quota' } };
    const { sessions, events } = await decode([...run(1, 1).slice(0, 2), ...before, failure]);
    expect(ofType(events, 'api_error')).toMatchObject([{ content_text: 'Quota' }]);
    expect(sessions[0].ending).toBe('error');
  });
});
