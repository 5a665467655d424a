// Every case is a folder of one conversion. `session('case/file')` finds a session by the file that it came from.
import { describe, expect, test } from 'vitest';
import { BREACHES, useLogs } from '../support/datasets';
import { agentStep, trajectory, userStep } from '../support/writers/atif';
import { ClaudeLog } from '../support/writers/claude-code';
import { CodexLog, execStream } from '../support/writers/codex';
import { uuid, uuidV7 } from '../support/writers/log';
import { PiLog } from '../support/writers/pi';

const files = {};
const logs = useLogs(files);

function put(folder, contents) {
  for (const [name, log] of Object.entries(contents)) files[`${folder}/${name}`] = structuredClone(log.records ?? log);
}

const sessionsIn = (path) => logs.rows('FROM sessions WHERE source_file = $1 ORDER BY session_id', [`logs/${path}`]);
const session = async (path) => (await sessionsIn(path))[0];
const file = async (path) => (await logs.rows('FROM files WHERE source_file = $1', [`logs/${path}`]))[0];
const events = async (path) =>
  logs.rows('FROM events WHERE session_id = $1 ORDER BY seq', [(await session(path)).session_id]);
const replayed = async (path) => (await events(path)).filter((event) => event.is_replay).map((event) => event.seq);
const outputs = (folder) =>
  logs.column('SELECT output_tokens FROM sessions WHERE starts_with(source_file, $1) ORDER BY source_file', [
    `logs/${folder}/`,
  ]);

const spent = (output, fields = {}) => ({ usage: { input: 1000 + output, output }, ...fields });
const piLog = (header?) => new PiLog(header).turn('One', 'First', spent(100));
const claudeLog = (options?) => new ClaudeLog(options).turn('One', 'First', spent(100));
const hashed = (id) => expect.stringMatching(new RegExp(`^${id}~[0-9a-f]{12}$`));
const duplicateOf = (path) => ({ status: 'duplicate', n_sessions: 0, n_duplicates: 1, duplicate_of: `logs/${path}` });

describe('inherited events', () => {
  const parent = piLog();
  put('present', {
    fork: parent.fork().turn('Two', 'Second', spent(20)),
    parent: parent.turn('Other', 'Way', spent(3)),
  });

  test('are replays when their origin is there, and keep their own usage aside', async () => {
    const [prompt, response, own] = await events('present/fork');
    expect(prompt).toMatchObject({ is_inherited: true, is_replay: true, turn: 0 });
    expect(response).toMatchObject({ is_replay: true, input_tokens: null, output_tokens: null, cost: null });
    expect(JSON.parse(response.logged_usage)).toMatchObject({ input_tokens: 1100, output_tokens: 100 });
    expect(own).toMatchObject({ is_inherited: false, is_replay: false, turn: 1, logged_usage: null });
    expect(await session('present/fork')).toMatchObject({
      relation: 'fork',
      parent_session_id: parent.id,
      parent_seq: 1,
      root_session_id: parent.id,
      n_events: 2,
      output_tokens: 20,
      started_at: own.timestamp,
    });
  });

  const absent = piLog();
  put('absent', { a: absent.fork({ start: absent.now + 9000 }).turn('Two', 'Second', spent(20)) });
  put('absent', { b: absent.fork({ start: absent.now + 5000 }).turn('Three', 'Third', spent(3)) });

  test('count once, in the oldest fork, when they are faithful and their origin is absent', async () => {
    expect(await outputs('absent')).toEqual([20, 103]);
    expect((await events('absent/b'))[1]).toMatchObject({ is_inherited: true, is_replay: false });
    const lineage = { relation: 'fork', parent_session_id: absent.id, root_session_id: absent.id, parent_seq: null };
    expect([await session('absent/a'), await session('absent/b')]).toMatchObject([lineage, lineage]);
  });

  const grandparent = piLog();
  const missing = grandparent.fork().turn('Two', 'Second', spent(20));
  put('grandparent', { a: grandparent, c: missing.fork().turn('Three', 'Third', spent(3)) });

  test("are split between a grandparent and the only record of the missing parent's work", async () => {
    expect(await outputs('grandparent')).toEqual([100, 23]);
    expect(await session('grandparent/c')).toMatchObject({
      parent_session_id: missing.id,
      root_session_id: grandparent.id,
    });
  });

  const unseen = new CodexLog().turn('One', 'First', spent(100));
  put('unfaithful', { fork: unseen.fork().turn('Two', 'Second', spent(20)) });

  test('are replays even without their origin when the format restamps them', async () => {
    expect(await session('unfaithful/fork')).toMatchObject({
      n_turns: 1,
      output_tokens: 20,
      root_session_id: unseen.id,
    });
  });

  const old = new CodexLog({ turnIds: false }).turn('One', 'First', spent(100));
  const oldFork = old.fork({ copies: ({ type }) => type !== 'session_meta' }).turn('Two', 'Second', spent(20));
  put('totals', { fork: oldFork, parent: old.turn('Other', 'Way', spent(3)) });

  test("reach as far as the running totals follow the parent's, in a Codex fork with no turn ids", async () => {
    expect(await outputs('totals')).toEqual([20, 103]);
    expect(await replayed('totals/fork')).toEqual([0, 1]);
    expect(await session('totals/fork')).toMatchObject({ parent_seq: 1, n_turns: 1 });
  });

  const base = new CodexLog({ paginated: true }).turn('One', 'First', spent(100));
  const history_base = { thread_id: base.id, end_ordinal_exclusive: base.records.length };
  const pointer = base.fork({ copies: () => false, history_base }).turn('Two', 'Second', spent(20));
  put('pointer', { fork: pointer, parent: base.turn('Other', 'Way', spent(3)) });

  test('are none in a fork that only points at the place in its parent', async () => {
    expect(await replayed('pointer/fork')).toEqual([]);
    expect(await session('pointer/fork')).toMatchObject({ relation: 'fork', parent_seq: 2, output_tokens: 20 });
  });
});

describe('an unmarked copy of a response', () => {
  const owner = new ClaudeLog();
  owner.prompt('One');
  owner.result(owner.reply(null, spent(100, { calls: [['Bash', { command: 'ls' }]] }))[0], 'a.txt');
  const copy = owner.fork().turn('Two', 'Second', spent(20));
  copy.records[0].uuid = copy.records[1].parentUuid = uuid();
  put('unmarked', { copy, owner });

  test('is a replay with its calls, its results and all before it, and makes its session a fork', async () => {
    expect(await replayed('unmarked/copy')).toEqual([0, 1, 2, 3]);
    expect(await session('unmarked/copy')).toMatchObject({
      relation: 'fork',
      parent_session_id: owner.id,
      parent_seq: 3,
    });
    expect(await session('unmarked/owner')).toMatchObject({
      relation: null,
      root_session_id: owner.id,
      n_tool_calls: 1,
    });
  });

  const trunk = piLog();
  const branched = trunk.fork({ start: trunk.header.timestamp, parentSession: undefined });
  const { leaf } = trunk;
  branched.turn('Aside', 'Only here', spent(3)).now += 60_000;
  trunk.turn('Two', 'Second', spent(20));
  branched.records.push(...trunk.records.slice(-2));
  branched.leaf = leaf;
  put('branch', { copy: branched.turn('Three', 'Third', spent(4)), owner: trunk });

  test('leaves an earlier line of another branch alone', async () => {
    expect(await replayed('branch/copy')).toEqual([0, 1, 4, 5]);
    expect(await outputs('branch')).toEqual([7, 120]);
  });

  const nameless = new PiLog({ version: 2 }).turn('One', 'First', spent(100));
  const again = nameless.fork({ start: nameless.header.timestamp, parentSession: undefined });
  put('moment', { a: nameless, b: again.turn('Two', 'Second', spent(200)) });

  test('is known by its millisecond where responses have no ids', async () => {
    expect(await outputs('moment')).toEqual([100, 200]);
  });

  const early = new ClaudeLog().turn('One', 'First', spent(100, { early: 2, closes: false }));
  const fuller = early.fork();
  Object.assign(fuller.records[1].message, { stop_reason: 'end_turn' }).usage.output_tokens = 100;
  put('fullest', { a: early, b: fuller.turn('Two', 'Second', spent(20)) });

  test('gives the owner its usage if that is the fullest', async () => {
    expect(await outputs('fullest')).toEqual([100, 20]);
    const [, response] = await events('fullest/a');
    expect(response.usage_is_partial).toBe(false);
    expect(JSON.parse(response.logged_usage)).toMatchObject({ output_tokens: 2, usage_is_partial: true });
  });
});

describe('the owner of a response is', () => {
  const source = claudeLog();
  const marked = source.fork();
  for (const record of marked.records) record.forkedFrom = { sessionId: uuid() };
  const unmarked = source.fork();
  put('unmarked-first', { a: marked.turn('Two', 'Second', spent(20)), b: unmarked.turn('Three', 'Third', spent(300)) });

  test('an unmarked copy before an inherited one', async () => {
    expect(await outputs('unmarked-first')).toEqual([20, 400]);
  });

  const oldest = piLog();
  const younger = oldest.fork({ start: Date.parse(oldest.header.timestamp) + 1, parentSession: undefined });
  put('oldest', { a: younger, b: oldest.turn('Two', 'Second', spent(20)) });

  test('then the one created first', async () => {
    expect(await outputs('oldest')).toEqual([null, 120]);
  });

  const shared = claudeLog();
  const goingOn = (id, delay, output) =>
    shared.fork({ id, start: shared.now + delay }).turn('Two', 'Second', spent(output));
  const [low, high] = [uuid(), uuid()].sort();
  put('ends-first', { a: goingOn(low, 90_000, 20), b: goingOn(high, 1000, 3) });

  test('then the one that ends first', async () => {
    expect(await outputs('ends-first')).toEqual([20, 103]);
  });

  const tied = claudeLog();
  const [least, other] = [uuid(), uuid()].sort();
  put('least-id', { a: tied.fork({ id: other }), b: tied.fork({ id: least }) });

  test('then the one with the least id', async () => {
    expect(await outputs('least-id')).toEqual([null, 100]);
  });
});

describe('no copy is proved by', () => {
  const withId = (responseId, options = {}, usage = spent(100).usage) =>
    new PiLog(options).turn('One', 'First', { usage, responseId });
  const start = '2025-06-01T09:00:00.120Z';
  const pairs = {
    'equal counts and text': [piLog(), piLog()],
    'a short id': [withId('item_0'), withId('item_0')],
    'a counter as id': [withId('chatcmpl-123'), withId('chatcmpl-123')],
    'one id with two models': [withId('msg_01TwoModels'), withId('msg_01TwoModels', { model: 'claude-haiku-4-5' })],
    'one id with two prompts': [withId('msg_01TwoPrompts'), withId('msg_01TwoPrompts', {}, { input: 7, output: 100 })],
    'one id with no prompt': [0, 1].map(() => withId('msg_01NoPrompt', {}, { output: 100 })),
    'one millisecond with two ids': [piLog({ start }), piLog({ start })],
  };
  for (const [name, [a, b]] of Object.entries(pairs)) put(name, { a, b });

  test.each(Object.keys(pairs))('%s', async (name) => {
    expect(await outputs(name)).toEqual([100, 100]);
  });
});

describe('a duplicate', () => {
  const upload = piLog({ id: 'not-a-uuid' });
  put('bytes', { a: upload, b: upload, c: upload });

  test('has identical bytes, whatever its id, and the least file is kept', async () => {
    expect(await outputs('bytes')).toEqual([100]);
    expect([await file('bytes/b'), await file('bytes/c')]).toMatchObject([
      duplicateOf('bytes/a'),
      duplicateOf('bytes/a'),
    ]);
  });

  const growing = claudeLog();
  put('prefix', { a: growing });
  put('prefix', { b: growing.turn('Two', 'Second', spent(20)) });
  growing.prompt('Unanswered');
  put('prefix', { c: growing });

  test('holds no response that the other lacks, and the one with more events is kept', async () => {
    expect(await session('prefix/c')).toMatchObject({ session_id: growing.id, n_turns: 3, output_tokens: 120 });
    expect([await file('prefix/a'), await file('prefix/b')]).toMatchObject([
      duplicateOf('prefix/c'),
      duplicateOf('prefix/c'),
    ]);
  });

  const whole = piLog();
  put('redacted', { a: JSON.parse(JSON.stringify(whole.records).replace('"First"', '"*"')), b: whole });

  test('with as many events loses if it has fewer characters', async () => {
    expect(await file('redacted/a')).toMatchObject(duplicateOf('redacted/b'));
  });

  const [pi, claude, codex] = [piLog(), claudeLog(), new CodexLog().turn('One', 'First', spent(100))];
  put('pi-stream', { a: pi.stream(), b: pi });
  put('claude-stream', { a: claude.stream(), b: claude });
  put('codex-stream', { a: execStream(codex.id, [], spent(100).usage), b: codex });

  test.each(['pi-stream', 'claude-stream', 'codex-stream'])('is a stream beside its log: %s', async (folder) => {
    expect(await outputs(folder)).toEqual([100]);
    expect(await file(`${folder}/a`)).toMatchObject(duplicateOf(`${folder}/b`));
  });

  const converted = ({ id }) => trajectory([userStep('One'), agentStep('First', 1100, 100)], { session_id: id });
  const result = { task_name: 'fix-build', verifier_result: { rewards: { reward: 1 } } };
  const native = claudeLog();
  put('conversion', { 'agent/trajectory.json': converted(native), 'result.json': result, native });

  test('is an ATIF copy of a native session, which takes its task and reward', async () => {
    expect(await file('conversion/agent/trajectory.json')).toMatchObject(duplicateOf('conversion/native'));
    expect(await session('conversion/native')).toMatchObject({ session_id: native.id, task: 'fix-build', reward: 1 });
  });

  const streamed = claudeLog();
  put('no-native', { a: streamed.stream(), b: converted(streamed) });

  test('is the stream, when there is only a conversion beside it', async () => {
    expect(await file('no-native/a')).toMatchObject(duplicateOf('no-native/b'));
    expect(await session('no-native/b')).toMatchObject({ session_id: hashed(streamed.id), log_id: streamed.id });
  });

  const twice = piLog();
  put('joined', { a: [...twice.records, ...piLog().records, ...twice.records] });

  test('can lie in the same file as the session that is kept', async () => {
    expect(await file('joined/a')).toMatchObject({ status: 'converted', n_sessions: 2, n_duplicates: 1 });
  });

  test('leaves none of its text behind', async () => {
    expect(await logs.value("SELECT count(*) FROM content WHERE content_text = '*'")).toBe(0);
  });
});

describe('other files with the same id', () => {
  const first = claudeLog();
  const later = first.fork({ id: first.id }).turn('Two', 'Second', spent(20));
  put('continued', { a: later, b: first.turn('Other', 'Way', spent(3)) });

  test('are continuations, and what they share is a replay', async () => {
    expect(await session('continued/b')).toMatchObject({ session_id: first.id, relation: null, output_tokens: 103 });
    expect(await session('continued/a')).toMatchObject({
      session_id: hashed(first.id),
      log_id: first.id,
      relation: 'continuation',
      parent_session_id: first.id,
      parent_seq: 1,
      root_session_id: first.id,
      n_turns: 1,
      output_tokens: 20,
    });
  });

  const thread = new CodexLog().turn('One', 'First', spent(100));
  const reverted = {
    id: thread.id,
    forked_from_id: undefined,
    history_base: { thread_id: thread.id },
    copies: () => false,
  };
  put('reverted', { a: thread, b: thread.fork(reverted).turn('Two', 'Second', spent(20)) });

  test('may share nothing, as a Codex thread after a revert', async () => {
    expect(await outputs('reverted')).toEqual([100, 20]);
    expect(await session('reverted/b')).toMatchObject({ relation: 'continuation', parent_session_id: thread.id });
  });

  const id = uuidV7(Date.UTC(2026, 0));
  const run = (text, input, output) => execStream(id, [{ type: 'agent_message', text }], { input, output });
  put('resumed', { a: run('Then this', 2500, 120), b: run('First', 1000, 100) });
  const sameId = uuidV7(Date.UTC(2026, 1));
  const done = (input, output) => execStream(sameId, [{ type: 'agent_message', text: 'Done' }], { input, output });
  put('resumed-alike', { a: done(2500, 120), b: done(1000, 100) });

  test.each(['resumed', 'resumed-alike'])(
    "count only the growth of a thread's total over its streams: %s",
    async (folder) => {
      expect(await session(`${folder}/a`)).toMatchObject({
        relation: 'continuation',
        input_tokens: 1500,
        output_tokens: 20,
      });
      expect(await session(`${folder}/b`)).toMatchObject({ relation: null, input_tokens: 1000, output_tokens: 100 });
    },
  );

  put('weak', { a: piLog({ id: 'session-1' }), b: piLog({ id: 'session-1' }) });

  test('are unrelated if the id is not unique by form', async () => {
    const unrelated = { session_id: hashed('session-1'), log_id: 'session-1', relation: null, output_tokens: 100 };
    expect([await session('weak/a'), await session('weak/b')]).toMatchObject([unrelated, unrelated]);
  });
});

describe('lineage', () => {
  const spawn = (parent) => {
    const [call] = parent.reply(null, spent(5, { calls: [['Agent', { prompt: 'Help' }]] }));
    const child = parent.subagent({ agentId: `agent${parent.now}` }).turn('Help', 'Helped', spent(20));
    parent.result(call, 'Helped', { toolUseResult: { agentId: child.envelope.agentId } });
    return child;
  };
  const idOf = (agent) => `${agent.id}/${agent.envelope.agentId}`;
  const main = claudeLog();
  const child = spawn(main);
  const grandchild = spawn(child);
  put('nested', { main, child, grandchild });

  test('a sub-agent is named after its session, and hangs off the call that started it', async () => {
    const below = { relation: 'subagent', parent_seq: 3, root_session_id: main.id };
    expect([await session('nested/child'), await session('nested/grandchild')]).toMatchObject([
      { ...below, session_id: idOf(child), parent_session_id: main.id },
      { ...below, session_id: idOf(grandchild), parent_session_id: idOf(child) },
    ]);
    expect(await session('nested/main')).toMatchObject({ output_tokens: 105, root_session_id: main.id });
  });

  const orphan = spawn(claudeLog());
  const top = uuidV7(Date.UTC(2026, 0));
  const deep = new CodexLog({ parent_thread_id: uuidV7(Date.UTC(2026, 1)), session_id: top }).turn('Help', 'Helped');
  put('orphans', { claude: orphan, codex: deep });

  test('the root is named even if it was not converted', async () => {
    expect(await session('orphans/claude')).toMatchObject({ parent_session_id: orphan.id, root_session_id: orphan.id });
    expect(await session('orphans/codex')).toMatchObject({ session_id: deep.id, root_session_id: top });
  });

  for (const folder of ['here', 'there']) {
    const parent = piLog({ id: 'parent' });
    put(folder, { parent, child: parent.fork({ id: 'child' }).turn('Two', 'Second', spent(20)) });
  }

  test.each(['here', 'there'])('a parent with a weak id is the one nearest by: %s', async (folder) => {
    const { session_id } = await session(`${folder}/parent`);
    expect(await session(`${folder}/child`)).toMatchObject({ parent_session_id: session_id, output_tokens: 20 });
  });

  const lost = piLog({ id: 'parent' });
  put('elsewhere', { child: lost.fork({ id: 'child' }).turn('Two', 'Second', spent(20)) });

  test("a stranger with the parent's weak id takes none of a fork's history", async () => {
    expect(await outputs('elsewhere')).toEqual([120]);
  });

  const [x, y, z] = [uuid(), uuid(), uuid()];
  const childOf = (id, parent) => piLog({ id, parentSession: `${parent}.jsonl` });
  put('cycle', { x: childOf(x, y), y: childOf(y, x), z: childOf(z, z) });

  test('sessions that name each other, or themselves, as parents are all kept', async () => {
    expect(await outputs('cycle')).toEqual([100, 100, 100]);
    expect(await session('cycle/x')).toMatchObject({ parent_session_id: y, root_session_id: x });
    expect(await session('cycle/z')).toMatchObject({ parent_session_id: null, relation: null, root_session_id: z });
  });

  const one = piLog();
  const two = one.fork().turn('Two', 'Second', spent(20));
  Object.assign(one.header, { parentSession: two.name, timestamp: two.header.timestamp });
  put('mutual', { one, two });

  test('a response that two sessions each claim to have from the other is counted once', async () => {
    expect((await outputs('mutual')).reduce((sum, output) => sum + output)).toBe(120);
  });
});

test.each(Object.entries(BREACHES))('all these cases together have no %s', async (_, query) => {
  expect(await logs.value(query)).toBe(0);
});
