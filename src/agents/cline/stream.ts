// What `cline --json` prints. It has no prompt and no session id, and names the model only in its last line.
import { defineFormat } from '../../decode/agent.js';
import { emptyMessage, readCall } from '../../decode/chat/message.js';
import type { Conversation } from '../../decode/conversation.js';
import type { Event } from '../../decode/event.js';
import type { Log } from '../../decode/log.js';
import { int, joinText, obj, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { resultOf, usageIn } from './cli-values.js';

/** `content_end` repeats the pieces of a text. */
function isTick({ type, event }: JsonObject): boolean {
  const { type: step, contentType } = obj(event);
  return type === 'hook_event' || step === 'content_update' || (step === 'content_start' && contentType !== 'tool');
}

export const stream = defineFormat({
  label: 'Cline stream',
  format: 'cline-stream',
  origin: 'stream',
  records: ['api_error', 'interruption'],
  detect: (record) =>
    'ts' in record &&
    ((record.type === 'hook_event' && 'hookEventName' in record) ||
      (record.type === 'agent_event' && 'type' in obj(record.event)) ||
      (record.type === 'run_result' && 'finishReason' in record)),
  open(log) {
    const waiting: { record: JsonObject; line: number }[] = [];
    const endRun = (model: JsonObject = {}) => {
      const run = new Run(log, model);
      for (const { record, line } of waiting.splice(0)) log.file.attempt(line, () => run.push(record, line));
    };
    log.onEnd = endRun;
    return (record) => {
      if (record.type === 'run_result') endRun(obj(record.model));
      else if (!isTick(record)) waiting.push({ record, line: log.file.line });
    };
  },
});

/** The lead agent or a sub-agent, with the response of its current iteration. */
interface Thread {
  chat: Conversation;
  response: Event | null;
}

class Run {
  private lead: Thread | undefined;
  private readonly children = new Map<unknown, Thread>();

  constructor(
    private readonly log: Log,
    private readonly model: JsonObject,
  ) {}

  push(record: JsonObject, line: number): void {
    const event = record.type === 'agent_event' ? obj(record.event) : record;
    if (!this.lead && event === record) {
      this.log.unknown(record);
      return;
    }
    const thread = this.threadOf(event);
    const { messages, session } = thread.chat.at({ timestamp: record.ts, line });
    const response = () =>
      (thread.response ??= messages.addResponse({ ...emptyMessage('assistant'), response: { stop_reason: 'end' } }));
    const { type, contentType, toolCallId, toolName, error } = event;
    const problem = str(obj(error).message ?? error);
    if (type === 'iteration_start' || type === 'iteration_end') thread.response = null;
    else if (type === 'usage') this.addUsage(event, thread, response);
    else if (type === 'content_start')
      messages.addCall(response(), { subtype: 'tool_use', ...readCall({ ...event, id: toolCallId, name: toolName }) });
    else if (type === 'content_end' && contentType === 'tool') {
      const result = resultOf(event.output ?? problem, problem !== null);
      const duration_ms = int(event.durationMs);
      messages.addResult({ subtype: 'tool_result', tool_call_id: str(toolCallId), duration_ms, ...result });
    } else if (type === 'content_end' && contentType === 'reasoning')
      response().thinking = joinText(response().thinking, str(event.reasoning));
    else if (type === 'content_end') response().content_text = joinText(response().content_text, str(event.text));
    else if (type === 'error' && event !== record) session.add('api_error', { subtype: type, content_text: problem });
    else if (type === 'notice' || type === 'error')
      session.add('meta', { subtype: type, content_text: str(event.message) });
    else if (type !== 'done') thread.chat.unknown(record, str(type));
    else if (event.reason === 'aborted') thread.chat.interruption();
    else session.info.ending = event.reason === 'completed' ? 'completed' : 'error';
  }

  /** A second count in one iteration is that of a second request. */
  private addUsage(event: JsonObject, thread: Thread, response: () => Event): void {
    const usage = usageIn(event);
    if (usage && thread.response?.input_tokens) thread.response = null;
    if (usage) Object.assign(response(), usage);
  }

  private threadOf({ agentId, parentAgentId, conversationId }: JsonObject): Thread {
    const source = { model: this.model.id, provider: this.model.provider };
    this.lead ??= { chat: this.log.begin({ id: conversationId, ...source }), response: null };
    if (!parentAgentId) return this.lead;
    const { chat } = this.children.get(parentAgentId) ?? this.lead;
    const child = this.children.get(agentId) ?? {
      chat: chat.subagent(str(agentId) ?? 'agent', source),
      response: null,
    };
    this.children.set(agentId, child);
    return child;
  }
}
