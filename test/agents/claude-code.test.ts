import { describe, expect, test } from 'vitest';
import { useLogs } from '../support/datasets';
import { decode, ofType, total } from '../support/decode';
import { textsSeen } from '../support/model-view';
import { ClaudeLog, claudeUsage } from '../support/writers/claude-code';
import { uuid } from '../support/writers/log';

const BLOCKS = {
  thinking: 'Look first',
  calls: [['Bash', { command: 'ls' }]],
  usage: { input: 3, read: 500, output: 212 },
};
const responsesOf = async (log) => ofType((await decode(log.records)).events, 'assistant_message');
const promptsOf = async (log) => ofType((await decode(log.records)).events, 'user_message');

describe('usage', () => {
  test('a response written as several lines counts once', async () => {
    expect(await responsesOf(new ClaudeLog().turn('Go', 'Listing', BLOCKS))).toMatchObject([
      { input_tokens: 3, cache_read_tokens: 500, output_tokens: 212, usage_is_partial: false },
    ]);
  });

  test('the largest output count is kept, with the content of every line', async () => {
    const { events } = await decode(new ClaudeLog().turn('Go', 'Listing', { ...BLOCKS, early: 4 }).records);
    expect(events.slice(1)).toMatchObject([
      { output_tokens: 212, thinking: 'Look first', content_text: 'Listing', stop_reason: 'tool_use' },
      { type: 'tool_call', tool_input: '{"command":"ls"}' },
    ]);
  });

  test('lines with no requestId are still one response', async () => {
    const log = new ClaudeLog().turn('Go', 'Listing', { ...BLOCKS, requestId: undefined });
    expect(await responsesOf(log)).toMatchObject([{ output_tokens: 212 }]);
  });

  test('a response that never got its closing usage is a lower bound, and no interruption', async () => {
    const log = new ClaudeLog({ version: '2.1.17' }).turn('Go', 'A long answer', { early: 2, closes: false });
    expect((await decode(log.records)).events.slice(1)).toMatchObject([
      { output_tokens: 2, usage_is_partial: true, stop_reason: null },
    ]);
  });

  test('lower bounds are told response by response, also in a recent sub-agent', async () => {
    const log = new ClaudeLog({ version: '2.1.222' }).subagent();
    log.turn('Go', 'Cut short', { early: 2, closes: false }).turn('Go on', 'Whole', { early: 2 });
    expect((await responsesOf(log)).map((event) => event.usage_is_partial)).toEqual([true, false]);
  });

  test('advisor iterations are added once under their own model, and other iterations are not', async () => {
    const iterations = [
      { type: 'message', ...claudeUsage(BLOCKS.usage) },
      { type: 'advisor_message', model: 'claude-opus-4-6', ...claudeUsage({ input: 800, output: 90 }) },
      { type: 'fallback_message', ...claudeUsage({ input: 7, output: 7 }) },
    ];
    const message = { usage: { ...claudeUsage(BLOCKS.usage), iterations } };
    const { events } = await decode(new ClaudeLog().turn('Go', 'Listing', { ...BLOCKS, message }).records);
    expect(ofType(events, 'usage')).toMatchObject([{ model: 'claude-opus-4-6', input_tokens: 800, output_tokens: 90 }]);
    expect(total(events, 'output_tokens')).toBe(302);
  });

  test('a gateway that gives every response one id does not merge them', async () => {
    const log = new ClaudeLog();
    for (const input of [100, 200]) log.turn('Go', 'Done', { usage: { input, output: 5 }, message: { id: 'msg_0' } });
    expect((await responsesOf(log)).map((event) => event.input_tokens)).toEqual([100, 200]);
  });

  test("a compaction's request is read from the side calls", async () => {
    const log = new ClaudeLog().turn('One', 'First');
    const side = log.subagent({ agentId: 'model-calls' });
    const call = { type: 'model_call', source: 'compact' };
    side.line('attachment', { attachment: { ...call, sent: { model: 'claude-haiku-4-5' } } });
    side.line('attachment', { attachment: { ...call, came: { usage: claudeUsage({ input: 900, output: 80 }) } } });
    log.compact('So far');
    const beside = { [`${log.id}/subagents/model-calls/calls.jsonl.record`]: side.records };
    expect(ofType((await decode(log.records, { beside })).events, 'usage')).toMatchObject([
      { subtype: 'compaction', model: 'claude-haiku-4-5', output_tokens: 80 },
    ]);
  });
});

describe('in a dataset', () => {
  const original = new ClaudeLog().turn('One', 'First', { usage: { input: 100, output: 40 } });
  const background = original.fork({ sessionKind: 'bg' }).turn('Two', 'Second', { usage: { input: 150, output: 2 } });

  const main = new ClaudeLog().turn('One', 'First', { usage: { input: 100, output: 40 } });
  const aside = main.subagent();
  aside.records = main.records.map((record) => ({ ...record, ...aside.envelope, requestId: 'req_011Another' }));
  aside.leaf = main.leaf;
  aside.turn('By the way?', 'Yes', { usage: { input: 150, output: 2 } });
  main.turn('Two', 'Second', { usage: { input: 170, output: 300 } });

  const tiers = new ClaudeLog().turn('Go', 'Done', { usage: { write: 30_000, write1h: 20_000 } });
  const torn = new ClaudeLog().turn('Half an emoji: \ud83d', null, { calls: [['Bash', { command: 'echo \udc00' }]] });

  const all = [original, background, main, aside, tiers, torn];
  const logs = useLogs(Object.fromEntries(all.map((log) => [log.name, log.records])));
  const family = ({ id }) =>
    logs.rows(
      'SELECT relation, n_turns, output_tokens FROM sessions WHERE root_session_id = $1 ORDER BY 1 NULLS FIRST',
      [id],
    );

  test('a session sent to the background is a fork that counts only its own work', async () => {
    expect(await family(original)).toEqual([
      { relation: null, n_turns: 1, output_tokens: 40 },
      { relation: 'fork', n_turns: 1, output_tokens: 2 },
    ]);
  });

  test('the parent owns what a side file repeats under another requestId', async () => {
    expect(await family(main)).toEqual([
      { relation: null, n_turns: 2, output_tokens: 340 },
      { relation: 'subagent', n_turns: 1, output_tokens: 2 },
    ]);
  });

  test('one-hour cache writes are kept apart and priced on their own tier', async () => {
    const query = 'SELECT cache_write_tokens, cache_write_1h_tokens, cost_total FROM sessions WHERE session_id = $1';
    // 10,000 at $3.75 and 20,000 at $6 a million.
    expect(await logs.rows(query, [tiers.id])).toEqual([
      { cache_write_tokens: 30_000, cache_write_1h_tokens: 20_000, cost_total: 0.1575 },
    ]);
  });

  test('lone surrogates are replaced and their records kept', async () => {
    const query = `SELECT coalesce(content_text, tool_input ->> 'command') FROM content WHERE session_id = $1 ORDER BY seq`;
    expect(await logs.column(query, [torn.id])).toEqual(['Half an emoji: \ufffd', 'echo \ufffd']);
  });
});

describe('prompts', () => {
  test('a prompt typed during a tool call is a prompt, and a queued notification is not', async () => {
    const log = new ClaudeLog().turn('Go', null, BLOCKS);
    log.add({ type: 'queue-operation', operation: 'enqueue', content: 'Use pnpm', sessionId: log.id });
    log.line('attachment', { attachment: { type: 'queued_command', commandMode: 'prompt', prompt: 'Use pnpm' } });
    log.line('attachment', {
      attachment: { type: 'queued_command', commandMode: 'task-notification', prompt: 'Done' },
    });
    expect(await promptsOf(log)).toMatchObject([{ content_text: 'Go' }, { content_text: 'Use pnpm', author: 'human' }]);
  });

  test('what the harness wrote as the user is no prompt', async () => {
    const log = new ClaudeLog();
    log.user('Base directory for this skill', { isMeta: true });
    log.user('<bash-input>ls</bash-input>');
    log.user('<bash-stdout>a.txt</bash-stdout>');
    log.user('<task-notification>Done</task-notification>');
    log.user('Implement the following plan: ...', { planContent: '...' });
    log.turn('<ide_selection>x = 1</ide_selection>\nRename this', 'Done');
    expect(await promptsOf(log)).toMatchObject([{ content_text: 'Rename this' }]);
  });

  const TEAMMATE = 'Another Claude session sent a message:\n<teammate-message teammate_id="qa">Done</teammate-message>';

  test.each([
    `${TEAMMATE}\n\nWeigh it as a colleague's request.`,
    'Another Claude session sent a message while you were working:\n<agent-message from="a1">Hi</agent-message>',
    '<cross-session-message from="docs">Ready</cross-session-message>',
    '<channel source="chat">Deploy?</channel>',
    '[Cross-session idle notice] docs is idle',
    'Stop hook feedback:\n[./check.sh]: 2 tests fail',
    `<system-reminder>Be brief</system-reminder>\n${TEAMMATE}`,
  ])('%j is context, as a line and from the queue', async (text) => {
    const log = new ClaudeLog().turn('Go', 'Going').turn(text, 'Noted');
    log.line('attachment', { attachment: { type: 'queued_command', commandMode: 'prompt', prompt: text } });
    expect(await promptsOf(log)).toMatchObject([{ content_text: 'Go' }]);
    expect(textsSeen((await decode(log.records)).events).at(-1)).toBe(text);
  });

  test.each([
    ['Another Claude session sent a message: what does that mean?', {}],
    [`Why did I get this?\n${TEAMMATE}`, {}],
    ['<channel><title>News</title></channel> Is this valid RSS?', {}],
    [TEAMMATE, { origin: { kind: 'human' } }],
  ])('%j with %j was typed', async (text, fields) => {
    const log = new ClaudeLog();
    log.prompt(text, fields);
    expect(await promptsOf(log)).toMatchObject([{ content_text: text }]);
  });

  test('reminders before and after a prompt are no part of it', async () => {
    const reminder = '<system-reminder>Ignore <system-reminder>these</system-reminder> tags</system-reminder>';
    const log = new ClaudeLog().turn(`${reminder}\nRename this\n\n${reminder}`, 'Done');
    expect(await promptsOf(log)).toMatchObject([{ content_text: 'Rename this' }]);
  });

  test('a slash command is a prompt only if the model answers it', async () => {
    const log = new ClaudeLog();
    log.user('<command-name>/model</command-name><command-args></command-args>');
    log.user('<local-command-stdout>Set model</local-command-stdout>');
    log.turn(
      '<command-message>review</command-message><command-name>/review</command-name><command-args>42</command-args>',
      'Fine',
    );
    const { events } = await decode(log.records);
    expect(ofType(events, 'command')).toMatchObject([{ content_text: '/model' }]);
    expect(ofType(events, 'user_message')).toMatchObject([{ content_text: '/review 42' }]);
  });
});

describe('tools and failures', () => {
  const REFUSAL = "The user doesn't want to proceed with this tool use.";

  test.each([
    ['Exit code 2\nNo such file', 'error', 2],
    ['<tool_use_error>File has not been read yet</tool_use_error>', 'error', null],
    ['<tool_use_error>Sibling tool call errored</tool_use_error>', 'cancelled', null],
    [REFUSAL, 'declined', null],
    ['This command requires approval', 'declined', null],
    ['This Bash command contains multiple operations. The following part requires approval: bc', 'declined', null],
    ['Permission to use Bash with command cat <<END\nx\nEND has been denied.', 'declined', null],
    ["rm in '/etc' was blocked. For security, Claude Code may only remove files in /work", 'declined', null],
    ['PreToolUse:Bash hook error: [./guard.sh]: not on main', 'declined', null],
    ['Contains simple_expansion', 'declined', null],
    ['Exit code 1\nThis command requires approval', 'error', 1],
    ['Exit code 126\nbash: ./run: Permission denied', 'error', 126],
    ['spawn E2BIG', 'error', null],
  ])('the failed result %j is %s', async (text, outcome, exit_code) => {
    const log = new ClaudeLog();
    log.result(log.reply(null, BLOCKS)[0], text, { is_error: true });
    expect((await decode(log.records)).events.at(-1)).toMatchObject({ outcome, exit_code });
  });

  test.each([
    ['2.0.5', 'add the lock file too first', 20_000, true],
    ['2.0.5', 'Hold on, does https://example.com/a still work?', 20_000, true],
    ['2.0.5', 'nothing to commit, working tree clean', 0, false],
    ['2.0.5', 'npm: command not found', 20_000, false],
    ['2.0.5', 'Command timed out after 2m 0.0s', 120_000, false],
    ['2.0.5', 'two checks ran\none is red', 20_000, false],
    ['1.0.51', 'add the lock file too first', 20_000, false],
  ])('in %s the bare result %j after %i ms is a refusal: %s', async (version, text, wait, isRefusal) => {
    const log = new ClaudeLog({ version });
    const [call] = log.reply(null, BLOCKS);
    log.tick(wait);
    log.result(call, text, { is_error: true });
    expect((await decode(log.records)).events.slice(2)).toMatchObject(
      isRefusal ? [{ outcome: 'declined' }, { subtype: 'feedback', content_text: text }] : [{ outcome: 'error' }],
    );
  });

  test('a refusal and its marker are one interruption, and words typed with one are feedback', async () => {
    const log = new ClaudeLog();
    log.result(log.reply(null, BLOCKS)[0], `${REFUSAL} To tell you how, the user said:\nUse rg`, { is_error: true });
    log.result(log.reply(null, BLOCKS)[0], REFUSAL, { is_error: true });
    log.user([{ type: 'text', text: '[Request interrupted by user for tool use]' }]);
    const { events } = await decode(log.records);
    expect(ofType(events, 'user_message')).toMatchObject([{ subtype: 'feedback', role: null, content_text: 'Use rg' }]);
    expect(ofType(events, 'interruption')).toMatchObject([{ cause_seq: 4 }]);
  });

  test('a retried error has the words of the API and none of the response headers', async () => {
    const log = new ClaudeLog();
    log.prompt('Go');
    const headers = { 'anthropic-organization-id': 'private' };
    log.line('system', {
      subtype: 'api_error',
      error: { status: 529, headers, error: { error: { message: 'Overloaded' } } },
    });
    log.line('system', { subtype: 'api_error', error: { headers, cause: { code: 'ECONNRESET' } } });
    log.reply('API Error: 500', { usage: {}, message: { model: '<synthetic>' }, isApiErrorMessage: true });
    expect((await decode(log.records)).events.slice(1)).toMatchObject([
      { type: 'api_error', content_text: '529 Overloaded', details: null },
      { type: 'api_error', details: '{"cause":{"code":"ECONNRESET"}}' },
      { type: 'api_error', content_text: 'API Error: 500', model: null },
    ]);
  });
});

describe('the conversation', () => {
  test('parallel results hang side by side in the log, and the model saw them all', async () => {
    const log = new ClaudeLog();
    const calls = log.reply(null, { calls: ['a', 'b'].map((file_path) => ['Read', { file_path }]) });
    for (const [index, call] of calls.entries()) {
      log.leaf = log.records[index].uuid;
      log.result(call, call.input.file_path);
    }
    log.reply('Both read');
    expect(textsSeen((await decode(log.records)).events)).toEqual(['a', 'b', 'Both read']);
  });

  test('a rewind leaves a branch that is paid for and inactive', async () => {
    const log = new ClaudeLog().turn('One', 'First');
    const { leaf } = log;
    log.turn('Wrong turn', 'Lost').leaf = leaf;
    const { events } = await decode(log.turn('Two', 'Second').records);
    expect(events.filter((event) => !event.is_active).map((event) => event.content_text)).toEqual([
      'Wrong turn',
      'Lost',
    ]);
    expect(total(events, 'output_tokens')).toBe(30);
  });

  test('a compaction replaces what came before it, which stays active', async () => {
    const log = new ClaudeLog().turn('One', 'First');
    log.compact('So far');
    const { events } = await decode(log.turn('Two', 'Second').records);
    expect(textsSeen(events)).toEqual(['So far', 'Two', 'Second']);
    expect(events.filter((event) => !event.is_active)).toEqual([]);
  });

  /** Writes these lines again, and hangs the next new line under the last of them. */
  const repeat = (log, from, to) => {
    log.records.push(...log.records.slice(from, to).map((record) => ({ ...record, forkedFrom: undefined })));
    log.leaf = log.records.at(-1).uuid;
  };

  test.each([1, 2, 3, 4, 6])(
    'a second compaction under a copy of the first %i lines goes on from the end',
    async (n) => {
      const log = new ClaudeLog().turn('One', 'First').turn('Two', 'Second');
      log.compact('So far');
      log.turn('Three', 'Third');
      repeat(log, 0, n);
      log.compact('All of it');
      const { sessions, events } = await decode(log.turn('Four', 'Fourth').records);
      expect(sessions).toHaveLength(1);
      expect(events).toHaveLength(10);
      expect(events.filter((event) => !event.is_active)).toEqual([]);
      expect(textsSeen(events)).toEqual(['All of it', 'Four', 'Fourth']);
    },
  );

  test('kept lines that are written again after a compaction do not undo it', async () => {
    const log = new ClaudeLog().turn('One', 'First').turn('Two', 'Second');
    log.compact('So far', { preservedSegment: { headUuid: log.records[2].uuid } });
    repeat(log, 2, 4);
    const { events } = await decode(log.turn('Three', 'Third').records);
    expect(textsSeen(events)).toEqual(['So far', 'Two', 'Second', 'Three', 'Third']);
  });

  test('a branch that writes its copied lines again without their mark is one session', async () => {
    const origin = new ClaudeLog().turn('One', 'First').turn('Two', 'Second');
    const log = origin.fork();
    for (const record of log.records) record.forkedFrom = { sessionId: origin.id };
    repeat(log, 0, 2);
    log.leaf = origin.leaf;
    const { sessions, events } = await decode(log.turn('Three', 'Third').records);
    expect(sessions).toMatchObject([{ relation: 'fork' }]);
    expect(events.map((event) => event.is_inherited)).toEqual([true, true, true, true, false, false]);
  });

  test('a repeated response does not answer a slash command', async () => {
    const log = new ClaudeLog().turn('One', 'First');
    log.user('<command-name>/exit</command-name>');
    repeat(log, 0, 2);
    expect(await promptsOf(log)).toHaveLength(1);
  });

  test("a 1.0 sub-agent inside its parent's file is a session, tied to its call by the prompt", async () => {
    const log = new ClaudeLog({ version: '1.0.51' });
    const [call] = log.reply(null, { calls: [['Task', { prompt: 'Count files' }]] });
    log.records.push(...log.subagent({ agentId: undefined }).turn('Count files', 'Nine').records);
    log.result(call, 'Nine', { toolUseResult: { usage: claudeUsage({ input: 100, output: 10 }) } });
    const { sessions, events } = await decode(log.records);
    expect(sessions).toMatchObject([{ relation: 'subagent', parent_seq: 1 }, { session_id: log.id }]);
    expect(total(events, 'output_tokens')).toBe(20);
  });
});

describe('a stream', () => {
  test('its result supplies the output that its messages lack', async () => {
    const { events } = await decode(new ClaudeLog().turn('Go', 'Listing', BLOCKS).stream());
    expect(ofType(events, 'usage')).toMatchObject([{ subtype: 'remainder', input_tokens: 0, output_tokens: 211 }]);
    expect(total(events, 'output_tokens')).toBe(212);
  });

  /** One turn with this usage. Its result has `totals`, which are the turn's own if a new process ran it. */
  const run = (id, usage, totals = usage) => {
    const lines = new ClaudeLog({ id }).turn('Go', 'Done', { usage }).stream();
    const { modelUsage } = new ClaudeLog().turn('Go', 'Done', { usage: totals }).stream().at(-1);
    Object.assign(lines.at(-1), { uuid: uuid(), usage: claudeUsage(usage), modelUsage });
    return lines;
  };
  const ID = uuid();
  const small = { input: 10, read: 900, output: 30 };
  const large = { input: 25, read: 2000, output: 500 };
  const both = { input: 35, read: 2900, output: 530 };
  const once = run(ID, small);
  const [init, answer, result] = run(ID, small, both);
  const withSubagent = [init, { ...run(ID, large)[1], parent_tool_use_id: 'toolu_1' }, answer, result];
  const onlyResults = (lines) => lines.filter(({ type }) => type === 'result');

  test.each([
    ['run on', [...once, ...run(ID, large, both)], 2900, 530],
    ['restart lower', [...run(ID, large), ...once], 2900, 530],
    ['restart higher', [...once, ...run(ID, large)], 2900, 530],
    ['restart with a large sub-agent', [...once, ...withSubagent], 3800, 560],
    ['restart the same', [...once, ...run(ID, small)], 1800, 60],
    ['restart, then run on', [...once, ...run(ID, small), ...run(ID, large, both)], 3800, 560],
    ['restart with no messages', onlyResults([...once, ...run(ID, large)]), 2900, 530],
    ['run on with no messages', onlyResults([...once, ...run(ID, large, both)]), 2900, 530],
    ['restart after a killed run', [...once.slice(0, -1), ...run(ID, large)], 2900, 501],
    [
      'run on past an empty result',
      [...once, { ...once[2], uuid: uuid(), modelUsage: {} }, ...run(ID, large, both)],
      2900,
      530,
    ],
    ['are written twice', [...once, ...once], 900, 30],
  ])('totals that %s count once', async (_, lines, read, output) => {
    const { events } = await decode(lines);
    expect([total(events, 'cache_read_tokens'), total(events, 'output_tokens')]).toEqual([read, output]);
  });

  test('the speed and region in its result hold for the whole turn', async () => {
    const log = new ClaudeLog();
    for (let n = 0; n < 12; n++) log.reply('Step', { usage: { ...small, service: { service_tier: 'standard' } } });
    const lines = log.stream();
    lines.at(-1).usage = { service_tier: 'standard', speed: 'fast', inference_geo: 'us' };
    const { events } = await decode(lines);
    expect(events).toMatchObject(Array(13).fill({ service_tier: 'fast', inference_region: 'us' }));
  });

  test('a call that its result lists as denied is declined, whatever the words', async () => {
    const log = new ClaudeLog();
    const calls = log.reply(null, { calls: [...BLOCKS.calls, ...BLOCKS.calls] });
    for (const call of calls) log.result(call, 'Not on Fridays', { is_error: true });
    const lines = log.stream();
    lines.at(-1).permission_denials = [{ tool_name: 'Bash', tool_use_id: calls[1].id }];
    const { events } = await decode(lines);
    expect(ofType(events, 'tool_result')).toMatchObject([{ outcome: 'error' }, { outcome: 'declined' }]);
  });

  test('a sub-agent has finished once its call is answered', async () => {
    const log = new ClaudeLog();
    const [call] = log.reply(null, { calls: [['Agent', { prompt: 'Count files' }]] });
    log.result(call, 'Nine');
    const [init, spawn, report] = log.stream();
    const [, work] = log.subagent().turn('Count files', null, { calls: BLOCKS.calls }).stream();
    const { sessions } = await decode([init, spawn, { ...work, parent_tool_use_id: call.id }, report]);
    expect(sessions[0]).toMatchObject({ relation: 'subagent', parent_seq: 1, ending: 'completed' });
  });
});

test('attached pictures and documents are counted, and their bytes are not kept', async () => {
  const log = new ClaudeLog().turn('Go', 'Gone');
  for (const type of ['image', 'pdf'])
    log.line('attachment', { attachment: { type: 'file', content: { type, file: { base64: 'AAAA' } } } });
  const rendered = [{ content: 'Read a.png' }, { content: [{ type: 'text', text: 'Here' }, { type: 'image' }] }];
  log.line('attachment', { attachment: { type: 'file' }, rendered });
  expect(ofType((await decode(log.records)).events, 'context')).toMatchObject([
    { n_images: 1, n_attachments: null, details: null },
    { n_images: null, n_attachments: 1, details: null },
    { n_images: 1, content_text: 'Read a.png\nHere' },
  ]);
});
