import { listOf, objectOf } from '../../decode/chat/cells.js';
import { type Message, outputOf, readCall, readMessage } from '../../decode/chat/message.js';
import type { Conversation } from '../../decode/conversation.js';
import type { EventFields, ToolKind } from '../../decode/event.js';
import { toolKind } from '../../decode/tool-kind.js';
import { type Usage, usageOf } from '../../decode/usage.js';
import { count, joinText, num, obj, objects, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

const NOTICES = new Set<unknown>(['systemNotification', 'contextLengthExceeded', 'summarizationRequested']);

export class Messages {
  /** The responses so far, for their usage. */
  readonly spent: Usage[] = [];
  lastTime: number | null = null;
  /** Events that the model no longer sees. The next summary stands for them. */
  private hidden: number[] = [];

  constructor(private readonly conversation: Conversation) {}

  push(raw: JsonObject): void {
    const { conversation } = this;
    const { session } = conversation;
    const metadata = objectOf(raw.metadata);
    const blocks = listOf(raw.content).map(objectOf);
    const message = read(raw, blocks, metadata);
    const { role, content_text } = message;
    const timestamp = time(raw.created);
    this.lastTime = timestamp ?? this.lastTime;
    session.stamp = { ...session.stamp, timestamp, event_id: str(raw.id) };

    for (const block of blocks) {
      if (block.type === 'error') session.add('api_error', { subtype: 'error', content_text: str(block.message) });
      else if (NOTICES.has(block.type)) session.add('meta', { subtype: str(block.type), content_text: str(block.msg) });
    }
    const usesTools = message.calls.length > 0 || message.results.length > 0;
    if (!usesTools && !content_text && !message.thinking && !message.n_images) return;

    const first = session.length;
    if (metadata.userVisible === false && !usesTools) {
      const fields = { role: role === 'assistant' ? 'assistant' : 'user', content_text } as const;
      const replaces = metadata.turnContext || metadata.systemUpdate ? [] : this.hidden.splice(0);
      if (replaces.length) session.add('compaction', { subtype: 'summary', replaces, ...fields });
      else session.add('context', { subtype: 'agent_only', ...fields });
    } else if (metadata.agentVisible === false && role === 'user' && /^\/[\w-]+(?:\s|$)/.test(content_text ?? '')) {
      session.add('command', { subtype: 'slash', content_text });
      return;
    } else {
      conversation.add(message, raw);
      const { response } = conversation;
      if (response && response.output_tokens !== null && this.spent.at(-1) !== response) this.spent.push(response);
    }
    if (metadata.agentVisible === false) for (let seq = first; seq < session.length; seq++) this.hidden.push(seq);
  }
}

function read(raw: JsonObject, blocks: JsonObject[], metadata: JsonObject): Message {
  const message = readMessage({ role: raw.role, content: blocks });
  for (const block of blocks) {
    if (block.type === 'toolRequest' || block.type === 'frontendToolRequest') message.calls.push(callOf(block));
    else if (block.type === 'toolResponse') message.results.push(resultOf(block));
  }
  const usage = obj(metadata.usage);
  const inference = obj(metadata.inference);
  message.response = {
    response_id: str(raw.id),
    model: str(inference.resolvedModel) ?? str(inference.requestedModel),
    provider: str(inference.provider),
    stop_reason: metadata.outputTokenLimitReached ? 'length' : null,
    ...usageOf({
      prompt: count(usage, 'inputTokens'),
      cacheRead: count(usage, 'cacheReadTokens'),
      cacheWrite: count(usage, 'cacheWriteTokens'),
      output: count(usage, 'outputTokens'),
      cost: num(usage.cost),
    }),
  };
  return message;
}

function callOf(block: JsonObject): EventFields {
  const value = obj(obj(block.toolCall).value);
  const tool_kind = kindOf(str(value.name), objectOf(value.arguments));
  return { ...readCall(value), subtype: 'toolRequest', tool_call_id: str(block.id), tool_kind };
}

/** Tools are named `<extension>__<tool>`. An extension that goose does not bring along is an MCP server. */
function kindOf(name: string | null, input: JsonObject): ToolKind | null {
  const [extension, tool] = name?.split('__') ?? [];
  if (!tool) return toolKind(name);
  if (tool === 'text_editor') return input.command === 'view' ? 'read' : 'edit';
  return /^(?:developer|todo|platform|subagent|dynamic_task|summon)$/.test(extension ?? '') ? toolKind(tool) : 'mcp';
}

function resultOf(block: JsonObject): EventFields {
  const { status, value, error } = obj(block.toolResult);
  // A tool may give its output twice, once for the model and once for the screen.
  const forModel = objects(Array.isArray(value) ? value : obj(value).content).filter(({ annotations }) => {
    const { audience } = obj(annotations);
    return !Array.isArray(audience) || audience.includes('assistant');
  });
  const output = outputOf(
    forModel.map((part) => (part.resource ? { type: 'text', text: obj(part.resource).text } : part)),
  );
  const content_text = joinText(output.content_text, str(error) ?? str(obj(error).message));
  const text = content_text ?? '';
  const hasFailed = status === 'error' || obj(value).isError === true;
  const code = hasFailed ? /Command exited with code (-?\d{1,9})\s*$/.exec(text.slice(-60))?.[1] : undefined;
  let outcome: EventFields['outcome'] = hasFailed ? 'error' : status === 'success' ? 'ok' : null;
  if (text.startsWith('The user has declined to run this tool')) outcome = 'declined';
  const exit_code = code ? Number(code) : null;
  return { subtype: 'toolResponse', tool_call_id: str(block.id), ...output, content_text, outcome, exit_code };
}
