// The events of OpenHands 0.x: each is an `action` with `args`, or an `observation` with `content` and `extras`.
import { readMessage, readTools } from '../../decode/chat/message.js';
import { exitCode } from '../../decode/chat/outcome.js';
import type { Event, EventFields, ToolKind } from '../../decode/event.js';
import { detailsOf, list, num, obj, objects, str, toolInput, without } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { commandVerdict, type Thread } from './thread.js';

export const isActionEvent = (record: JsonObject) =>
  typeof record.source === 'string' &&
  ((typeof record.action === 'string' && isObject(record.args)) ||
    (typeof record.observation === 'string' && isObject(record.extras)));

export const responseOf = (event: JsonObject) => obj(obj(event.tool_call_metadata).model_response);

/** The actions that stand for a call. Before function calling they are all that is known of it. */
const CALLS = new Map<unknown, ToolKind>([
  ...['run', 'run_ipython', 'kill'].map((name) => [name, 'shell'] as const),
  ...['write', 'edit'].map((name) => [name, 'edit'] as const),
  ...['browse', 'browse_interactive'].map((name) => [name, 'web'] as const),
  ...['add_task', 'modify_task', 'task_tracking'].map((name) => [name, 'plan'] as const),
  ...['think', 'finish', 'reject', 'condensation_request'].map((name) => [name, 'other'] as const),
  ['read', 'read'],
  ['delegate', 'agent'],
  ['call_tool_mcp', 'mcp'],
]);

const NOT_ARGUMENTS = new Set(['thought', 'blocking', 'hidden', 'confirmation_state', 'is_confirmed', 'security_risk']);
/** Copies of the call or of the text, and a browser's pictures and trees. */
const BULK = new Set(
  `command code metadata hidden old_content new_content diff _diff_cache formatted_output_and_error screenshot
  set_of_marks dom_object axtree_object extra_element_properties image_urls`.split(/\s+/),
);

export class Actions {
  /** The calls of the latest response that no action has stood for yet. */
  private unmade: EventFields[] = [];
  private costSoFar = 0;

  constructor(private readonly thread: Thread) {}

  add(event: JsonObject): void {
    if (typeof event.action === 'string') this.addAction(event, event.action, obj(event.args));
    else if (typeof event.observation === 'string') this.addObservation(event, event.observation, obj(event.extras));
    else this.thread.chat.unknown(event);
  }

  private addAction(event: JsonObject, action: string, args: JsonObject): void {
    const { thread } = this;
    const { chat } = thread;
    const isAgents = event.source === 'agent';
    if (action === 'null' || action === 'recall') return;
    if (action === 'system') {
      chat.system({ text: str(args.content) });
      chat.session.setTools(readTools(args.tools));
      chat.session.info.agent_version ??= str(args.openhands_version);
    } else if (action === 'message') {
      const content = {
        content_text: str(args.content),
        n_images: list(args.image_urls ?? args.images_urls).length || null,
        n_attachments: null,
      };
      if (isAgents) this.addResponse(event, { subtype: action, stop_reason: 'end', ...content });
      else if (event.source === 'user') thread.addUserMessage(content, { subtype: action });
      else chat.context({}, { subtype: action, ...content });
    } else if (action === 'change_agent_state') {
      const wasStopped = event.source === 'user' && (args.agent_state === 'paused' || args.agent_state === 'stopped');
      if (wasStopped && chat.lastResponse?.stop_reason !== 'end' && !chat.session.info.ending)
        chat.interruption({}, { subtype: str(args.agent_state) });
    } else if (action === 'condensation') {
      const ids = new Set(list(args.forgotten_event_ids));
      const [from, to] = [num(args.forgotten_events_start_id) ?? 0, num(args.forgotten_events_end_id) ?? -1];
      thread.spend.addUnseen(chat, action);
      thread.condense(action, args.summary, (id) => ids.has(id) || (Number(id) >= from && Number(id) <= to));
    } else if (isAgents && (CALLS.has(action) || event.tool_call_metadata)) this.addCall(event, action, args);
    else if (CALLS.has(action)) {
      const content_text = str(args.command) ?? str(args.code) ?? str(event.message);
      chat.session.add(event.source === 'user' ? 'command' : 'meta', { subtype: action, content_text });
    } else chat.unknown(event, action);
  }

  private addResponse(event: JsonObject, fields: EventFields): void {
    const { thread } = this;
    const costSoFar = num(obj(event.llm_metrics).accumulated_cost) ?? this.costSoFar;
    const cost = costSoFar > this.costSoFar ? Number((costSoFar - this.costSoFar).toFixed(10)) : null;
    this.costSoFar = costSoFar;
    if (isObject(event.llm_metrics)) thread.spend.noteRunning({ agent: event.llm_metrics });
    thread.addResponse({ ...fields, cost: fields.cost ?? cost });
  }

  private addCall(event: JsonObject, action: string, args: JsonObject): void {
    const metadata = obj(event.tool_call_metadata);
    const reply = responseOf(event);
    const id = str(metadata.tool_call_id);
    const isThisCall = (call: EventFields) => call.tool_call_id === id;
    if (!this.thread.continues(reply.id) || !this.unmade.length) {
      const said = objects(reply.choices)[0]?.message ?? { content: args.thought };
      const message = readMessage({ ...obj(said), role: 'assistant', extra: { response: reply } });
      const { content_text, thinking, response } = message;
      this.unmade = message.calls;
      if (!this.thread.continues(reply.id) || message.calls.length)
        this.addResponse(event, { ...response, subtype: action, stop_reason: 'tool_use', content_text, thinking });
    }
    const place = this.unmade.findIndex(isThisCall);
    const name = str(metadata.function_name);
    const call = (place < 0 ? undefined : this.unmade.splice(place, 1)[0]) ?? {
      tool_call_id: id,
      tool_name: name ?? action,
      tool_input: toolInput(action === 'think' ? args : without(args, NOT_ARGUMENTS)),
    };
    // Early versions ran their editor as Python, so there the tool's name knows better.
    const tool_kind = name && action === 'run_ipython' ? null : (CALLS.get(action) ?? null);
    this.thread.addCall(event.id, { subtype: action, ...call, tool_kind });
  }

  private addObservation(event: JsonObject, subtype: string, extras: JsonObject): void {
    const { thread } = this;
    const { chat } = thread;
    const text = str(extras.formatted_output_and_error) ?? str(event.content);
    if (subtype === 'null') return;
    if (subtype === 'agent_state_changed') {
      if (extras.agent_state !== 'error') return;
      chat.session.add('meta', { subtype, content_text: str(extras.reason), details: detailsOf(extras) });
      chat.session.info.ending = 'error';
      return;
    }
    if (subtype === 'recall') {
      chat.session.add('meta', { subtype, content_text: text, details: detailsOf(extras) });
      return;
    }
    const callId = str(obj(event.tool_call_metadata).tool_call_id);
    const hasCause = event.cause !== undefined && event.cause !== null;
    const fits = (call: Event) => (callId ? call.tool_call_id === callId : !hasCause && call.tool_call_id === null);
    const action = thread.actionFor(event.cause, fits);
    if (action === undefined && !callId) {
      // An error with no cause answers a response that could not be parsed.
      if (subtype === 'error' && !hasCause) thread.spend.addUnseen(chat, 'unparsed_response');
      chat.context({ text }, { subtype });
      return;
    }
    thread.addResult(action, {
      subtype,
      tool_call_id: callId,
      content_text: text ?? detailsOf(extras.outputs),
      details: detailsOf(extras, BULK),
      n_images: list(extras.image_urls).length || (str(extras.screenshot) ? 1 : null),
      ...verdictOf(subtype, text ?? '', extras),
    });
  }
}

function verdictOf(type: string, text: string, extras: JsonObject): EventFields {
  const metadata = obj(extras.metadata);
  if (type === 'run') return commandVerdict(exitCode(metadata.exit_code ?? extras.exit_code), metadata.suffix);
  if (type === 'user_rejected') return { outcome: 'declined' };
  if (type === 'error' || extras.error === true || /^\s*ERROR:/.test(text)) return { outcome: 'error' };
  if (type === 'run_ipython') return { outcome: /^-{20,}\n\w+ +Traceback \(most recent/m.test(text) ? 'error' : null };
  return { outcome: type === 'mcp' || type === 'delegate' ? null : 'ok' };
}
