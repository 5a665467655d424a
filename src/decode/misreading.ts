// There will always be a shape that no decoder has seen, and one that looks enough like another to be claimed.

import type { JsonObject } from '../read/json.js';
import type { Unread } from '../read/unread.js';
import { listOf, objectOf } from './chat/cells.js';
import type { Event } from './event.js';
import { hasMedia } from './media.js';
import type { Traits } from './session-info.js';
import { obj } from './values.js';

const MAX_KEYS = 20;
/** A log with fewer is too short to judge. */
const MIN_UNKNOWN = 3;

/** Counts of a file's events, which show whether its decoder has misread it. */
export interface Signs {
  events: number;
  messages: number;
  responses: number;
  empty: number;
  calls: number;
  unknown: number;
  /** Messages of an agent's own log or stream. */
  live: number;
}

export function noSigns(): Signs {
  return { events: 0, messages: 0, responses: 0, empty: 0, calls: 0, unknown: 0, live: 0 };
}

export function noteSigns(signs: Signs, event: Event<Unread>, { origin }: Traits): void {
  const { type } = event;
  signs.events++;
  if (type === 'unknown') signs.unknown++;
  if (type === 'tool_call') signs.calls++;
  if (type !== 'assistant_message' && type !== 'user_message') return;
  if (origin !== 'conversion') signs.live++;
  signs.messages++;
  if (type === 'assistant_message') signs.responses++;
  const hasWork = event.output_tokens !== null || (event.stop_reason ?? 'end') !== 'end';
  if (!(event.content_text || event.thinking || hasMedia(event) || hasWork)) signs.empty++;
}

export function addSigns(a: Signs, b: Signs): Signs {
  const sum = noSigns();
  for (const name of Object.keys(sum) as (keyof Signs)[]) sum[name] = a[name] + b[name];
  return sum;
}

/** What is wrong, if anything. An agent's own log may end before the first answer, but a row of a dataset does not. */
export function signIn(signs: Signs, records: number): string | null {
  const { events, messages, unknown } = signs;
  if (unknown >= MIN_UNKNOWN && unknown > Math.max(records, events) / 2)
    return 'most of its records are of unknown types';
  // A response with nothing but a call may not say so itself.
  const empty = signs.empty - signs.calls;
  if (empty > 1 && empty > messages / 2) return 'most of its messages are empty';
  const lacksResponses = signs.live ? unknown >= MIN_UNKNOWN && unknown >= messages : messages + unknown > 0;
  return !signs.responses && lacksResponses ? 'it gives no response' : null;
}

/** The keys of a file's first records, with those of their messages, for someone who must find out what the file is. */
export class KeysSeen {
  private readonly keys = new Set<string>();
  private records = 0;

  note(record: JsonObject): void {
    if (this.records++ >= 8) return;
    for (const [key, value] of Object.entries(record)) {
      const item = Object.keys(objectOf(listOf(value).at(-1)));
      const inner = item.length ? item : key === 'message' ? Object.keys(obj(value)) : [];
      this.keys.add((inner.length ? `${key} {${inner.slice(0, 8).join(', ')}}` : key).slice(0, 120));
    }
  }

  toString(): string {
    const keys = [...this.keys];
    return [...keys.slice(0, MAX_KEYS), ...(keys.length > MAX_KEYS ? ['…'] : [])].join(', ');
  }
}
