import type { ServiceTier } from '../../decode/event.js';
import { promptTokens, remainder, type Usage, usageOf } from '../../decode/usage.js';
import { count, obj } from '../../decode/values.js';

/** `total_tokens` is never read: after a compaction or an overflow it holds a context size instead. */
export function codexUsage(value: unknown): Usage | null {
  const usage = obj(value);
  return usageOf({
    prompt: count(usage, 'input_tokens'),
    cacheRead: count(usage, 'cached_input_tokens'),
    cacheWrite: count(usage, 'cache_write_input_tokens'),
    output: count(usage, 'output_tokens'),
    reasoning: count(usage, 'reasoning_output_tokens'),
  });
}

const promptOf = (usage: Usage) => (usage.usage_is_partial || usage.input_tokens === null ? null : promptTokens(usage));

/** Whether two records can describe one response. A count that one of them lacks does not tell them apart. */
export function agree(a: Usage, b: Usage): boolean {
  const pairs = [
    [promptOf(a), promptOf(b)],
    [a.output_tokens, b.output_tokens],
  ].filter((pair) => !pair.includes(null));
  return pairs.length > 0 && pairs.every(([first, second]) => first === second);
}

/** What a running total has added since `earlier`. Null if any count fell: the total has then started again. */
export function growth(earlier: Usage | null, total: Usage): Usage | null {
  if (!earlier) return null;
  const hasFallen =
    (promptOf(total) ?? Infinity) < promptTokens(earlier) ||
    (total.output_tokens ?? Infinity) < (earlier.output_tokens ?? 0);
  return hasFallen ? null : remainder(total, [earlier]);
}

/** "Fast" is Codex's name for the priority tier, which is what it asks for. */
const TIERS = new Map<unknown, ServiceTier>([
  ['default', 'standard'],
  ['standard', 'standard'],
  ['fast', 'priority'],
  ['priority', 'priority'],
  ['flex', 'flex'],
]);

export const codexTier = (value: unknown) => TIERS.get(value) ?? null;
