// Inspect AI's logs. A `.json` log is one document. An `.eval` file is a ZIP with a header and a member for each sample.
import { defineAgent } from '../decode/agent.js';
import { idOf } from '../decode/chat/cells.js';
import { outputOf, readMessage, readTools } from '../decode/chat/message.js';
import { isNudge } from '../decode/chat/transcript.js';
import type { Conversation } from '../decode/conversation.js';
import type { EventFields, StopReason } from '../decode/event.js';
import { metadataOf, rewardOf } from '../decode/labels.js';
import type { Log } from '../decode/log.js';
import { type Usage, usageOf } from '../decode/usage.js';
import { count, eachObject, isList, num, obj, objects, str, toolInput } from '../decode/values.js';
import { isObject, type JsonObject } from '../read/json.js';

const isLog = (record: JsonObject) => typeof obj(record.eval).task === 'string' && 'model' in obj(record.eval);
const isSampleOrSummary = (record: JsonObject) =>
  'epoch' in record && 'input' in record && 'target' in record && 'id' in record;

export const inspect = defineAgent({
  agent: 'inspect',
  label: 'Inspect',
  records: ['api_error'],
  longLists: ['samples'],
  signature: /^\W*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval"/,
  detect: (record) => isLog(record) || isSampleOrSummary(record),
  open: (log) => (record) => {
    if (isLog(record) && isList(record.samples))
      for (const sample of eachObject(record.samples)) addSample(sample, obj(record.eval), log);
    else if (isList(record.messages)) {
      // A run that is still going, or was killed, has only the journal's copy of the header.
      const [header] = ['../header.json', '../_journal/start.json'].flatMap((path) => log.file.beside.sidecar(path));
      addSample(record, obj(header?.eval), log);
    } else log.file.explainSkip('a header or summary of an Inspect log, which holds no conversation');
  },
});

const CONVERSATION_KEYS = ['input', 'messages', 'output', 'events', 'events_data', 'attachments', 'store', 'timelines'];

function addSample(sample: JsonObject, run: JsonObject, log: Log): void {
  const [, provider, model] = /^(?:([^/]+)\/)?(.*)$/.exec(str(run.model) ?? '') ?? [];
  const attachments = obj(sample.attachments);
  const resolved = (value: unknown): JsonObject => obj(withAttachments(value, attachments));
  const header = {
    id: str(sample.uuid) ?? [run.eval_id ?? run.task_id, sample.id, sample.epoch].filter(idOf).join('-'),
    version: obj(run.packages).inspect_ai,
    createdAt: sample.started_at ?? objects(sample.events)[0]?.timestamp ?? run.created,
    task: [run.task, sample.id].map(idOf).filter(Boolean).join('/'),
    reward: rewardIn(obj(Object.values(obj(sample.scores))[0]).value),
    ending: sample.error ? ('error' as const) : null,
    metadata: metadataOf({ ...sample, eval: { ...run, dataset: obj(run.dataset).name } }, CONVERSATION_KEYS),
    model,
    provider,
  };
  log.whole(header, (chat) => {
    const requests = requestsOf(sample);
    chat.session.setTools(readTools(resolved({ tools: requests[0]?.tools }).tools));
    const pending = new Map(
      requests.filter(({ error }) => !error).map((request, n) => [answerOf(request).id ?? n, request]),
    );
    let nResponses = 0;
    chat.messages.addAll(objects(sample.messages).map(resolved), (raw) => {
      // The oldest logs give messages no ids.
      const key = raw.role === 'assistant' && raw.source !== 'input' ? (raw.id ?? nResponses++) : undefined;
      addMessage(raw, pending.get(key as string), chat);
      pending.delete(key as string);
    });
    // What a sub-agent or a retry asked of the model is in no message.
    const unplaced = new Set(pending.values());
    for (const request of requests) {
      chat.at({ timestamp: request.timestamp });
      if (request.error)
        chat.session.add('api_error', { subtype: 'model', content_text: str(request.error), ...modelOf(request) });
      else if (unplaced.has(request))
        chat.session.add('usage', { subtype: 'model', ...modelOf(request), ...usageIn(obj(request.output).usage) });
    }
    if (!requests.length) chat.total(usageIn(obj(sample.model_usage)[str(run.model) ?? '']));
  });
}

/** The model's requests, up to where scoring begins. What a grader spends is not the agent's. */
function requestsOf(sample: JsonObject): JsonObject[] {
  const events = objects(sample.events ?? obj(sample.transcript).events);
  const end = events.findIndex(
    ({ event, type }) => (event === 'span_begin' || event === 'step') && /^scorers?$/.test(`${type}`),
  );
  return (end < 0 ? events : events.slice(0, end)).filter(({ event }) => event === 'model');
}

const choiceOf = (request: JsonObject) => obj(objects(obj(request.output).choices)[0]);
const answerOf = (request: JsonObject) => obj(choiceOf(request).message);

function modelOf(request: JsonObject): EventFields {
  const [provider, ...name] = str(request.model)?.split('/') ?? [];
  return { model: str(obj(request.output).model) ?? str(name.join('/')), provider: name.length ? provider : null };
}

const STOP_REASONS = new Map<unknown, StopReason>([
  ['stop', 'end'],
  ['tool_calls', 'tool_use'],
  ['max_tokens', 'length'],
  ['model_length', 'length'],
]);

function addMessage(raw: JsonObject, request: JsonObject | undefined, chat: Conversation): void {
  if (raw.role === 'tool') {
    const { type, message } = obj(raw.error);
    const { content_text, ...media } = outputOf(raw.content);
    const outcome = !raw.error ? 'ok' : type === 'approval' ? 'declined' : 'error';
    const ids = { tool_call_id: str(raw.tool_call_id), tool_name: str(raw.function) };
    chat.messages.addResult({ subtype: 'tool', ...ids, outcome, content_text: content_text ?? str(message), ...media });
    return;
  }
  const content = Array.isArray(raw.content) ? objects(raw.content).map(readable) : raw.content;
  const message = readMessage({ role: raw.role, content, model: raw.model });
  if (raw.role === 'user' && chat.lastResponse && isNudge(message.content_text)) {
    chat.context({ text: message.content_text }, { subtype: 'nudge' });
    return;
  }
  for (const call of objects(raw.tool_calls))
    message.calls.push({
      tool_call_id: str(call.id),
      tool_name: str(call.function),
      tool_input: toolInput(call.arguments),
    });
  if (request) {
    chat.at({ timestamp: request.timestamp });
    const stop_reason = STOP_REASONS.get(choiceOf(request).stop_reason) ?? null;
    // An answer from Inspect's own cache repeats the usage of the request that filled it.
    const usage = request.cache === 'read' ? null : usageIn(obj(request.output).usage);
    message.response = { ...modelOf(request), stop_reason, ...usage };
  }
  chat.messages.add(raw, message);
}

/** Where reasoning is encrypted, only its summary can be read. */
const readable = (block: JsonObject) =>
  block.type === 'reasoning' ? { type: 'reasoning', text: block.redacted ? block.summary : block.reasoning } : block;

/** Providers differ in what `input_tokens` and `output_tokens` include, and the total tells which. */
function usageIn(logged: unknown): Usage | null {
  const usage = obj(logged);
  const [input, output, reasoning, cacheRead, cacheWrite, total] = [
    'input_tokens',
    'output_tokens',
    'reasoning_tokens',
    'input_tokens_cache_read',
    'input_tokens_cache_write',
    'total_tokens',
  ].map((key) => count(usage, key));
  const cached = (cacheRead ?? 0) + (cacheWrite ?? 0);
  const rest = (total ?? 0) - (input ?? 0) - (output ?? 0);
  const isReasoningApart = !!reasoning && rest !== cached && (rest === reasoning || rest === reasoning + cached);
  const isCacheApart = rest - (isReasoningApart ? reasoning : 0) >= cached;
  return usageOf({
    [isCacheApart ? 'input' : 'prompt']: input,
    cacheRead,
    cacheWrite,
    output: isReasoningApart ? (output ?? 0) + reasoning : output,
    reasoning,
    cost: num(usage.total_cost),
  });
}

const GRADES = new Map<unknown, number>(Object.entries({ C: 1, P: 0.5, I: 0, N: 0, yes: 1, no: 0 }));

/** A score with several parts has no one value, and stays in the metadata. */
function rewardIn(value: unknown): number | null {
  if (!isObject(value)) return GRADES.get(value) ?? rewardOf(value);
  const parts = Object.values(value);
  const chosen = value.score ?? value.reward ?? (parts.length === 1 ? parts[0] : null);
  return GRADES.get(chosen) ?? rewardOf(chosen);
}

const MAX_DEPTH = 32;

/** Inspect stores a long text once, and refers to it by a key. */
function withAttachments(value: unknown, attachments: JsonObject, depth = 0): unknown {
  if (typeof value === 'string')
    return value.startsWith('attachment://') ? (str(attachments[value.slice(13)]) ?? value) : value;
  if (depth > MAX_DEPTH) return value;
  const inner = (item: unknown) => withAttachments(item, attachments, depth + 1);
  if (Array.isArray(value)) return value.map(inner);
  return isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item)])) : value;
}
