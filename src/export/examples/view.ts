import { isToolList, type SessionEvent } from '../load/event.js';

/** What the model has before it, as the events of a branch are applied in turn. */
export class ModelView {
  /** `seq` is the event that put it there, which for a rewritten message is not the one that it stands for. */
  private entries: { seq: number; event: SessionEvent }[] = [];

  get events(): SessionEvent[] {
    return this.entries.map(({ event }) => event);
  }

  /** The events that stand after the first one that `event` replaces. */
  after(event: SessionEvent): SessionEvent[] {
    const replaced = new Set(event.replaces);
    const first = this.entries.findIndex((entry) => replaced.has(entry.seq) && !isToolList(entry.event));
    return first < 0 ? [] : this.events.slice(first + 1);
  }

  apply(event: SessionEvent): void {
    const replaced = event.replaces && new Set(event.replaces);
    const place = replaced ? this.entries.findIndex(({ seq }) => replaced.has(seq)) : -1;
    const old = this.entries[place]?.event;
    if (old) this.entries = this.entries.filter(({ seq }) => !replaced?.has(seq));
    if (!event.role) return;
    if (old) this.entries.splice(place, 0, { seq: event.seq, event: standIn(event, old) });
    else this.entries.push({ seq: event.seq, event });
  }
}

/** A pruned result still answers its call, and a rewritten response keeps its calls. */
function standIn(event: SessionEvent, old: SessionEvent): SessionEvent {
  if (event.type !== 'context' || event.role !== old.role || old.role === 'user' || old.role === 'system') return event;
  const { content_text, thinking, tool_input } = event;
  return { ...old, content_text, thinking, tool_input: tool_input ?? old.tool_input };
}
