// There will always be a shape that no decoder has seen, and one that looks enough like another to be claimed.
import type { JsonObject } from '../read/json.js';
import { listOf, objectOf } from './chat/cells.js';
import type { Event } from './event.js';
import type { Traits } from './session-info.js';
import { obj } from './values.js';

const MAX_KEYS = 20;
/** A log with fewer is too short to judge. */
const MIN_UNKNOWN = 3;

/** Watches a file's events for signs that its decoder has misread it. */
export class Misreading {
  private responses = 0;
  private messages = 0;
  private empty = 0;
  private calls = 0;
  private unknown = 0;
  private events = 0;
  private isLive = false;

  note(event: Event, { origin }: Traits): void {
    const { type } = event;
    this.events++;
    if (type === 'unknown') this.unknown++;
    if (type === 'tool_call') this.calls++;
    if (type !== 'assistant_message' && type !== 'user_message') return;
    this.isLive ||= origin !== 'conversion';
    this.messages++;
    if (type === 'assistant_message') this.responses++;
    const hasWork = event.output_tokens !== null || (event.stop_reason ?? 'end') !== 'end';
    if (!(event.content_text || event.thinking || event.n_images || hasWork)) this.empty++;
  }

  /** What is wrong, if anything. An agent's own log may end before the first answer, but a row of a dataset does not. */
  signIn(records: number): string | null {
    if (this.unknown >= MIN_UNKNOWN && this.unknown > Math.max(records, this.events) / 2)
      return 'most of its records are of unknown types';
    // A response with nothing but a call may not say so itself.
    const empty = this.empty - this.calls;
    if (empty > 1 && empty > this.messages / 2) return 'most of its messages are empty';
    const lacksResponses = this.isLive
      ? this.unknown >= MIN_UNKNOWN && this.unknown >= this.messages
      : this.messages + this.unknown > 0;
    return !this.responses && lacksResponses ? 'it gives no response' : null;
  }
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
