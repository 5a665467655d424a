// The events of the OpenHands SDK, which its CLI and version 1 are built on. Each has a `kind`.

import { readCall, readMessage, readTools } from '../../decode/chat/message.js';
import { exitCode } from '../../decode/chat/outcome.js';
import type { EventFields } from '../../decode/event.js';
import { ignore } from '../../decode/handlers.js';
import { mediaOf } from '../../decode/media.js';
import { contentOf, detailsOf, joinText, list, obj, objects, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { metricsIn } from './spend.js';
import { commandVerdict, type Thread } from './thread.js';

type Handler = (event: JsonObject, thread: Thread, subtype: string) => void;

const ENVELOPE = new Set(['id', 'parent_id', 'timestamp', 'source', 'kind']);
/** Copies of the call or of the text, and pictures. */
const BULK = new Set(
  'kind content output is_error exit_code command metadata old_content new_content screenshot_data'.split(' '),
);
/** The `code` of an error is the name of an exception. These are the provider's. */
const REQUEST_FAILED = /LLM|API|RateLimit|Authentication|BadRequest|ServiceUnavailable|InternalServer|ContextWindow/;

const note: Handler = (event, { chat }, subtype) => {
  chat.session.add('meta', { subtype, details: detailsOf(event, ENVELOPE) });
};

const interruption: Handler = (_, { chat }, subtype) => {
  chat.interruption({}, { subtype });
};

const HANDLERS: Record<string, Handler> = {
  SystemPromptEvent(event, { chat }) {
    chat.system({ text: contentOf([event.system_prompt, event.dynamic_context]).content_text });
    chat.session.setTools(readTools(objects(event.tools).map((tool) => ({ name: tool.title, ...tool }))));
  },

  MessageEvent(event, thread, subtype) {
    const said = obj(event.llm_message);
    const message = readMessage(said);
    const content = { content_text: message.content_text, ...mediaOf(message) };
    if (message.role === 'assistant') {
      const response_id = str(event.llm_response_id);
      thread.addResponse({ subtype, response_id, stop_reason: 'end', thinking: thinkingOf(said), ...content });
    } else if (event.source === 'user')
      thread.addUserMessage(content, { subtype, author: event.sender ? 'agent' : null });
    else thread.chat.context({}, { subtype, ...content });
    // Skills that the message's words set off.
    const text = contentOf(event.extended_content).content_text;
    if (text) thread.chat.context({ text }, { subtype: 'extended_content' });
  },

  ActionEvent(event, thread, subtype) {
    const response_id = str(event.llm_response_id);
    if (!thread.continues(response_id)) {
      const thinking = thinkingOf(event);
      thread.addResponse({ subtype, response_id, stop_reason: 'tool_use', thinking, ...contentOf(event.thought) });
    }
    const call = readCall(event.tool_call ?? { input: event.action });
    thread.addCall(event.id, {
      subtype,
      ...call,
      tool_call_id: str(event.tool_call_id),
      tool_name: call.tool_name ?? str(event.tool_name),
      tool_kind: obj(event.action).kind === 'MCPToolAction' ? 'mcp' : null,
    });
  },

  ObservationEvent(event, thread, subtype) {
    const observation = obj(event.observation);
    const { content, output, message, error, metadata } = observation;
    const hasFailed = observation.is_error === true || observation.timeout === true || Boolean(error);
    const isCommand = 'exit_code' in observation;
    addResult(event, thread, {
      subtype,
      // Early versions have no `content`.
      ...contentOf(content ?? str(output) ?? str(error) ?? message),
      details: detailsOf(observation, BULK),
      outcome: 'ok',
      ...(isCommand &&
        commandVerdict(exitCode(observation.exit_code ?? obj(metadata).exit_code), obj(metadata).suffix)),
      ...(hasFailed && { outcome: 'error' }),
    });
  },

  AgentErrorEvent: (event, thread, subtype) =>
    addResult(event, thread, { subtype, content_text: str(event.error), outcome: 'error' }),

  UserRejectObservation: (event, thread, subtype) =>
    addResult(event, thread, { subtype, content_text: str(event.rejection_reason), outcome: 'declined' }),

  Condensation(event, thread, subtype) {
    const forgotten = new Set(list(event.forgotten_event_ids));
    const responseId = str(event.llm_response_id);
    if (responseId) thread.spend.addUnseen(thread.chat, 'condenser', responseId);
    thread.condense(subtype, event.summary, (id) => forgotten.has(id));
  },

  ConversationErrorEvent(event, { chat }, subtype) {
    const code = str(event.code);
    const content_text = joinText(code, str(event.detail));
    chat.session.add(REQUEST_FAILED.test(code ?? '') ? 'api_error' : 'meta', { subtype, content_text });
    chat.session.info.ending = code === 'MaxIterationsReached' ? 'open' : 'error';
  },

  // An echo of the state, for clients. Only its usage is found nowhere else.
  ConversationStateUpdateEvent({ key, value }, { spend }) {
    spend.noteRunning(metricsIn(key === 'stats' ? value : obj(value).stats));
  },

  PauseEvent: interruption,
  InterruptEvent: interruption,
  CondensationRequest: note,
  HookExecutionEvent: note,
  CondensationSummaryEvent: ignore,
  LLMCompletionLogEvent: ignore,
  StreamingDeltaEvent: ignore,
  TokenEvent: ignore,
};

export const isSdkEvent = ({ kind, source, id }: JsonObject) =>
  typeof kind === 'string' &&
  typeof id === 'string' &&
  (source === 'agent' || source === 'user' || source === 'environment' || source === 'hook') &&
  (kind.endsWith('Event') || Object.hasOwn(HANDLERS, kind));

export function addSdkEvent(event: JsonObject, thread: Thread): void {
  const kind = str(event.kind) ?? '';
  if (Object.hasOwn(HANDLERS, kind)) HANDLERS[kind]?.(event, thread, kind);
  else thread.chat.unknown(event, str(kind));
}

function addResult(event: JsonObject, thread: Thread, fields: EventFields): void {
  const tool_call_id = str(event.tool_call_id);
  const action = thread.actionFor(event.action_id, (call) => call.tool_call_id === tool_call_id);
  thread.addResult(action, { tool_call_id, tool_name: str(event.tool_name), ...fields });
}

function thinkingOf({ reasoning_content, thinking_blocks, responses_reasoning_item }: JsonObject): string | null {
  const parts = [
    ...objects(thinking_blocks).map(({ thinking }) => thinking),
    ...list(obj(responses_reasoning_item).summary),
  ];
  return str(reasoning_content) ?? contentOf(parts).content_text;
}
