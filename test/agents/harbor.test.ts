import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { convert } from '../../dist/index.js';
import { useLogs } from '../support/datasets';
import { decode, ofType } from '../support/decode';
import { logFolder, tempFolder } from '../support/files';
import { piLog } from '../support/pi-log';
import { rowsIn } from '../support/same-rows';
import { SLOW } from '../support/slow';
import { agentStep, trajectory, userStep } from '../support/writers/atif';

const result = (task_name, more = {}) => ({
  task_name,
  agent_info: { name: 'custom', model_info: { name: 'gpt-4o' } },
  agent_result: { n_input_tokens: 5000, n_output_tokens: 500 },
  verifier_result: { rewards: { reward: 1 } },
  ...more,
});
const messages = (text, usage = undefined) => [
  { role: 'system', content: 'Be brief' },
  { role: 'user', content: text },
  { role: 'assistant', content: 'Done', usage },
];
const mini = (text, usage = undefined) => ({
  trajectory_format: 'mini-swe-agent-1',
  info: {},
  messages: messages(text, usage),
});
const USAGE = { prompt_tokens: 70, completion_tokens: 7 };

describe('a trial', () => {
  const logs = useLogs({
    'parts/result.json': result('parts'),
    'parts/agent/one.jsonl': messages('First part'),
    'parts/agent/deep/er/two.jsonl': messages('Second part'),
    'measured/result.json': result('measured'),
    'measured/agent/one.jsonl': messages('Unmeasured'),
    'measured/agent/two.jsonl': messages('Measured', USAGE),
    'converted/result.json': result('converted'),
    'converted/agent/mini-swe-agent.trajectory.json': mini('Converted', USAGE),
    'converted/agent/trajectory.json': trajectory([userStep('Converted'), agentStep('Done', 70, 7)]),
    'copied/result.json': result('copied'),
    'copied/agent/log.jsonl': messages('Copied'),
    'a-copy.jsonl': messages('Copied'),
    'staged/result.json': result('staged', {
      agent_result: null,
      verifier_result: { rewards: { reward: 0.5 } },
      step_results: ['build', 'ship'].map((step_name, n) => ({
        step_name,
        agent_result: { n_input_tokens: 100, n_output_tokens: 10 + n },
        verifier_result: { rewards: { reward: n } },
      })),
    }),
    'staged/steps/build/agent/log.jsonl': messages('Build it'),
    'staged/steps/ship/agent/deep/log.jsonl': messages('Ship it'),
  });

  test('of several steps gives each its own reward and totals', async () => {
    const sql = `SELECT task, reward, output_tokens, metadata->>'$.trial_verifier_result.rewards.reward' AS of_trial
      FROM sessions WHERE contains(source_file, 'staged') ORDER BY task`;
    expect(await logs.rows(sql)).toEqual([
      { task: 'staged/build', reward: 0, output_tokens: 10, of_trial: '0.5' },
      { task: 'staged/ship', reward: 1, output_tokens: 11, of_trial: '0.5' },
    ]);
  });

  test('counts its tokens once, however many records it has and whichever of them tell', async () => {
    const query = `SELECT task, count(reward)::INT AS n, sum(output_tokens)::INT AS output, list(DISTINCT agent) AS agents
      FROM sessions WHERE task NOT LIKE 'staged%' GROUP BY task ORDER BY task`;
    expect(await logs.rows(query)).toEqual([
      { task: 'converted', n: 1, output: 7, agents: ['mini-swe-agent'] },
      { task: 'copied', n: 1, output: 500, agents: ['messages'] },
      { task: 'measured', n: 2, output: 7, agents: ['messages'] },
      { task: 'parts', n: 2, output: 500, agents: ['messages'] },
    ]);
  });
});

test('an update keeps what a result file gave, after that file has gone', SLOW, async () => {
  const logs = logFolder({
    'a/result.json': result('a'),
    'a/agent/log.jsonl': messages('Hi'),
    'b/result.json': result('b'),
    'b/agent/log.jsonl': piLog([{}]),
  });
  const output = tempFolder();
  await convert(logs, output);
  const before = await rowsIn(output);
  for (const trial of ['a', 'b']) rmSync(join(logs, trial, 'result.json'));
  await convert(logs, output, { update: true });
  const after = await rowsIn(output);
  const labels = ({ sessions }) =>
    sessions.map(({ task, model, metadata, output_tokens }) => ({ task, model, metadata, output_tokens }));
  expect(
    labels(before)
      .map(({ task }) => task)
      .sort(),
  ).toEqual(['a', 'b']);
  expect(labels(after)).toEqual(labels(before));
  expect(after.events).toEqual(before.events);
});

const inTrial = (records, more = {}) =>
  decode(records, { name: 't/agent/log.jsonl', beside: { '../result.json': [result('t', more)] } });

test("the log's own model stands", async () => {
  const [system, prompt, answer] = messages('Hi');
  const { events } = await inTrial([system, prompt, { ...answer, model: 'o3' }]);
  expect(ofType(events, 'assistant_message')).toMatchObject([{ model: 'o3' }]);
});

test('metadata has no credentials and no second copy of the conversation', async () => {
  const agent = {
    env: { OPENAI_KEY: 'hush', LANG: 'C' },
    kwargs: { api_key: 'hush', api_base: 'https://u:hush@h/v1', max_tokens: 9 },
  };
  const agent_result = { rollout_details: [[1, 2]], metadata: { all_messages: messages('Hi'), n_episodes: 1 } };
  const [{ metadata }] = (await inTrial(messages('Hi'), { config: { agent }, agent_result })).sessions;
  expect(metadata.config.agent).toEqual({ env: { LANG: 'C' }, kwargs: { api_base: 'https://h/v1', max_tokens: 9 } });
  expect(metadata.agent_result).toEqual({ metadata: { n_episodes: 1 } });
});

test('a log outside any agent folder looks at no file', async () => {
  const beside = new Proxy({}, { get: (_, path) => expect.unreachable(`asked for ${String(path)}`) });
  const { sessions } = await decode(messages('Hi'), { name: 't/verifier/log.jsonl', beside });
  expect(sessions).toMatchObject([{ task: null }]);
});

test('in ATIF made from Claude Code, a call joins its response, even from the end of the file', async () => {
  const at = (second) => ({ source: 'agent', timestamp: `2026-04-01T10:00:0${second}.100Z` });
  const metrics = { prompt_tokens: 9, completion_tokens: 1 };
  const call = (second, id, more = {}) => ({
    ...at(second),
    message: `Executed Bash ${id}`,
    tool_calls: [{ tool_call_id: id, function_name: 'Bash', arguments: {} }],
    observation: { results: [{ source_call_id: id, content: 'out' }] },
    ...more,
  });
  const steps = [
    userStep('Fix it'),
    { ...at(1), message: 'Two things.', metrics },
    call(2, 'a', { extra: { tool_result_is_error: true } }),
    call(4, 'c', { metrics }),
    call(5, 'd'),
    { ...at(6), message: 'Done.', metrics },
    call(3, 'b', { observation: undefined }),
  ];
  const { events } = await decode([{ schema_version: 'ATIF-v1.2', agent: { name: 'claude-code' }, steps }]);
  const responses = ofType(events, 'assistant_message');
  const callsOf = ({ seq }) =>
    ofType(events, 'tool_call').flatMap((it) => (it.cause_seq === seq ? it.tool_call_id : []));
  expect(responses.map((it) => [it.content_text, it.stop_reason, callsOf(it)])).toEqual([
    ['Two things.', 'tool_use', ['a', 'b']],
    [null, 'tool_use', ['c', 'd']],
    ['Done.', 'end', []],
  ]);
  expect(ofType(events, 'tool_result').map(({ outcome }) => outcome)).toEqual(['error', null, null]);
});
