// `--output-format stream-json`: text in pieces, calls and results, and at the end the totals of the run.
import { defineFormat } from '../../decode/agent.js';
import type { Conversation } from '../../decode/conversation.js';
import type { Event } from '../../decode/event.js';
import type { Usage } from '../../decode/usage.js';
import { count, obj, str, toolInput } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { answeredBy, geminiUsage } from './parts.js';
import { outcomeOf, SHELL } from './results.js';

/** `--output-format json` prints only the final answer and the totals. */
const isSummary = (record: JsonObject) =>
  record.type === undefined && isObject(obj(record.stats).models) && isObject(obj(record.stats).tools);

export const stream = defineFormat({
  label: 'Gemini CLI stream',
  format: 'gemini-cli-stream',
  origin: 'stream',
  copiesAreFaithful: false,
  records: ['api_error'],
  detect: (record) =>
    (record.type === 'init' && 'session_id' in record && 'model' in record && 'timestamp' in record) ||
    (record.type === 'tool_use' && 'tool_id' in record && 'tool_name' in record && 'parameters' in record) ||
    (record.type === 'message' && record.delta === true && record.role === 'assistant') ||
    (record.type === 'result' && 'status' in record && 'total_tokens' in obj(record.stats)) ||
    isSummary(record),
  // A resumed run prints its header again.
  isHeader: (record, log) =>
    (record.type === 'init' || isSummary(record)) &&
    (!str(record.session_id) || record.session_id !== log.current?.session.info.id),
  header: ({ session_id, timestamp }) => ({ id: session_id, createdAt: timestamp }),
  typeOf: (record) => (isSummary(record) ? 'a summary' : record.type),
  stamp: ({ timestamp }) => ({ timestamp }),
  on: {
    init({ model }, chat) {
      endResponse(chat);
      // `auto` stands for whichever model a router picks.
      chat.model = str(model)?.startsWith('auto') ? null : str(model);
      chat.session.info.ending = 'open';
    },
    message({ role, content }, chat) {
      if (role !== 'user') return addText(chat, content);
      endResponse(chat);
      chat.prompt({ text: str(content) }, { subtype: 'message' });
    },
    tool_use(record, chat) {
      const tool_input = toolInput(record.parameters);
      const response = currentResponse(chat);
      response.stop_reason = 'tool_use';
      const ids = { tool_call_id: str(record.tool_id), tool_name: str(record.tool_name) };
      chat.session.addCall(response, { subtype: 'tool_use', ...ids, tool_input });
    },
    tool_result(record, chat) {
      endResponse(chat);
      const callId = str(record.tool_id);
      const error = str(obj(record.error).message);
      const text = str(record.output) ?? error;
      // A command that fails has the status `success` too, and the stream leaves out its exit code.
      const isUntold = record.status === 'success' && chat.session.pendingCall(callId)?.tool_name === SHELL;
      const outcome = isUntold ? null : outcomeOf(record.status, error ?? text ?? '');
      chat.result({ callId, text, outcome }, { subtype: 'tool_result' });
    },
    error: ({ severity, message }, { session }) =>
      session.add('meta', { subtype: str(severity) ?? 'error', content_text: str(message) }),
    result: finish,
    'a summary'(record, chat) {
      addText(chat, record.response);
      finish(record, chat);
    },
  },
});

/** A response is held while its pieces arrive. */
function currentResponse(chat: Conversation): Event {
  chat.lastResponse ??= chat.session.hold('assistant_message', { subtype: 'message', ...answeredBy(chat.model) });
  return chat.lastResponse;
}

function endResponse(chat: Conversation): void {
  chat.session.release(chat.lastResponse);
  chat.lastResponse = null;
}

function addText(chat: Conversation, piece: unknown): void {
  if (!str(piece)) return;
  const response = currentResponse(chat);
  response.content_text = `${response.content_text ?? ''}${piece}`;
}

function finish(record: JsonObject, chat: Conversation): void {
  const { session } = chat;
  const error = obj(record.error);
  const wasStopped = error.type === 'FatalCancellationError';
  const failed = record.status === 'error' || isObject(record.error);
  if (chat.lastResponse && !failed) chat.lastResponse.stop_reason ??= 'end';
  endResponse(chat);
  if (failed) {
    // The CLI's own reasons to give up, such as its turn limit, are named `Fatal...`.
    const type = wasStopped ? 'interruption' : str(error.type)?.startsWith('Fatal') ? 'meta' : 'api_error';
    session.add(type, { subtype: str(error.type) ?? 'error', content_text: str(error.message) });
  }
  const stats = obj(record.stats);
  const models = Object.entries(obj(stats.models));
  for (const [model, counts] of models.length ? models : [[chat.model, stats] as const]) {
    chat.total(totalOf(obj(counts)), [], answeredBy(model));
  }
  session.info.ending = wasStopped ? 'interrupted' : failed ? 'error' : 'completed';
}

function totalOf(counts: JsonObject): Usage | null {
  if (isObject(counts.tokens)) {
    return geminiUsage({ ...counts.tokens, input: counts.tokens.prompt, output: counts.tokens.candidates });
  }
  const input = count(counts, 'input_tokens');
  const output = count(counts, 'output_tokens');
  const total = count(counts, 'total_tokens');
  // Reasoning has no count of its own. It is what the total holds beyond the other two.
  const thoughts = total === null || input === null || output === null ? null : Math.max(0, total - input - output);
  return geminiUsage({ input, output, thoughts, cached: counts.cached });
}
