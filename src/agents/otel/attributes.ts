// Readers for a span's attributes, which every library names a little differently.
import type { Item } from '../../decode/chat/items.js';
import type { Message } from '../../decode/chat/message.js';
import type { ToolSchema } from '../../decode/session.js';
import { totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import { count } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import type { Span } from './envelopes.js';

/** One way to describe model calls in attributes. */
export interface Convention {
  format: string;
  /** Null for a span that is neither a call of a model nor one of a tool. */
  kindOf(span: Span): 'request' | 'tool' | 'spend' | null;
  request(span: Span): { history: Item[]; tools: ToolSchema[]; answer: Message };
  tool(span: Span): { callId: unknown; name: unknown; input: unknown; output: unknown };
}

/** A list that was flattened to `<name>.0.<key>`, with each item's attributes by their keys. */
export function itemsAt(attributes: JsonObject, name: string): JsonObject[] {
  const items = new Map<number, JsonObject>();
  for (const key in attributes) {
    const [, index, rest] = (key.startsWith(name) && /^\.(\d+)\.(.+)/.exec(key.slice(name.length))) || [];
    if (!rest) continue;
    const item = items.get(Number(index)) ?? Object.create(null);
    item[rest] = attributes[key];
    items.set(Number(index), item);
  }
  return [...items].sort(([a], [b]) => a - b).map(([, item]) => item);
}

type Counts = Record<'prompt' | 'cacheRead' | 'cacheWrite' | 'output' | 'reasoning', readonly string[]>;

/** `names` has each count's attributes, of which the first that is there is taken. */
export function usageIn(attributes: JsonObject, names: Counts, cost: number | null): Usage | null {
  const read = (key: keyof Counts) =>
    names[key].reduce<number | null>((found, name) => found ?? count(attributes, name), null);
  const [prompt, cacheRead, cacheWrite] = [read('prompt'), read('cacheRead'), read('cacheWrite')];
  // The prompt's count should include the cache, but some libraries pass on Anthropic's, which does not.
  const input = prompt !== null && prompt < (cacheRead ?? 0) + (cacheWrite ?? 0) ? prompt : null;
  const usage = usageOf({
    input,
    prompt,
    cacheRead,
    cacheWrite,
    output: read('output'),
    reasoning: read('reasoning'),
    cost,
  });
  return totalTokens(usage) ? usage : null;
}

export const dollars = (value: unknown): number | null =>
  (typeof value === 'number' || typeof value === 'string') && Number.isFinite(Number(value)) ? Number(value) : null;
