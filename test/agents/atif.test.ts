import { describe, expect, test } from 'vitest';
import { useLogs } from '../support/datasets';
import { decode, ofType, total } from '../support/decode';
import { textsSeen } from '../support/model-view';
import { agentStep, copied, toolUse, trajectory, userStep } from '../support/writers/atif';

const eventsOf = async (steps, fields?) => (await decode([trajectory(steps, fields)])).events;
const withMetrics = (metrics) => ({ source: 'agent', message: 'Done', metrics });

describe('usage', () => {
  test('the prompt includes cache reads and writes, and the completion includes reasoning', async () => {
    const extra = { cache_creation_input_tokens: 300, reasoning_tokens: 40 };
    const step = withMetrics({ prompt_tokens: 1000, cached_tokens: 600, completion_tokens: 50, extra });
    expect(await eventsOf([step])).toMatchObject([
      { input_tokens: 100, cache_read_tokens: 600, cache_write_tokens: 300, output_tokens: 50, reasoning_tokens: 40 },
    ]);
  });

  test('counts that a step lacks stay unknown', async () => {
    expect(await eventsOf([withMetrics({ completion_tokens: 5 }), withMetrics(undefined)])).toMatchObject([
      {
        input_tokens: null,
        cache_read_tokens: null,
        output_tokens: 5,
        reasoning_tokens: null,
        usage_is_partial: false,
      },
      { input_tokens: null, output_tokens: null, usage_is_partial: true },
    ]);
  });

  test('a writer that leaves reasoning out of the completion has it added to every step', async () => {
    const steps = [90, 5].map((reasoning_tokens) =>
      withMetrics({ completion_tokens: 20, extra: { reasoning_tokens } }),
    );
    expect((await eventsOf(steps)).map((event) => event.output_tokens)).toEqual([110, 25]);
  });

  test('the declared total serves only when no step has metrics', async () => {
    const fields = { final_metrics: { total_prompt_tokens: 900, total_completion_tokens: 90 } };
    expect(total(await eventsOf([agentStep('Done', 100, 10)], fields), 'output_tokens')).toBe(10);
    expect(total(await eventsOf([withMetrics(undefined)], fields), 'output_tokens')).toBe(90);
  });
});

describe('a run in several files', () => {
  const history = [userStep('Fix it'), agentStep('Looking', 1000, 100)];
  const logs = useLogs({
    'whole/agent/trajectory.json': trajectory(history, { continued_trajectory_ref: 'trajectory.cont-1.json' }),
    'whole/agent/trajectory.cont-1.json': trajectory([...copied(history), agentStep('Fixed', 70, 7)]),
    'whole/result.json': { task_name: 'fix-build', verifier_result: { rewards: { reward: 0 } } },
    'rest/trajectory.cont-1.json': trajectory([...copied(history), agentStep('Also fixed', 30, 3)]),
  });
  const sessions = (columns) => logs.rows(`SELECT ${columns} FROM sessions ORDER BY output_tokens`);

  test('copied steps are left out of all totals, with or without the file that they come from', async () => {
    expect(await sessions('n_turns, n_responses, input_tokens, relation')).toEqual([
      { n_turns: 0, n_responses: 1, input_tokens: 30, relation: null },
      { n_turns: 0, n_responses: 1, input_tokens: 70, relation: 'continuation' },
      { n_turns: 1, n_responses: 1, input_tokens: 1000, relation: null },
    ]);
  });

  test("task and reward come from the trial's result, and a reward of 0 is one", async () => {
    const trial = { task: 'fix-build', reward: 0 };
    expect(await sessions('task, reward')).toEqual([{ task: null, reward: null }, trial, trial]);
  });

  test('what the format cannot record is unknown, not 0', async () => {
    expect(await logs.rows('SELECT DISTINCT n_interruptions, n_api_errors, n_compactions FROM sessions')).toEqual([
      { n_interruptions: null, n_api_errors: null, n_compactions: 0 },
    ]);
  });
});

describe('results', () => {
  test.each([
    [{ content: 'Looks fine' }, null, null],
    [{ content: 'Fine', extra: { is_error: false } }, 'ok', null],
    [{ content: 'No', extra: { status: 'error' } }, 'error', null],
    [{ content: 'Bad pattern [FAILED]' }, 'error', null],
    [{ content: 'Exit code 2\nNo such file', extra: { tool_result_is_error: true } }, 'error', 2],
    [{ content: 'Chunk ID: 1\nProcess exited with code 0\nOutput:\n' }, 'ok', 0],
    [{ content: 'Output: timed out\nExit Code: 28\nProcess Group PGID: 276' }, 'error', 28],
    [{ content: 'No\n<shellId: 1 completed with exit code 1>', extra: { success: true } }, 'error', 1],
    [{ content: 'Last State: Terminated\nExit Code: 137\nStarted: today' }, null, null],
  ])('the shell result %j is %s', async (result, outcome, exit_code) => {
    const events = await eventsOf([agentStep('', 100, 10, toolUse('c', 'bash', {}, result))]);
    expect(events.at(-1)).toMatchObject({ type: 'tool_result', role: 'tool', cause_seq: 1, outcome, exit_code });
  });

  test('one result with no id answers the last of several calls', async () => {
    const tool_calls = ['a', 'b'].map((tool_call_id) => ({
      tool_call_id,
      function_name: 'bash_command',
      arguments: {},
    }));
    const events = await eventsOf([
      agentStep('', 100, 10, { tool_calls, observation: { results: [{ content: '$' }] } }),
    ]);
    expect(ofType(events, 'tool_result')).toMatchObject([{ tool_call_id: 'b', cause_seq: 2 }]);
  });

  test('output that answers no call reached the model as the user', async () => {
    const events = await eventsOf([agentStep('ls', 100, 10, { observation: { results: [{ content: 'a.txt' }] } })]);
    expect(events.at(-1)).toMatchObject({ type: 'tool_result', role: 'user', cause_seq: null });
  });
});

test('a compaction that replaces the context keeps the system prompt', async () => {
  const extra = { context_management: { type: 'compaction', boundary: 'replace' } };
  const events = await eventsOf([
    { source: 'system', message: 'Be brief' },
    userStep('One'),
    agentStep('First', 100, 10),
    { source: 'system', message: 'Compacted', extra, observation: { results: [{ content: 'So far' }] } },
    agentStep('Second', 100, 10),
  ]);
  expect(textsSeen(events)).toEqual(['Be brief', 'So far', 'Second']);
});

test('an embedded sub-agent is a session that begins at its call', async () => {
  const child = trajectory([userStep('Count'), agentStep('Nine', 70, 7)], { trajectory_id: 'counter' });
  const use = toolUse('c', 'task', {}, { content: 'Nine', subagent_trajectory_ref: [{ trajectory_id: 'counter' }] });
  const { sessions } = await decode([trajectory([agentStep('', 100, 10, use)], { subagent_trajectories: [child] })]);
  expect(sessions[0]).toMatchObject({
    session_id: `${sessions[1].session_id}/counter`,
    relation: 'subagent',
    parent_seq: 1,
  });
  expect(sessions[0].events[0].author).toBe('agent');
});

test("a sidechain's prompt was written by the agent", async () => {
  const events = await eventsOf([userStep('One'), userStep('Count', { extra: { is_sidechain: true } })]);
  expect(events.map((event) => event.author)).toEqual(['human', 'agent']);
});

test('trajectories that share a run id, one on each line, are different sessions', async () => {
  const { sessions } = await decode(['One', 'Two'].map((text) => trajectory([userStep(text)])));
  expect(new Set(sessions.map((session) => session.session_id)).size).toBe(2);
});

test("other agents' injected text is context, and their refusals are no errors", async () => {
  const failed = (content) => ({ content, extra: { is_error: true } });
  const results = ['The user rejected permission to use this specific tool call.', 'No such file'].map(failed);
  const steps = [
    userStep('<task-notification>done</task-notification>'),
    userStep('<div>why?</div>'),
    { source: 'agent', message: 'Trying', observation: { results } },
  ];
  const { events } = await decode([trajectory(steps)]);
  expect(events.filter(({ role }) => role !== 'system').map(({ type, outcome }) => outcome ?? type)).toEqual([
    'context',
    'user_message',
    'assistant_message',
    'declined',
    'error',
  ]);
});
