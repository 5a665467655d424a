import { totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import { count, num, obj } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

/**
 * The usage of a message or a step; null for all zeros, which is what a request starts with. `tokens.output` once
 * included reasoning and now leaves it out. `likelyIncluded` decides only where the counts themselves do not.
 */
export function opencodeUsage(record: JsonObject, likelyIncluded: boolean): Usage | null {
  const tokens = obj(record.tokens);
  const input = count(tokens, 'input');
  const cacheRead = count(obj(tokens.cache), 'read');
  const cacheWrite = count(obj(tokens.cache), 'write');
  const output = count(tokens, 'output');
  const reasoning = count(tokens, 'reasoning');
  const total = count(tokens, 'total');

  const rest = (input ?? 0) + (cacheRead ?? 0) + (cacheWrite ?? 0) + (output ?? 0);
  const thought = reasoning ?? 0;
  const isSeparate = thought > (output ?? 0) || total === rest + thought || (total !== rest && !likelyIncluded);
  const generated = isSeparate && thought ? (output ?? 0) + thought : output;
  const usage = usageOf({ input, cacheRead, cacheWrite, output: generated, reasoning, cost: num(record.cost) });
  return totalTokens(usage) || usage?.cost ? usage : null;
}

/**
 * Early releases stored the provider's own output count, which includes reasoning except at Google. They began to
 * write `total` before they began to subtract, so the exact release or day of the change matters little.
 */
export function likelyIncludesReasoning(version: string | null, at: number | null, provider: string | null): boolean {
  const [, major, minor] = /^([01])\.(\d+)/.exec(version ?? '') ?? [];
  // A stream names no release, and previews are all numbered 0.0.0.
  const isDated = !version || version.startsWith('0.0.0');
  const isEarly = isDated ? (at ?? Infinity) < Date.UTC(2026, 3) : major === '0' || Number(minor) < 4;
  return isEarly && !provider?.startsWith('google');
}
