import { applyToView } from '../../decode/history.js';
import { mediaOf } from '../../decode/media.js';
import { isToolList, type SessionEvent } from '../load/event.js';

/** What the model has before it, as the events of a branch are applied in turn. */
export class ModelView {
  private readonly seqs: number[] = [];
  /** For an event that rewrote a message, this holds the message as rewritten. */
  private readonly shown = new Map<number, SessionEvent>();

  get events(): SessionEvent[] {
    return this.seqs.map((seq) => this.shown.get(seq) as SessionEvent);
  }

  /** The events that stand after the first one that `event` replaces. */
  after(event: SessionEvent): SessionEvent[] {
    const { events, seqs } = this;
    const replaced = new Set(event.replaces);
    const first = events.findIndex((each, at) => replaced.has(seqs[at] as number) && !isToolList(each));
    return first < 0 ? [] : events.slice(first + 1);
  }

  apply(event: SessionEvent): void {
    const old = applyToView(this.seqs, event.seq, event.replaces, event.role !== null);
    this.shown.set(event.seq, old === undefined ? event : standIn(event, this.shown.get(old) as SessionEvent));
  }
}

/**
 * What the model sees where a `context` event rewrites `old`: the old event with the new text. So a shortened result
 * still answers its call, and a rewritten response keeps its calls.
 */
function standIn(event: SessionEvent, old: SessionEvent): SessionEvent {
  if (event.type !== 'context' || event.role !== old.role || old.role === 'user' || old.role === 'system') return event;
  const { content_text, thinking, tool_input } = event;
  return { ...old, content_text, thinking, ...mediaOf(event), tool_input: tool_input ?? old.tool_input };
}
