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

const keyOf = (usage: Usage) => `${promptTokens(usage)}/${usage.output_tokens}`;

/** Tells a new running total from one that is sent again. Several processes can write to a log, each with its own. */
export class RunningTotals {
  latest: Usage | null = null;
  /** Every total so far, and whether it is still the last of its series. */
  private readonly seen = new Map<string, boolean>();

  /** Takes a total and the response's own usage that it comes with. False if it has been counted. */
  advance(total: Usage, own: Usage | null, isAwaited: boolean): boolean {
    const isLast = this.seen.get(keyOf(total));
    const before = own ? remainder(total, [own]) : this.latest;
    if (isLast !== undefined) {
      // A series that starts again can pass through old values. It then has a response to account for.
      const followsLatest = own && before && this.latest && keyOf(before) === keyOf(this.latest);
      if (!isAwaited || (isLast && !followsLatest)) return false;
    }
    if (before && this.seen.has(keyOf(before))) this.seen.set(keyOf(before), false);
    this.seen.set(keyOf(total), true);
    this.latest = total;
    return true;
  }
}
