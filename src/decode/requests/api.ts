// The bodies of requests and replies in OpenAI's chat and Responses APIs, and in Anthropic's Messages API.
import { isObject, type JsonObject } from '../../read/json.js';
import { objectOf } from '../chat/cells.js';
import { type Item, joinResponse, readItems } from '../chat/items.js';
import { emptyMessage, type Message } from '../chat/message.js';
import type { StopReason } from '../event.js';
import { serviceOf } from '../service-tier.js';
import { totalTokens, type Usage, usageOf } from '../usage.js';
import { contentOf, count, list, num, obj, objects, str, toJson } from '../values.js';

/** `input` is a list of messages or items, or a bare prompt. Two of the APIs send the system prompt apart from it. */
export function readHistory(input: unknown, instructions?: unknown): Item[] {
  const system = contentOf(instructions).content_text;
  const items = [input ?? []].flat().map((item) => (typeof item === 'string' ? { role: 'user', content: item } : item));
  const history = readItems(items);
  if (!system || history[0]?.content_text === system) return history;
  return [{ ...emptyMessage('system'), content_text: system }, ...history];
}

export function stopReasonOf(value: unknown): StopReason | null {
  const reason = str(value)?.toLowerCase() ?? '';
  if (/^(?:length|max_(?:output_)?tokens)$/.test(reason)) return 'length';
  if (/^(?:tool_calls?|tool_use|function_call)$/.test(reason)) return 'tool_use';
  if (/^(?:error|failed)$/.test(reason)) return 'error';
  return /^(?:stop|end_turn|stop_sequence|completed)$/.test(reason) ? 'end' : null;
}

/** The model's messages as one response. */
export const asOneResponse = (messages: readonly Message[]): Message =>
  messages.reduce(joinResponse, emptyMessage('assistant'));

export function readReply(value: unknown): Message {
  const reply = objectOf(value);
  const [choice = {}, ...others] = objects(reply.choices);
  const message = isObject(choice.message) ? choice.message : { content: choice.text ?? reply.content };
  const answer = asOneResponse(
    readItems(Array.isArray(reply.output) ? list(reply.output) : [{ ...message, role: 'assistant' }]),
  );
  const usage = obj(reply.usage);
  const reason = choice.finish_reason ?? reply.stop_reason ?? obj(reply.incomplete_details).reason ?? reply.status;
  answer.response = {
    response_id: str(reply.id),
    model: str(reply.model),
    stop_reason: stopReasonOf(reason),
    details: others.length ? toJson({ other_choices: others }) : null,
    ...readUsage(usage),
    ...serviceOf({ ...usage, service_tier: usage.service_tier ?? reply.service_tier }),
  };
  return answer;
}

/** Null where all counts are zero, which is what a proxy writes when it was told none. */
export function readUsage(usage: JsonObject): Usage | null {
  const parts = obj(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const cacheRead = count(usage, 'cache_read_input_tokens') || count(parts, 'cached_tokens');
  const cacheWrite = count(usage, 'cache_creation_input_tokens') || count(parts, 'cache_creation_tokens');
  // Only Anthropic's own `input_tokens` leave the cache out.
  const prompt = count(usage, 'prompt_tokens') ?? (usage.input_tokens_details ? count(usage, 'input_tokens') : null);
  const uncached = (prompt ?? 0) - (cacheRead ?? 0);
  const found = usageOf({
    // Early versions of LiteLLM added only the cache's reads to the prompt.
    ...(prompt === null
      ? { input: count(usage, 'input_tokens') }
      : uncached >= 0 && uncached < (cacheWrite ?? 0)
        ? { input: uncached }
        : { prompt }),
    cacheRead,
    cacheWrite,
    cacheWrite1h: count(obj(usage.cache_creation ?? parts.cache_creation_token_details), 'ephemeral_1h_input_tokens'),
    output: count(usage, 'completion_tokens') ?? count(usage, 'output_tokens'),
    reasoning: count(obj(usage.completion_tokens_details ?? usage.output_tokens_details), 'reasoning_tokens'),
    cost: num(usage.cost),
  });
  return totalTokens(found) ? found : null;
}

const SETTINGS = /^(?:temperature|top_[pk]|seed|max_\w*tokens|reasoning(?:_effort)?|thinking|tool_choice)$/;

/** How the model was asked to answer. A request's other parameters may hold keys. */
export function settingsOf(parameters: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(parameters).filter(([name]) => SETTINGS.test(name)));
}
