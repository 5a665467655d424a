// `output.jsonl` of a benchmark: a line for each run, with its events in `history`.
import { defineFormat } from '../../decode/agent.js';
import { objectOf } from '../../decode/chat/cells.js';
import { addEach, itemsOf, lineInside, metadataOfRun } from '../../decode/chat/harness.js';
import { eachRow } from '../../decode/chat/row.js';
import type { Conversation } from '../../decode/conversation.js';
import { type Header, INCIDENTS } from '../../decode/header.js';
import { labelsOf, valueAt } from '../../decode/labels.js';
import { obj, str, without } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { responseOf } from './actions.js';
import { eventsInto } from './events.js';
import { Spend } from './spend.js';

const VERDICTS = ['report.resolved', 'test_result.report.resolved', 'test_result.resolved', 'test_result.result'];
/** These lists become columns of the responses. */
const PER_REQUEST = new Set(['token_usages', 'costs']);

function isRun(row: JsonObject): boolean {
  if (!('history' in row && 'instance_id' in row && ('test_result' in row || 'metrics' in row))) return false;
  const [first] = eventsOf(row);
  return first === undefined
    ? 'test_result' in row
    : ['action', 'observation', 'kind'].some((key) => key in obj(first));
}

export const output = defineFormat({
  format: 'openhands-output',
  records: INCIDENTS,
  longLists: ['history'],
  ...eachRow("OpenHands' output.jsonl", isRun, (row, log) => log.whole(headerOf(row), (chat) => addRun(row, chat))),
});

/** Until late 2024 the history was a list of pairs, each an action and its observation. */
function* eventsOf(row: JsonObject): Generator<unknown> {
  for (const item of itemsOf(row.history)) yield* Array.isArray(item) ? item : [item];
}

function headerOf(row: JsonObject): Header {
  const { task, reward, model } = labelsOf(row, ['history']);
  const verdict = VERDICTS.map((path) => valueAt(row, path)).find((value) => typeof value === 'boolean');
  const metrics = row.metrics && without(objectOf(row.metrics), PER_REQUEST);
  return {
    task,
    reward: reward ?? (verdict === undefined ? null : Number(verdict)),
    model: valueAt(row, 'metadata.llm_config.model') ?? valueAt(row, 'metadata.llm.model') ?? model,
    gitRepo: valueAt(row, 'instance.repo'),
    metadata: metadataOfRun({ ...row, metrics }, ['history', 'instruction']),
  };
}

function addRun(row: JsonObject, chat: Conversation): void {
  const named = new Set<unknown>();
  for (const event of eventsOf(row)) named.add(obj(event).llm_response_id ?? responseOf(obj(event)).id);
  const metrics = objectOf(row.metrics);
  const add = eventsInto(chat, new Spend(Object.keys(metrics).length ? { agent: metrics } : {}, named), true);
  const line = lineInside(chat);
  addEach(chat, eventsOf(row), (event) => add(event, line));
  // A run that failed to start has no events, and still counts among the results.
  if (!named.size) chat.prompt({ text: str(row.instruction) }, { subtype: 'instruction' });
  const error = str(row.error);
  if (error) chat.session.info.ending = /reached maximum|MaxIterationsReached/.test(error) ? 'open' : 'error';
}
