import { describe, expect, test } from 'vitest';
import { decode, ofType, total } from '../support/decode';

const column = (events, type, name) => ofType(events, type).map((event) => event[name]);
const user = (content, extra = undefined) => ({ role: 'user', content, extra });

describe('SWE-agent', () => {
  const turn = (content, action, thought = 'Next.') => ({ role: 'assistant', content, thought, action });
  const run = (history, more = {}) => ({ trajectory: [], history, info: {}, ...more });

  test('the logged action is the call, however the text spells it', async () => {
    const tagged = 'Next.\n<function=bash>\n<parameter=command>pwd</parameter>\n</function>';
    const history = [
      user('Fix it'),
      turn('Next.<command>ls</command>', 'ls\n'),
      user('a.py'),
      turn(tagged, 'pwd'),
      user('/'),
    ];
    const { events } = await decode([run(history)]);
    expect(column(events, 'tool_call', 'tool_input')).toEqual(['{"command":"ls"}', '{"command":"pwd"}']);
    expect(column(events, 'tool_result', 'content_text')).toEqual(['a.py', '/']);
    expect(column(events, 'assistant_message', 'content_text')).toEqual(['Next.', 'Next.']);
  });

  test("a demonstration's turns and the harness's last word are no responses", async () => {
    const demo = [user('Example'), turn('```\nls\n```', 'ls')].map((message) => ({ ...message, is_demo: true }));
    const history = [
      ...demo,
      user('Fix it'),
      turn('x', 'ls'),
      user('a.py'),
      turn('Exit due to cost limit', 'exit_cost'),
    ];
    const { events, sessions } = await decode([run(history, { info: { exit_status: 'submitted (exit_cost)' } })]);
    expect(['user_message', 'assistant_message', 'tool_call'].map((type) => ofType(events, type).length)).toEqual([
      1, 1, 1,
    ]);
    expect(sessions[0].ending).toBe('open');
  });

  test('1.x names its model in a configuration whose keys are left out', async () => {
    const model = { name: 'gpt-4o', api_key: 'hush', max_output_tokens: 9 };
    const replay_config = JSON.stringify({ agent: { model }, problem_statement: { id: 'a__b-1' } });
    const { sessions, events } = await decode([run([user('Fix it'), turn('x', 'ls')], { replay_config })]);
    expect(column(events, 'assistant_message', 'model')).toEqual(['gpt-4o']);
    expect(sessions[0].task).toBe('a__b-1');
    expect(sessions[0].metadata.replay_config.agent.model).toEqual({ name: 'gpt-4o', max_output_tokens: 9 });
  });

  test('each attempt is a session, and the copy of the best is none', async () => {
    const attempts = ['ls', 'pwd'].map((action) => run([user('Fix it'), turn('x', action)]));
    expect((await decode([{ ...attempts[1], attempts }])).sessions).toHaveLength(2);
  });

  test('steps serve where there is no history', async () => {
    const trajectory = [{ response: 'Look.\n```\nls\n```', thought: 'Look.', action: 'ls', observation: 'a.py' }];
    const { events } = await decode([{ trajectory, info: {} }]);
    expect(events.map(({ type }) => type)).toEqual(['assistant_message', 'tool_call', 'tool_result']);
  });
});

describe('mini-swe-agent', () => {
  const run = (messages, info = {}) => decode([{ info, messages, trajectory_format: 'mini-swe-agent-1' }]);
  const task = user('When done, echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT');
  const fenced = (command, usage = undefined) => ({
    role: 'assistant',
    content: `Next.\n\`\`\`bash\n${command}\n\`\`\``,
    extra: { response: { usage } },
  });

  test('a timeout, a refusal and a person at the keyboard', async () => {
    const { events } = await run([
      task,
      fenced('sleep 99'),
      user('The last command <command>sleep 99</command> timed out and has been killed.'),
      fenced('rm x'),
      user('Command not executed. The user rejected your command with the following message: no'),
      user('Interrupted by user: stop that'),
      fenced('ls'),
      user('<returncode>0</returncode>'),
      user('The user added a new task: now the docs'),
    ]);
    expect(column(events, 'tool_result', 'outcome')).toEqual(['error', 'declined', 'ok']);
    expect(ofType(events, 'user_message')).toHaveLength(3);
    expect(ofType(events, 'interruption')).toHaveLength(1);
  });

  test('the total cost is not added to responses that will be estimated', async () => {
    const info = { model_stats: { instance_cost: 2 } };
    const costOf = async (usage) => total((await run([task, fenced('ls', usage)], info)).events, 'cost');
    expect([await costOf({ prompt_tokens: 9, completion_tokens: 1 }), await costOf(undefined)]).toEqual([0, 2]);
  });

  test("LiteLLM's prompt count may leave out what was written to the cache", async () => {
    const usage = (prompt_tokens) => ({ prompt_tokens, cache_read_input_tokens: 100, cache_creation_input_tokens: 50 });
    const { events } = await run([task, fenced('ls', usage(157)), user('a'), fenced('ls', usage(107))]);
    expect(column(events, 'assistant_message', 'input_tokens')).toEqual([7, 7]);
  });

  test('whole responses of the Responses API, and one that was refused', async () => {
    const usage = { input_tokens: 90, input_tokens_details: { cached_tokens: 60 }, output_tokens: 8 };
    const output = [
      { type: 'reasoning', summary: [{ type: 'summary_text', text: 'Hm.' }] },
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Looking.' }] },
      { type: 'function_call', id: 'fc_1', call_id: 'c1', name: 'bash', arguments: '{"command":"ls"}' },
    ];
    const { events, badLines } = await run([
      task,
      user('No call.', { interrupt_type: 'FormatError', response: { object: 'response', output: [], usage } }),
      { object: 'response', id: 'resp_1', model: 'gpt-5', output, usage, extra: { cost: 0.5 } },
      { type: 'function_call_output', call_id: 'c1', output: 'no', extra: { returncode: 2 } },
    ]);
    expect(badLines).toEqual([]);
    expect(ofType(events, 'user_message')).toHaveLength(1);
    expect(ofType(events, 'assistant_message')).toMatchObject([
      { content_text: 'Looking.', thinking: 'Hm.', input_tokens: 30, cache_read_tokens: 60, cost: 0.5 },
    ]);
    expect(ofType(events, 'tool_result')).toMatchObject([{ tool_name: 'bash', exit_code: 2, outcome: 'error' }]);
    expect(total(events, 'output_tokens')).toBe(16);
  });
});

test('an R2E-Gym step with no action has no call, and its prompts come from the history', async () => {
  const step = {
    thought: 'Hm.',
    action: '<function=>\n</function>',
    observation: 'You forgot to use a function call.',
  };
  const history = [user('In /testbed: fix it'), { role: 'assistant', content: 'Hm.' }];
  const { events } = await decode([{ trajectory_steps: [step], history, problem_statement: 'fix it' }]);
  expect(events.map(({ type, content_text }) => [type, content_text])).toEqual([
    ['user_message', 'In /testbed: fix it'],
    ['assistant_message', 'Hm.'],
    ['context', step.observation],
  ]);
});
