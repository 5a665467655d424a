// Reads one chat message in any of the usual dialects: OpenAI's, Anthropic's, STS and LLaMA-Factory's.

import { isObject, type JsonObject, parseData } from '../../read/json.js';
import type { EventFields, StopReason } from '../event.js';
import { addMedia, mediaOf } from '../media.js';
import { serviceOf } from '../service-tier.js';
import type { ToolSchema } from '../session.js';
import { type Usage, usageOf } from '../usage.js';
import { BadRecord, type Content, contentOf, count, joinText, num, obj, str, toJson, toolInput } from '../values.js';
import { idOf, listOf, objectOf } from './cells.js';

export interface Message extends Content {
  role: string;
  thinking: string | null;
  calls: EventFields[];
  results: EventFields[];
  /** What else is known of an assistant's message: its model, usage, id and stop reason. */
  response: EventFields;
}

const STOP_REASONS = new Map<unknown, StopReason>([
  ['stop', 'end'],
  ['end_turn', 'end'],
  ['stop_sequence', 'end'],
  ['tool_calls', 'tool_use'],
  ['function_call', 'tool_use'],
  ['tool_use', 'tool_use'],
  ['length', 'length'],
  ['max_tokens', 'length'],
  ['error', 'error'],
]);

const CALL_BLOCKS = new Set<unknown>(['tool_use', 'tool_call', 'server_tool_use', 'mcp_tool_use']);
const THINKING_BLOCKS = new Set<unknown>(['thinking', 'reasoning', 'think']);

export function emptyMessage(role: string): Message {
  return {
    role,
    content_text: null,
    n_images: null,
    n_attachments: null,
    thinking: null,
    calls: [],
    results: [],
    response: {},
  };
}

export function readMessage(raw: JsonObject): Message {
  const role = str(raw.role)?.toLowerCase();
  if (!role) throw new BadRecord('a message has no "role"');
  const message = emptyMessage(role);
  const { content } = raw;
  if (role === 'tool' || role === 'function') {
    const tool_call_id = idOf(raw.tool_call_id ?? raw.toolCallId);
    const tool_name = str(raw.tool_name) ?? str(raw.name);
    const outcome = typeof raw.is_error === 'boolean' ? (raw.is_error ? 'error' : 'ok') : null;
    message.results.push({ subtype: role, tool_call_id, tool_name, outcome, ...outputOf(content) });
    return message;
  }
  if (typeof content === 'number' || typeof content === 'boolean') {
    throw new BadRecord('"content" should be text or a list of blocks');
  }
  for (const block of Array.isArray(content) ? content : [content]) readBlock(block, message);
  if (role !== 'assistant') return message;

  const thinking = str(raw.reasoning_content) ?? str(raw.reasoningContent) ?? str(raw.reasoning) ?? str(raw.thinking);
  if (thinking?.trim()) message.thinking ??= thinking;
  for (const call of listOf(raw.tool_calls ?? raw.toolCalls)) message.calls.push(readCall(call));
  if (raw.function_call) message.calls.push(readCall(raw.function_call));
  // mini-swe-agent keeps the provider's whole reply beside the message.
  const reply = obj(obj(raw.extra).response);
  const usage = obj(raw.usage ?? reply.usage);
  message.response = {
    response_id: str(reply.id),
    model: str(raw.model) ?? str(reply.model),
    stop_reason: STOP_REASONS.get(raw.finish_reason ?? raw.stop_reason) ?? null,
    ...apiUsage(usage),
    // OpenAI names the tier beside the usage, and Anthropic inside it.
    ...serviceOf({ ...usage, service_tier: usage.service_tier ?? raw.service_tier ?? reply.service_tier }),
  };
  return message;
}

/** A call as `{id, function: {name, arguments}}`, as `{id, name, input}`, or as either in JSON text. */
export function readCall(value: unknown): EventFields {
  const call = objectOf(value);
  const { name, arguments: args, input, parameters } = isObject(call.function) ? call.function : call;
  return { tool_call_id: idOf(call.id), tool_name: str(name), tool_input: toolInput(args ?? input ?? parameters) };
}

/** A tool's output: text, blocks, or any other JSON value, which is kept as text. */
export function outputOf(content: unknown): Content {
  const isBlock = (block: unknown) =>
    /^(?:(?:input_|output_)?(?:text|image)|image_url)$/.test(str(obj(block).type) ?? '');
  if (typeof content === 'string' || content === null || content === undefined) return contentOf(content);
  if (!Array.isArray(content) || (content.length && !content.some(isBlock))) return contentOf(toJson(content));
  const message = emptyMessage('tool');
  for (const block of content) addText(block, message);
  return { content_text: message.content_text, ...mediaOf(message) };
}

export function readTools(value: unknown): ToolSchema[] {
  return listOf(value).flatMap((item) => {
    const outer = objectOf(item);
    const tool = { ...outer, ...obj(outer.function) };
    const schema = tool.parameters ?? tool.input_schema;
    const parameters = (typeof schema === 'string' ? parseData(schema) : schema) ?? null;
    return str(tool.name) ? [{ name: str(tool.name), description: str(tool.description), parameters }] : [];
  });
}

function readBlock(value: unknown, message: Message): void {
  const block = obj(value);
  const subtype = str(block.type);
  if (CALL_BLOCKS.has(subtype)) message.calls.push({ subtype, ...readCall(block.value ?? block) });
  else if (THINKING_BLOCKS.has(subtype)) {
    message.thinking = joinText(message.thinking, str(block.thinking ?? block.think ?? block.text ?? block.value));
  } else if (subtype?.endsWith('tool_result')) {
    const hasFailed = block.is_error === true || str(obj(block.content).type)?.endsWith('_error');
    const outcome = hasFailed ? 'error' : 'ok';
    message.results.push({ subtype, tool_call_id: idOf(block.tool_use_id), outcome, ...outputOf(block.content) });
  } else addText(value, message);
}

function addText(block: unknown, message: Message): void {
  const content = contentOf([block]);
  const text = content.content_text ?? str(obj(block).value ?? obj(block).refusal);
  addMedia(message, content);
  if (!content.n_images) message.content_text = joinText(message.content_text, text);
}

/** OpenAI's `prompt_tokens` include the cache, and Anthropic's `input_tokens` do not. */
function apiUsage(usage: JsonObject): Usage | null {
  const prompt = count(usage, 'prompt_tokens');
  const cacheRead = count(usage, 'cache_read_input_tokens') ?? count(obj(usage.prompt_tokens_details), 'cached_tokens');
  const cacheWrite = count(usage, 'cache_creation_input_tokens');
  return usageOf({
    input: uncached(prompt, cacheRead, cacheWrite) ?? count(usage, 'input_tokens'),
    cacheRead,
    cacheWrite,
    output: count(usage, 'completion_tokens') ?? count(usage, 'output_tokens'),
    reasoning: count(obj(usage.completion_tokens_details), 'reasoning_tokens'),
    // OpenRouter's.
    cost: num(usage.cost),
  });
}

/** What `prompt_tokens` holds besides the cache. Some versions of LiteLLM leave writes out of it, which shows if they do not fit. */
export function uncached(prompt: number | null, read: number | null, write: number | null): number | null {
  if (prompt === null) return null;
  const unread = Math.max(0, prompt - (read ?? 0));
  return unread >= (write ?? 0) ? unread - (write ?? 0) : unread;
}
