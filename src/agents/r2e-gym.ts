// R2E-Gym's runs: one to a line, as steps that each have a thought, an action in function tags, and its observation.
import { defineAgent } from '../decode/agent.js';
import { objectOf } from '../decode/chat/cells.js';
import { functionTags } from '../decode/chat/conventions.js';
import { addEach, itemsOf, metadataOfRun } from '../decode/chat/harness.js';
import { emptyMessage } from '../decode/chat/message.js';
import { eachRow } from '../decode/chat/row.js';
import { Transcript } from '../decode/chat/transcript.js';
import type { Conversation } from '../decode/conversation.js';
import type { Header } from '../decode/header.js';
import { labelsOf } from '../decode/labels.js';
import { totalTokens, usageOf } from '../decode/usage.js';
import { count, int, num, obj, str, without } from '../decode/values.js';
import type { JsonObject } from '../read/json.js';

const LISTS = ['trajectory_steps', 'history'];

export const r2eGym = defineAgent({
  agent: 'r2e-gym',
  tools: { edit: 'file_editor' },
  longLists: LISTS,
  signature: /^\W*\{\s*"trajectory_steps"\s*:/,
  ...eachRow(
    'R2E-Gym',
    (row) => Boolean(row.trajectory_steps) && 'problem_statement' in row,
    (row, log) => log.whole(headerOf(row), (chat) => addRun(row, chat)),
  ),
});

function headerOf(row: JsonObject): Header {
  const { task, reward, model } = labelsOf(row, LISTS);
  const reason = str(row.exit_reason) ?? '';
  // `env_args` repeats the task's entry.
  const env_args = row.env_args && without(objectOf(row.env_args), new Set(row.ds ? ['ds'] : []));
  return {
    // R2E-Gym's own tasks have no id but their image.
    task: task ?? row.docker_image,
    reward,
    model: str(objectOf(row.agent_args).llm_name) ?? model,
    gitRepo: objectOf(row.ds).repo,
    metadata: metadataOfRun({ ...row, env_args }, [...LISTS, 'problem_statement']),
    ending: reason === 'agent' ? 'completed' : reason.includes('error') ? 'error' : reason ? 'open' : null,
  };
}

function addRun(row: JsonObject, chat: Conversation): void {
  const transcript = new Transcript(chat, { isUnattended: true });
  addEach(chat, openingOf(row), (message) => transcript.add(message));
  addEach(chat, itemsOf(row.trajectory_steps), (step) => {
    const usage = usageOf({ prompt: count(step, 'token_usage_prompt'), output: count(step, 'token_usage_completion') });
    const calls = functionTags.read(str(step.action) ?? '')?.calls ?? [];
    transcript.add(step, {
      ...emptyMessage('assistant'),
      content_text: str(step.thought),
      calls: calls.map((call) => ({ subtype: functionTags.name, ...call })),
      response: totalTokens(usage) ? { ...usage } : {},
    });
    const content_text = str(step.observation);
    const duration_ms = int((num(step.env_exec_time) ?? Number.NaN) * 1000);
    const reply = calls.length
      ? { ...emptyMessage('tool'), results: [{ subtype: 'observation', content_text, duration_ms }] }
      : { ...emptyMessage('user'), content_text };
    transcript.add(step, reply);
  });
}

/** The prompts as they were sent where the run kept its `history`, and otherwise what they were made from. */
function openingOf(row: JsonObject): unknown[] {
  const sent: unknown[] = [];
  for (const message of itemsOf(row.history)) {
    if (obj(message).role === 'assistant') break;
    sent.push(message);
  }
  if (sent.length) return sent;
  return [
    { role: 'system', content: objectOf(row.agent_args).system_prompt },
    { role: 'user', content: row.problem_statement },
  ];
}
