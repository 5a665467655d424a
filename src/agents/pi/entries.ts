import type { Session } from '../../decode/session.js';
import { contentOf, detailsOf, num, obj, required, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { Messages, piUsage } from './messages.js';

/** The events that one entry became: from `first` up to `end`, after which the branch stood at `head`. */
interface Span {
  first: number;
  end: number;
  head: number | null;
  /** The `context` row that now stands in for it. */
  rewritten?: number;
}

const ENVELOPE = new Set(['type', 'id', 'parentId', 'timestamp']);

// The last three are Oh My Pi's.
const BOOKKEEPING = new Set<unknown>([
  'thinking_level_change',
  'label',
  'custom',
  'mode_change',
  'service_tier_change',
  'ttsr_injection',
]);

/** Decodes the tree of entries in one Pi session. */
export class Entries {
  private readonly spans = new Map<unknown, Span>();
  /** Version 1 has no ids and refers to entries by position, counting the header. */
  private readonly firstSeqs = [0];
  private readonly messages: Messages;

  constructor(
    private readonly session: Session,
    /** A fork's header is dated at the moment of forking, so older entries are copies. */
    private readonly forkedAt: number | null,
  ) {
    this.messages = new Messages(session);
  }

  push(entry: JsonObject, line: number): void {
    const { session } = this;
    const id = str(entry.id);
    const timestamp = time(entry.timestamp) ?? time(obj(entry.message).timestamp);
    const is_inherited = timestamp !== null && this.forkedAt !== null && timestamp < this.forkedAt;
    session.stamp = { source_line: line, timestamp, event_id: id, is_inherited };

    // An entry whose parent was lost goes on from the one before it.
    const parent = this.spans.get(entry.parentId);
    if (parent) session.head = parent.head;
    else if (entry.parentId === null) session.head = null;

    const first = session.length;
    this.firstSeqs.push(first);
    this.decode(entry);
    if (id) this.spans.set(id, { first, end: session.length, head: session.head });
  }

  private decode(entry: JsonObject): void {
    const { session, messages } = this;
    const subtype = str(entry.type);
    switch (subtype) {
      case 'message':
        messages.push(required(entry, 'message'));
        break;
      case 'custom_message':
        messages.addCustom(entry);
        break;
      case 'compaction':
        this.compact(entry);
        break;
      case 'branch_summary':
        messages.addUsage(subtype, piUsage(entry.usage), entry);
        session.add('context', { subtype, content_text: str(entry.summary), details: detailsOf(entry.details) });
        break;
      case 'usage':
      case 'model_usage': {
        const kind = str(entry.kind) ?? subtype;
        const usage_seq = messages.addUsage(kind, piUsage(entry.usage), entry);
        if (usage_seq !== undefined && /agent|task/i.test(kind)) {
          session.info.children.push({ relation: 'subagent', seq: null, usage_seq });
        }
        break;
      }
      case 'session_init':
        // Oh My Pi writes it for sub-agents only.
        if (!session.stamp.is_inherited) session.info.relation = 'subagent';
        session.add('meta', { subtype, details: detailsOf(entry, ENVELOPE) });
        break;
      case 'context_edit':
        this.edit(entry);
        break;
      case 'model_change':
        messages.noteModel(str(entry.modelId) ?? str(entry.model), str(entry.provider));
        session.add('meta', { subtype, details: detailsOf(entry, ENVELOPE) });
        break;
      case 'session_info':
      case 'title':
        session.info.title = str(entry.name) ?? str(entry.title) ?? session.info.title;
        break;
      default:
        if (BOOKKEEPING.has(subtype)) session.add('meta', { subtype, details: detailsOf(entry, ENVELOPE) });
        else session.addUnknown(entry);
    }
  }

  private compact(entry: JsonObject): void {
    const { session } = this;
    this.messages.addUsage('compaction', piUsage(entry.usage), entry);
    const firstKept =
      this.spans.get(entry.firstKeptEntryId)?.first ?? this.firstSeqs[num(entry.firstKeptEntryIndex) ?? -1] ?? Infinity;
    session.add('compaction', {
      subtype: 'compaction',
      content_text: str(entry.summary),
      details: detailsOf(entry.details),
      replaces: session.conversationBefore(firstKept),
    });
    if (entry.systemMessage) this.messages.setSystem(obj(entry.systemMessage), true);
  }

  private edit(entry: JsonObject): void {
    const target = this.spans.get(entry.targetId);
    const replaces = this.session
      .conversation()
      .filter((seq) => target && ((seq >= target.first && seq < target.end) || seq === target.rewritten));
    const { replacement } = entry;
    if (replacement === null || replacement === undefined) {
      this.session.add('meta', { subtype: 'context_edit', replaces });
      return;
    }
    const content = contentOf(obj(replacement).content ?? replacement);
    const role = this.messages.roleOf(target?.first);
    const { seq } = this.session.add('context', { subtype: 'context_edit', role, replaces, ...content });
    if (target) target.rewritten = seq;
  }
}
