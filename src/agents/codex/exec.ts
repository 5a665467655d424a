// `codex exec --json`: items as the screen would show them, and after each turn the session's total so far.
import { type Claim, defineFormat } from '../../decode/agent.js';
import type { Conversation } from '../../decode/conversation.js';
import type { Event } from '../../decode/event.js';
import type { Handler } from '../../decode/handlers.js';
import { totalTokens, type Usage } from '../../decode/usage.js';
import { contentOf, joinText, obj, required, str, toJson } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { describeItem } from './items.js';
import { readStatus } from './output.js';
import { codexUsage, growth } from './usage.js';

interface State {
  /** The response that items join, until a tool has answered. */
  response?: Event | undefined;
  toolHasAnswered?: boolean;
  /** The ids of the tools that have a call and no result yet. */
  started: Set<unknown>;
  total: Usage | null;
  /** The row of an `error` line, while that is the latest line. */
  error?: Event | undefined;
}

const idOf = (record: JsonObject) => str(record.thread_id) ?? str(record.session_id);

/** VT Code prints `thread.started` and the items too. */
function detect(record: JsonObject): Claim {
  if (record.type === 'item.completed') return isObject(record.item) && 'shared';
  if (record.type === 'thread.started') return ('thread_id' in record || 'session_id' in record) && 'shared';
  return record.type === 'session.created' && ('thread_id' in record || 'session_id' in record);
}

const startTurn: Handler<State> = (_, chat, state) => {
  endResponse(chat, state);
  state.started.clear();
  chat.session.info.ending = 'open';
};

const addItem: Handler<State> = (record, chat, state) => {
  const { session } = chat;
  const item = required(record, 'item');
  const subtype = str(item.type) ?? str(item.item_type);
  const tool = describeItem(item);
  const tool_call_id = str(item.id);
  state.error = undefined;
  if (tool && !state.started.has(item.id)) {
    const response = currentResponse(chat, state);
    response.stop_reason = 'tool_use';
    session.addCall(response, { subtype, tool_call_id, ...tool });
    state.started.add(item.id);
  }
  if (record.type !== 'item.completed') return;
  if (tool) {
    const content_text =
      str(item.aggregated_output) ?? contentOf(obj(item.result).content).content_text ?? str(obj(item.error).message);
    session.addResult({ subtype, tool_call_id, content_text, ...readStatus(item) });
    state.started.delete(item.id);
    state.toolHasAnswered = true;
  } else if (subtype === 'reasoning') {
    const response = currentResponse(chat, state);
    response.thinking = joinText(response.thinking, str(item.text));
  } else if (subtype === 'agent_message' || subtype === 'assistant_message') {
    const response = currentResponse(chat, state);
    response.content_text = joinText(response.content_text, str(item.text));
    response.stop_reason ??= 'end';
  } else if (subtype === 'error') session.add('meta', { subtype, content_text: str(item.message) });
  else chat.unknown(item, subtype);
};

export const codexExec = defineFormat<State>({
  label: 'Codex exec stream',
  format: 'codex-exec',
  origin: 'stream',
  copiesAreFaithful: false,
  records: ['api_error'],
  detect,
  // A resumed run prints the same header, and its totals go on from the last run's.
  isHeader: (record, log) =>
    (record.type === 'thread.started' || record.type === 'session.created') &&
    idOf(record) !== log.current?.session.info.id,
  header: (record) => ({ id: idOf(record) }),
  state: () => ({ started: new Set(), total: null }),
  on: {
    'thread.started': startTurn,
    'session.created': startTurn,
    'turn.started': startTurn,
    'item.started': addItem,
    'item.updated': addItem,
    'item.completed': addItem,
    'turn.completed'(record, chat, state) {
      endResponse(chat, state);
      const total = codexUsage(record.usage);
      if (total) addTotal(total, chat, state);
      chat.session.info.ending = 'completed';
    },
    'turn.failed'(record, { session }, { error }) {
      // An `error` line just before it has reported the same failure.
      const type = error?.seq === session.length - 1 ? 'meta' : 'api_error';
      session.add(type, { subtype: 'turn.failed', content_text: str(obj(record.error).message) });
      session.info.ending = 'error';
    },
    error(record, { session }, state) {
      state.error = session.add('api_error', { subtype: 'error', content_text: str(record.message) });
    },
  },
});

function currentResponse(chat: Conversation, state: State): Event {
  if (state.toolHasAnswered) endResponse(chat, state);
  state.response ??= chat.session.hold('assistant_message', { subtype: 'response' });
  return state.response;
}

function endResponse(chat: Conversation, state: State): void {
  chat.session.release(state.response);
  state.response = state.error = undefined;
  state.toolHasAnswered = false;
}

function addTotal(total: Usage, chat: Conversation, state: State): void {
  const added = growth(state.total, total);
  // A count that this total lacks has not gone back to zero: the next total will hold its growth.
  const earlier = added && state.total;
  state.total = {
    ...(earlier && (total.usage_is_partial || total.input_tokens === null) ? earlier : total),
    cache_read_tokens: Math.max(total.cache_read_tokens ?? 0, earlier?.cache_read_tokens ?? 0),
    output_tokens: total.output_tokens ?? earlier?.output_tokens ?? null,
    reasoning_tokens: total.reasoning_tokens ?? earlier?.reasoning_tokens ?? null,
  };
  // With no earlier total to subtract, the figure may include runs that this stream did not see.
  const details = added ? null : toJson({ cumulative: true });
  chat.total(added ?? total, [], { running_total: totalTokens(total), details });
}
