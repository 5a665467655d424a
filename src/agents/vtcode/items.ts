import { outputOf } from '../../decode/chat/message.js';
import { exitCode } from '../../decode/chat/outcome.js';
import type { Conversation } from '../../decode/conversation.js';
import type { Event, EventFields, Outcome } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { detailsOf, joinText, obj, str, toolInput } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { kindOf } from './archive.js';
import type { Prompts } from './prompts.js';

const OUTCOMES = new Map<unknown, Outcome>([
  ['permission_rejected', 'declined'],
  ['hook_denied', 'declined'],
  ['followup', 'declined'],
  ['permission_cancelled', 'cancelled'],
  ['cancelled', 'cancelled'],
]);

const HARNESS_FIELDS = new Set(['id', 'type', 'event', 'message']);

interface Call {
  event: Event;
  /** What the invocation said of how it ended, which its output does not repeat. */
  outcome: Outcome | undefined;
}

/** Gathers a session's items into responses, calls and results. */
export class Items {
  private readonly session: Session;
  private isAnswered = false;
  private step: string | undefined;
  /** The text so far of the response's items. Each update repeats all of it. */
  private readonly parts = new Map<unknown, { isThinking: boolean; text: string | null }>();
  /** Calls by the id of their item, which is what an output names. */
  private readonly calls = new Map<unknown, Call>();
  /** Items of earlier responses in this turn. Reasoning can complete after the call that it led to. */
  private readonly past = new Set<unknown>();

  constructor(
    readonly chat: Conversation,
    private readonly prompts: Prompts,
  ) {
    this.session = chat.session;
    chat.onClose = () => this.endTurn();
  }

  push(item: JsonObject, isComplete: boolean): void {
    const subtype = str(item.type);
    this.chat.at({ id: item.id });
    if (isComplete && (subtype === 'agent_message' || subtype === 'tool_invocation')) this.prompts.settle(item);
    if (subtype === 'agent_message' || subtype === 'reasoning') this.addText(item, subtype === 'reasoning');
    else if (str(item.call_id ?? item.id)?.startsWith('direct_')) {
      if (isComplete) this.addDirect(item);
    } else if (subtype === 'tool_invocation') this.addInvocation(item, isComplete);
    else if (!isComplete) return;
    else if (subtype === 'tool_output') this.addResult(item, item.call_id, item.output);
    else if (subtype === 'harness' || subtype === 'error' || subtype === 'plan') {
      const content_text = str(item.message) ?? str(item.text);
      const details = subtype === 'harness' ? detailsOf(item, HARNESS_FIELDS) : null;
      this.session.add('meta', { subtype: str(item.event) ?? subtype, content_text, details });
    } else this.addWholeCall(item);
  }

  startTurn(): void {
    this.endTurn();
    this.prompts.startTurn();
  }

  endTurn(): void {
    this.prompts.settle(null);
    this.endResponse();
    for (const { event } of this.calls.values()) this.session.release(event);
    this.calls.clear();
    this.past.clear();
    this.chat.lastResponse = null;
  }

  private addText(item: JsonObject, isThinking: boolean): void {
    if (this.past.has(item.id)) return;
    const response = (this.parts.has(item.id) && this.chat.lastResponse) || this.currentResponse(item);
    this.parts.set(item.id, { isThinking, text: str(item.text) });
    if (!isThinking) response.stop_reason ??= 'end';
  }

  private addInvocation(item: JsonObject, isComplete: boolean): void {
    // A streamed call is announced under one id and then run under another. The first never completes.
    if (!isComplete && /-stream-\d+-tool-call-/.test(str(item.id) ?? '')) return;
    const tool_name = str(item.tool_name);
    const fields = {
      tool_input: toolInput(item.arguments),
      tool_kind: kindOf(this.session, tool_name, item.arguments),
    };
    const call = this.calls.get(item.id) ?? this.addCall(item, { tool_name, ...fields });
    if (item.arguments) Object.assign(call.event, fields);
    call.outcome = OUTCOMES.get(item.outcome);
  }

  /** Some items are a call and its result in one. */
  private addWholeCall(item: JsonObject): void {
    const { type, command, changes, query } = item;
    const inputs: Record<string, unknown> = {
      command_execution: { command, ...obj(item.arguments) },
      file_change: { changes },
      web_search: { query },
      mcp_tool_call: item.arguments,
    };
    if (typeof type !== 'string' || !Object.hasOwn(inputs, type)) {
      this.session.addUnknown(item);
      return;
    }
    const tool_kind = type === 'mcp_tool_call' ? 'mcp' : null;
    this.addCall(item, { tool_name: str(item.tool_name) ?? type, tool_kind, tool_input: toolInput(inputs[type]) });
    this.addResult(item, item.id, item.aggregated_output ?? item.result ?? item.results);
  }

  private addCall(item: JsonObject, fields: EventFields): Call {
    const response = this.currentResponse(item);
    response.stop_reason = 'tool_use';
    const event = this.session.holdCall(response, { subtype: str(item.type), tool_call_id: str(item.id), ...fields });
    event.tool_call_id = str(item.tool_call_id) ?? str(item.id);
    const call = { event, outcome: undefined };
    this.calls.set(item.id, call);
    return call;
  }

  private addResult(item: JsonObject, callId: unknown, output: unknown): void {
    const { session } = this;
    const call = this.calls.get(callId);
    const content = outputOf(output);
    const exit_code = exitCode(item.exit_code);
    let outcome: Outcome | null = item.status === 'completed' ? 'ok' : null;
    if (item.status === 'failed' || exit_code) outcome = output === 'Tool execution cancelled' ? 'cancelled' : 'error';
    const result = session.holdResult({
      subtype: str(item.type),
      tool_call_id: str(callId),
      outcome: call?.outcome ?? outcome,
      exit_code,
      details: item.spool_path ? detailsOf({ spool_path: item.spool_path }) : null,
      ...content,
    });
    result.tool_call_id = call?.event.tool_call_id ?? str(item.tool_call_id) ?? result.tool_call_id;
    result.tool_kind = call?.event.tool_kind ?? result.tool_kind;
    session.release(call?.event);
    session.release(result);
    this.calls.delete(callId);
    this.isAnswered = true;
  }

  /** A command that the person ran, and its output. */
  private addDirect(item: JsonObject): void {
    if (item.type === 'tool_output') this.session.add('meta', { subtype: 'direct', content_text: str(item.output) });
    else {
      const content_text = str(obj(item.arguments).command) ?? str(item.command) ?? toolInput(item.arguments);
      this.session.add('command', { subtype: 'direct', content_text });
    }
  }

  /** Nothing marks where a response ends but a result, or the number of the step in the id of a streamed item. */
  private currentResponse(item: JsonObject): Event {
    const step = /-step-(\d+)-/.exec(str(item.id) ?? '')?.[1];
    const { lastResponse, model, provider } = this.chat;
    if (lastResponse && !this.isAnswered && (step ?? this.step) === (this.step ?? step)) {
      this.step ??= step;
      return lastResponse;
    }
    this.endResponse();
    this.step = step;
    this.chat.lastResponse = this.session.hold('assistant_message', { subtype: 'response', model, provider });
    return this.chat.lastResponse;
  }

  private endResponse(): void {
    const response = this.chat.lastResponse;
    for (const [id, { isThinking, text }] of this.parts) {
      const field = isThinking ? 'thinking' : 'content_text';
      if (response) response[field] = joinText(response[field], text);
      if (/-step-\d/.test(str(id) ?? '')) this.past.add(id);
    }
    this.session.release(response);
    this.parts.clear();
    this.isAnswered = false;
  }
}
