// What sessions are compared by. The harness's own text, reasoning, ids and times are no part of it.
import { createHash } from 'node:crypto';
import { isObject, tryParse } from '../../read/json.js';
import type { SessionEvent } from '../load/event.js';
import { gramsOf, mix, wordsOf } from './words.js';

export const BANDS = 21;
export const BAND_SIZE = 6;

const EXCHANGE = new Set(['user_message', 'assistant_message', 'tool_call', 'tool_result']);

const exchangeOf = (events: readonly SessionEvent[]) => events.filter((e) => e.is_active && EXCHANGE.has(e.type));

/** Equal for sessions that differ only in case, spacing and the order of keys. Null if there is no exchange. */
export function contentHash(events: readonly SessionEvent[]): string | null {
  const exchange = exchangeOf(events);
  const hash = createHash('sha256');
  for (const { type, tool_name, tool_input, content_text } of exchange) {
    const text = tool_input === null ? (content_text ?? '') : `${tool_name} ${sortedJson(tool_input)}`;
    hash.update(`\n${type} `).update(
      text
        .trim()
        .replace(/\s{2,}|[^\S ]/g, ' ')
        .toLowerCase(),
    );
  }
  return exchange.length ? hash.digest('base64url').slice(0, 22) : null;
}

function sortedJson(json: string): string {
  const sorted = (_: string, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  try {
    return JSON.stringify(tryParse(json), sorted) ?? json;
  } catch {
    // Too deeply nested.
    return json;
  }
}

/**
 * MinHash signatures of the session's own exchange, and of the model's part in it. The second keeps different answers
 * to one long prompt apart.
 */
export function signatures(events: readonly SessionEvent[], boilerplate: ReadonlySet<string>) {
  const [whole, written] = [new MinHash(BANDS * BAND_SIZE, 5), new MinHash(64, 2)];
  for (const { type, role, is_replay, tool_input, content_text } of exchangeOf(events)) {
    if (is_replay) continue;
    let text = tool_input ?? content_text ?? '';
    if (type === 'user_message')
      text = text
        .split('\n')
        .filter((line) => !boilerplate.has(line))
        .join('\n');
    const words = wordsOf(text, { numbers: true });
    whole.add(words);
    if (role === 'assistant') written.add(words);
  }
  return { whole: whole.signature(), written: written.signature() };
}

const EMPTY = 2 ** 31 - 1;

/** One-permutation MinHash: each shingle is hashed once, into one bin, instead of once for every bin. */
class MinHash {
  private readonly bins: Int32Array;

  constructor(
    size: number,
    private readonly shingle: number,
  ) {
    this.bins = new Int32Array(size).fill(EMPTY);
  }

  add(words: Int32Array): void {
    if (!words.length) return;
    const { bins } = this;
    for (const gram of gramsOf(words, Math.min(this.shingle, words.length))) {
      const bin = (gram >>> 1) % bins.length;
      if (gram < (bins[bin] as number)) bins[bin] = gram;
    }
  }

  /** An empty bin borrows from one picked by a fixed rule, so that short texts compare fairly. */
  signature(): number[] | null {
    const { bins } = this;
    if (bins.every((value) => value === EMPTY)) return null;
    return Array.from(bins, (own, bin) => {
      let value = own;
      for (let attempt = 1; value === EMPTY; attempt++)
        value = bins[(mix(attempt * 256 + bin) >>> 1) % bins.length] as number;
      return value;
    });
  }
}
