import { type Usage, usageOf } from '../../decode/usage.js';
import { count, num, obj } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

// The specification leaves these to `extra`, where each producer has its own name.
const CACHE_WRITE = ['cache_creation_input_tokens', 'cache_creation_tokens', 'cache_write_tokens'];
const REASONING = ['reasoning_tokens', 'reasoning_output_tokens', 'thoughts_tokens'];

function firstCount(extra: unknown, keys: readonly string[]): number | null {
  return keys.map((key) => count(obj(extra), key)).find((value) => value !== null) ?? null;
}

/** `completion_tokens` should include reasoning. A step with more reasoning than that shows that its converter left it out. */
export function leavesOutReasoning(step: JsonObject): boolean {
  const metrics = obj(step.metrics);
  return (firstCount(metrics.extra, REASONING) ?? 0) > (count(metrics, 'completion_tokens') ?? Infinity);
}

export function stepUsage(metrics: JsonObject, addReasoning: boolean): Usage | null {
  const completion = count(metrics, 'completion_tokens');
  const reasoning = firstCount(metrics.extra, REASONING);
  return usageOf({
    prompt: count(metrics, 'prompt_tokens'),
    cacheRead: count(metrics, 'cached_tokens'),
    cacheWrite: firstCount(metrics.extra, CACHE_WRITE),
    cacheWrite1h: firstCount(obj(metrics.extra).cache_creation, ['ephemeral_1h_input_tokens']),
    output: addReasoning && completion !== null ? completion + (reasoning ?? 0) : completion,
    reasoning,
    cost: num(metrics.cost_usd),
  });
}

export function declaredTotal(totals: JsonObject): Usage | null {
  return usageOf({
    prompt: count(totals, 'total_prompt_tokens'),
    cacheRead: count(totals, 'total_cached_tokens'),
    cacheWrite: firstCount(totals.extra, ['total_cache_creation_input_tokens', ...CACHE_WRITE]),
    output: count(totals, 'total_completion_tokens'),
    reasoning: firstCount(totals.extra, REASONING),
    cost: num(totals.total_cost_usd),
  });
}
