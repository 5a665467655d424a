import { type Usage, usageOf } from '../../decode/usage.js';
import { count, obj } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

/** The usage object of Anthropic's Messages API. */
export function anthropicUsage(usage: JsonObject): Usage | null {
  return usageOf({
    input: count(usage, 'input_tokens'),
    cacheRead: count(usage, 'cache_read_input_tokens'),
    cacheWrite: count(usage, 'cache_creation_input_tokens'),
    cacheWrite1h: count(obj(usage.cache_creation), 'ephemeral_1h_input_tokens'),
    output: count(usage, 'output_tokens'),
    reasoning: count(obj(usage.output_tokens_details), 'thinking_tokens'),
  });
}

/** The log does not name the provider, and other vendors' models are reached through the same API. */
export function answeredBy(model: string | null): { model: string | null; provider: string | null } {
  return { model, provider: model?.includes('claude') ? 'anthropic' : null };
}
