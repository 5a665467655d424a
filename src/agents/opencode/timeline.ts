import type { Session } from '../../decode/session.js';
import { int, obj, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

const CLEARED = '[Old tool result content cleared]';

/**
 * Where a session's messages stand among its events. OpenCode changes rows in place, so a pruned result or an undo is
 * noted on something earlier and has to be put where it happened.
 */
export class Timeline {
  /** When the current message was created. */
  now: number | null = null;

  private readonly starts = new Map<unknown, { seq: number; head: number | null }>();
  private prunings: { seq: number; at: number }[] = [];

  constructor(
    private readonly session: Session,
    private readonly info: JsonObject,
  ) {}

  /** Stamps the events that follow as this message's. */
  enter(message: JsonObject, source_line: number | null): void {
    const { session } = this;
    const timestamp = time(obj(message.time).created);
    this.now = timestamp;
    if (timestamp !== null) this.applyPrunings(timestamp);
    const is_inherited = this.isInherited(timestamp, int(message.seq));
    session.stamp = { source_line, timestamp, event_id: str(message.id), is_inherited };
    if (str(message.id)) this.starts.set(message.id, { seq: session.length, head: session.head });
  }

  /** Notes that the model stopped seeing a result at some time. */
  prune(seq: number, at: number | null): void {
    if (at !== null) this.prunings.push({ seq, at });
  }

  /** `keptId` names the first message that the model still sees after the summary. */
  compact(subtype: string | null, summary: string | null, keptId: unknown): void {
    const { session } = this;
    const kept = this.starts.get(keptId);
    const replaces = kept ? session.conversationBefore(kept.seq) : session.conversation();
    session.add('compaction', { subtype, content_text: summary, replaces });
  }

  finish(): void {
    const { session } = this;
    this.applyPrunings(Infinity);
    // Undone messages stay stored until the next prompt.
    const undone = this.starts.get(obj(this.info.revert).messageID);
    if (undone) {
      session.head = undone.head;
      session.stamp = { source_line: session.stamp.source_line ?? null };
      session.add('meta', { subtype: 'revert' });
    }
  }

  /** A fork's copies have new ids but their old times. */
  private isInherited(timestamp: number | null, seq: number | null): boolean {
    const lastCopied = int(obj(this.info.fork).lastSeq);
    if (lastCopied !== null && seq !== null) return seq <= lastCopied;
    if (this.session.info.relation === 'subagent' && !this.info.fork) return false;
    return timestamp !== null && timestamp < (time(obj(this.info.time).created) ?? 0);
  }

  private applyPrunings(until: number): void {
    const due = this.prunings.filter(({ at }) => at <= until);
    if (!due.length) return;
    this.prunings = this.prunings.filter(({ at }) => at > until);
    const { session } = this;
    const seen = new Set(session.conversation());
    for (const { seq, at } of due) {
      if (!seen.has(seq)) continue;
      const source_line = session.stamp.source_line ?? null;
      session.stamp = { source_line, timestamp: at, is_inherited: this.isInherited(at, null) };
      session.add('context', { subtype: 'compacted', role: 'tool', replaces: [seq], content_text: CLEARED });
    }
  }
}
