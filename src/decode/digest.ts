import { createHash, type Hash, hash } from 'node:crypto';
import { read, type Text, type Unread } from '../read/unread.js';
import type { Event } from './event.js';

/** A call into the hash costs as much as some thousand bytes do, so shorter pieces are gathered first. */
const MAX_GATHERED = 2048;

/** A hash of a session's events. Datasets keep it, so what goes in must never change, or a merge would miss duplicates. */
export class Digest {
  private hash: Hash | null = null;
  private gathered = '';

  /** Leaves out what depends on how the file is laid out. Text goes in as it is, because escaping it takes long. */
  add(event: Event<Unread>): void {
    const texts = [event.content_text, event.thinking, event.tool_input, event.details];
    this.gathered += JSON.stringify([factsOf(event), texts.map((text) => text?.length)]);
    for (const text of texts) if (text) this.addText(text);
    if (this.gathered.length > MAX_GATHERED) this.flush();
  }

  /** Of the events so far, and then `ending`. */
  with(ending: string): string {
    const rest = this.gathered + ending;
    return this.hash ? this.hash.copy().update(rest).digest('base64url') : hash('sha256', rest, 'base64url');
  }

  private addText(text: Text): void {
    if (text.length > MAX_GATHERED) this.flush().update(typeof text === 'string' ? text : text.utf8());
    // Two halves of a surrogate pair must not meet.
    else this.gathered += read(text).toWellFormed();
  }

  private flush(): Hash {
    this.hash ??= createHash('sha256');
    if (this.gathered) this.hash.update(this.gathered);
    this.gathered = '';
    return this.hash;
  }
}

function factsOf(event: Event<Unread>): unknown[] {
  return [
    event.seq,
    event.prev_seq,
    event.cause_seq,
    event.replaces,
    event.timestamp,
    event.type,
    event.subtype,
    event.author,
    event.role,
    event.event_id,
    event.response_id,
    event.model,
    event.provider,
    event.stop_reason,
    event.tool_call_id,
    event.tool_name,
    event.tool_kind,
    event.outcome,
    event.exit_code,
    event.input_tokens,
    event.cache_read_tokens,
    event.cache_write_tokens,
    event.cache_write_1h_tokens,
    event.output_tokens,
    event.reasoning_tokens,
    event.usage_is_partial,
    event.cost,
    event.is_inherited,
    event.n_chars,
    event.ordinal,
    event.running_total,
    event.n_images,
  ];
}
