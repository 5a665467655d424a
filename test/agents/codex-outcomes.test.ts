import { describe, expect, test } from 'vitest';
import { readEvents } from '../../dist/index.js';
import { decode, ofType } from '../support/decode';
import { CodexLog, execStream, exited, running, scriptOutput } from '../support/writers/codex';

function begin() {
  const log = new CodexLog({ paginated: true });
  log.prompt('Check');
  return log;
}
const resultsOf = async (log) => ofType((await decode(log.records)).events, 'tool_result');
const outcomesOf = async (log) => (await resultsOf(log)).map((result) => result.outcome);
const status = (exit_code) => ({ status: exit_code ? 'failed' : 'completed', exit_code });

describe('a command that outlives its call', () => {
  const start = (log, process) => log.call('exec_command', { cmd: 'make' }, running(process));
  const poll = (log, session_id, output) => log.call('write_stdin', { session_id }, output);

  test('gets the exit that a poll reports, in a later turn too, and no poll counts it', async () => {
    const log = begin();
    start(log, 7);
    start(log, 8);
    poll(log, 7, running(7));
    poll(log, 8, exited(0, ''));
    log.reply('Still building');
    log.prompt('And now?');
    poll(log, 7, exited(2, ''));
    expect((await resultsOf(log)).map((result) => [result.outcome, result.exit_code])).toEqual([
      ['error', 2],
      ['ok', 0],
      ...Array(3).fill([null, null]),
    ]);
  });

  test.each(['before its output', 'before the poll', 'after the poll', 'with no poll'])('ends %s', async (when) => {
    const log = begin();
    const [call] = log.reply(null, { calls: [['exec_command', { cmd: 'make' }]] });
    const endIf = (now) =>
      when === now && log.event('exec_command_end', { call_id: call.call_id, ...status(2), duration: { secs: 40 } });
    endIf('before its output');
    log.result(call, running(7));
    endIf('before the poll');
    if (when !== 'with no poll') poll(log, 7, exited(2, ''));
    endIf('after the poll');
    log.reply('Done');
    endIf('with no poll');
    const [first, second] = await resultsOf(log);
    expect(first).toMatchObject({ outcome: 'error', exit_code: 2, duration_ms: 40_000 });
    expect(second?.outcome ?? null).toBeNull();
  });

  test('is told from a later one with its id, and a poll keeps a failure of its own', async () => {
    const log = begin();
    start(log, 7);
    start(log, 7);
    poll(log, 7, 'write_stdin failed: stdin is closed for this session');
    poll(log, 7, exited(0, ''));
    poll(log, 9, exited(1, ''));
    expect(await outcomesOf(log)).toEqual([null, 'ok', 'error', null, 'error']);
  });

  test('is cancelled if Codex kills it after the turn', async () => {
    const log = begin();
    const { call_id } = start(log, 7);
    log.reply('The server is up');
    log.completed('CommandExecution', { id: call_id, ...status(-1) });
    expect(await outcomesOf(log)).toEqual(['cancelled']);
  });

  test('does not hold back a long session, and its end then counts on the poll', async () => {
    const log = begin();
    start(log, 7);
    for (let n = 0; n < 12; n++) log.call('exec_command', { cmd: 'cat' }, exited(0, 'x'.repeat(1e6)));
    poll(log, 7, exited(2, ''));
    let unread = log.records.length;
    const lines = function* () {
      for (const record of log.records) yield unread-- && `${JSON.stringify(record)}\n`;
    };
    const results = [];
    for await (const event of readEvents(lines())) if (event.type === 'tool_result') results.push({ ...event, unread });
    expect(results[0].unread).toBeGreaterThan(10);
    expect([results[0].outcome, results.at(-1).outcome]).toEqual([null, 'error']);
  });
});

describe('in code mode', () => {
  const run = (cmd) => `text(await tools.exec_command({ cmd: ${JSON.stringify(cmd)} }));`;
  const POLL = 'text(await tools.write_stdin({ session_id: 7, chars: "" }));';
  const end = (log, cmd, code, fields) =>
    log.completed('CommandExecution', {
      id: `exec-${log.now}`,
      command: ['sh', '-c', cmd],
      ...status(code),
      ...fields,
    });
  /** For each nested call, the rank of its script among the calls. */
  async function parentsOf(log) {
    const { events } = await decode(log.records);
    const calls = ofType(events, 'tool_call').map((call) => call.seq);
    return ofType(events, 'nested_call').map((nested) => calls.indexOf(nested.cause_seq));
  }

  test.each([
    ['different commands', run('make'), run('ls'), 'make', 'ls'],
    ['one command inside the other', run('npm test'), run('npm test -- a'), 'npm test', 'npm test -- a'],
    ['escapes', run('echo "a"\nfalse'), run('echo "a"'), 'echo "a"\nfalse', 'echo "a"'],
    [
      'built commands',
      "tools.exec_command({ cmd: 'cat ' + f })",
      "tools.exec_command({ cmd: 'wc ' + f })",
      'cat a',
      'wc a',
    ],
  ])('parallel scripts with %s each get their own, whichever ends first', async (_, first, second, bad, good) => {
    for (const order of [
      [0, 1],
      [1, 0],
    ]) {
      const log = begin();
      const calls = log.reply(null, { calls: [first, second].map((source) => ['exec', source]) });
      for (const index of order) end(log, [bad, good][index], 1 - index);
      for (const call of calls) log.result(call, scriptOutput('completed'));
      expect([await parentsOf(log), await outcomesOf(log)]).toEqual([order, ['error', 'ok']]);
    }
  });

  test('parallel scripts with the same command get one each', async () => {
    const log = begin();
    log.reply(null, { calls: Array(2).fill(['exec', run('make')]) });
    end(log, 'make', 0);
    end(log, 'make', 0);
    expect(await parentsOf(log)).toEqual([0, 1]);
  });

  test('a command that ends during a later script fails the script that started it', async () => {
    const log = begin();
    log.call('exec', run('make'), scriptOutput('completed'));
    const [later] = log.reply(null, { calls: [['exec', run('ls')]] });
    end(log, 'make', 2);
    end(log, 'ls', 0);
    log.result(later, scriptOutput('completed'));
    expect([await parentsOf(log), await outcomesOf(log)]).toEqual([
      [0, 1],
      ['error', 'ok'],
    ]);
  });

  describe.each([
    [0, 'ok'],
    [2, 'error'],
  ])('exit code %i', (exit_code, outcome) => {
    test.each(['before', 'after', 'never'])(
      "goes to the starter, not the poll (recorded %s the poll's output)",
      async (when) => {
        const log = begin();
        log.call('exec', run('make'), scriptOutput('completed', { session_id: 7 }));
        log.call('exec', POLL, scriptOutput('completed', { session_id: 7 }));
        const [poll] = log.reply(null, { calls: [['exec', POLL]] });
        if (when === 'before') end(log, 'make', exit_code, { process_id: '7' });
        log.result(poll, scriptOutput('completed', { exit_code }));
        if (when === 'after') end(log, 'make', exit_code, { process_id: '7' });
        expect(await outcomesOf(log)).toEqual([outcome, null, null]);
      },
    );

    test('goes to a script that yielded, not to the wait for it', async () => {
      const log = begin();
      log.call('exec', run('make'), scriptOutput('running with cell ID 3'));
      log.call('wait', { cell_id: '3' }, scriptOutput('running with cell ID 3'));
      const [wait] = log.reply(null, { calls: [['wait', { cell_id: '3' }]] });
      end(log, 'make', exit_code);
      log.result(wait, scriptOutput('completed'));
      expect([await parentsOf(log), await outcomesOf(log)]).toEqual([[0], [outcome, null, null]]);
    });
  });

  test('a script that is terminated through a wait is cancelled', async () => {
    const log = begin();
    log.call('exec', run('make'), scriptOutput('running with cell ID 3'));
    log.call('wait', { cell_id: '3', terminate: true }, scriptOutput('terminated'));
    expect(await outcomesOf(log)).toEqual(['cancelled', null]);
  });
});

describe('a refusal', () => {
  const wrapped = (reason) =>
    `exec_command failed for \`rm a\`: CreateProcess { message: "Rejected(\\"${reason}\\")" }`;

  test.each([
    [wrapped('rejected by user'), 'declined'],
    [wrapped('`rm a` rejected: blocked by policy'), 'declined'],
    [wrapped('This action was rejected due to unacceptable risk.'), 'declined'],
    ['approval policy is Never; reject command', 'declined'],
    ['Command blocked by PreToolUse hook: not here', 'declined'],
    ['patch rejected: writing outside of the project; rejected by user approval settings', 'declined'],
    [wrapped('Failed to create unified exec process: No such file'), 'error'],
    ['patch rejected: empty patch', 'error'],
    ['apply_patch verification failed: Failed to find expected lines:\nrejected by user', 'error'],
  ])('%j is %s, in a script too', async (message, outcome) => {
    const log = begin();
    log.call('exec_command', {}, message);
    log.call('exec', 'await tools.exec_command({})', scriptOutput('failed', `Script error:\n${message}`));
    expect(await outcomesOf(log)).toEqual([outcome, outcome]);
  });

  test("is not a program's own output", async () => {
    const log = begin();
    log.call('exec_command', {}, exited(1, 'blocked by policy'));
    expect(await outcomesOf(log)).toEqual(['error']);
  });

  test('of an MCP call is declined, although its status is a failure', async () => {
    const failure = { status: 'failed', error: { message: 'user rejected MCP tool call' } };
    const records = execStream('thread', [{ type: 'mcp_tool_call', server: 'shop', tool: 'pay', ...failure }], {});
    expect(await outcomesOf({ records })).toEqual(['declined']);
  });
});
