import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkExport } from '../../scripts/exports/structure.mjs';
import { useLogs } from '../support/datasets';
import { tempFolder } from '../support/files';
import { SLOW } from '../support/slow';
import { exported, named, outline } from './support';

const act = (command, output) => ({
  source: 'agent',
  message: '',
  tool_calls: [{ tool_call_id: 'c', function_name: 'bash', arguments: { command } }],
  observation: { results: [{ source_call_id: 'c', content: output }] },
});

function trial(name, reward, prompt, ...steps) {
  const all = [{ source: 'user', message: prompt }, ...steps, { source: 'agent', message: 'Done.' }];
  const tool_definitions = [
    { type: 'function', function: { name: 'bash', description: 'Runs it.', parameters: { type: 'object' } } },
  ];
  const agent = { name: 'tester', version: '1', tool_definitions };
  return {
    [`${name}/agent/trajectory.json`]: {
      schema_version: 'ATIF-v1.7',
      session_id: name,
      agent,
      steps: all.map((step, n) => ({ step_id: n + 1, ...step })),
    },
    [`${name}/result.json`]: { task_name: 'fix', verifier_result: { rewards: reward === null ? {} : { reward } } },
  };
}

const logs = useLogs({
  ...trial('good', 1, 'Fix it.', act('ls', 'a.js'), act('edit a.js', 'ok')),
  ...trial('bad', 0, 'Fix it.', act('ls', 'a.js'), act('rm a.js', 'ok')),
  ...trial('worse', 0, 'Fix it.', act('reboot', '')),
  ...trial('unlucky', 0, 'Fix it.', act('ls', 'disk error'), act('give up', '')),
  ...trial('reworded', 0, 'Repair it.', act('ls', 'b.js')),
  ...trial('tied', 0, 'Repair it.', act('pwd', '/')),
  ...trial('unrated', null, 'Fix it.', act('true', '')),
});

const command = ([{ tool_calls }]) => tool_calls[0].function.arguments.command;

test('dpo pairs the first differing responses of runs that saw the same and were rewarded differently', async () => {
  const { rows, report, path } = await exported(logs, { format: 'dpo' });
  expect(rows.map(({ prompt, chosen, rejected }) => [outline(prompt), command(chosen), command(rejected)])).toEqual([
    [['user: Fix it.', 'assistant:  [c]', 'tool: a.js'], 'edit a.js', 'rm a.js'],
    [['user: Fix it.'], 'ls', 'reboot'],
  ]);
  expect(rows[0]).toMatchObject({ tools_source: 'captured', tools: [{ function: { description: 'Runs it.' } }] });
  expect(report).toMatchObject({ sessionsOut: 3, dropped: { sessions: { no_pair: 3, no_reward: 1 } } });
  expect(checkExport(path, { format: 'dpo' }).breaches).toEqual([]);
});

test('kto labels by the condition, and drops what it cannot tell', async () => {
  const options = { format: 'kto', label: 'reward >= 1', where: named('good', 'worse', 'unrated') };
  const labels = async (more) => (await exported(logs, { ...options, ...more })).rows.map(({ label }) => label).sort();
  expect(await labels({})).toEqual([false, true]);
  expect(await labels({ perTurn: true })).toEqual([false, false, true, true, true]);
  expect((await exported(logs, options)).report.dropped.sessions).toEqual({ not_selected: 4, no_label: 1 });
});

test('--pair-by task pairs whole runs under the prompt of the better one', async () => {
  const { rows, path } = await exported(logs, { format: 'dpo', pairBy: 'task', where: named('good', 'reworded') });
  expect(rows.map(({ prompt, chosen, rejected }) => [prompt, chosen, rejected].map(outline))).toEqual([
    [
      ['user: Fix it.'],
      ['assistant:  [c]', 'tool: a.js', 'assistant:  [c_6]', 'tool: ok', 'assistant: Done.'],
      ['assistant:  [c]', 'tool: b.js', 'assistant: Done.'],
    ],
  ]);
  expect(checkExport(path, { format: 'dpo' }).breaches).toEqual([]);
});

test('--reward scores sessions for the pairs, the filters and the rows', async () => {
  const reward = 'n_files_edited IS NOT NULL AND n_tool_calls = 1';
  const { rows } = await exported(logs, { format: 'dpo', reward, where: named('good', 'worse') });
  expect(rows.map(({ chosen, reward }) => [command(chosen), reward])).toEqual([['reboot', 1]]);

  const scores = join(tempFolder(), 'scores.csv');
  writeFileSync(scores, 'log_id,score\nbad,0.75\ngood,0.25\n');
  const joined = { reward: `SELECT session_id, score AS reward FROM sessions JOIN '${scores}' USING (log_id)` };
  expect((await exported(logs, { ...joined, where: 'reward > 0.5', columns: 'log_id' })).rows).toMatchObject([
    { log_id: 'bad', reward: 0.75 },
  ]);
  await expect(exported(logs, { reward: 'SELECT session_id, seq AS reward FROM events' })).rejects.toThrow(
    'several rewards',
  );
  writeFileSync(scores, 'log_id,score\nBAD,0.75\n');
  for (const options of [joined, { reward: "SELECT 'nobody' AS session_id, 1 AS reward" }, { reward: 'NULL' }])
    await expect(exported(logs, options)).rejects.toThrow('it gives no session a number');
});

test('the runs of a task share a split', SLOW, async () => {
  for (const seed of [0, 1, 2]) {
    const { report } = await exported(logs, { split: { a: 0.5, b: 0.5 }, groupBy: 'task', seed });
    expect(report.files.map(({ sessions }) => sessions).sort()).toEqual([0, 7]);
  }
  expect((await exported(logs, { split: { a: 0.5, b: 0.5 }, groupBy: 'repo' })).report.ungrouped).toBe(7);
});
