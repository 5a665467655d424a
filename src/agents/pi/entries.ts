import type { Conversation } from '../../decode/conversation.js';
import { contentOf, detailsOf, num, obj, required, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { type PiMessages, piUsage } from './messages.js';

/** The events that one entry became: from `first` up to `end`, after which the branch stood at `head`. */
interface Span {
  first: number;
  end: number;
  head: number | null;
  /** The `context` row that now stands in for it. */
  rewritten?: number;
}

const ENVELOPE = new Set(['type', 'id', 'parentId', 'timestamp']);

/** Entries that the model does not see. The last four are Oh My Pi's. */
const SETTINGS =
  /^(?:model_change|thinking_level_change|label|custom|session_init|mode_change|service_tier_change|ttsr_injection)$/;

/** Decodes the tree of entries in one Pi session. */
export class Entries {
  private readonly spans = new Map<unknown, Span>();
  /** Version 1 has no ids and refers to entries by position, counting the header. */
  private readonly firstSeqs = [0];
  private readonly chat: Conversation;
  private latest: Span | undefined;

  constructor(
    readonly messages: PiMessages,
    /** A fork's header is dated at the moment of forking, so older entries are copies. */
    private readonly forkedAt: number | null,
  ) {
    this.chat = messages.chat;
  }

  push(entry: JsonObject, source_line = this.chat.file.line): void {
    const { session } = this.chat;
    const id = str(entry.id);
    const timestamp = time(entry.timestamp) ?? time(obj(entry.message).timestamp);
    const is_inherited = timestamp !== null && this.forkedAt !== null && timestamp < this.forkedAt;
    session.stamp = { source_line, timestamp, event_id: id, is_inherited };

    // An entry whose parent was lost goes on from the one before it.
    const parent = this.spans.get(entry.parentId);
    if (parent) session.head = parent.head;
    else if (entry.parentId === null) session.head = null;

    const first = session.length;
    this.firstSeqs.push(first);
    this.decode(entry);
    this.latest = { first, end: session.length, head: session.head };
    if (id) this.spans.set(id, this.latest);
  }

  /** Keeps events that no entry stands for on the branch: the latest entry's children follow them. */
  extendLatest(): void {
    if (this.latest) this.latest.head = this.chat.session.head;
  }

  private decode(entry: JsonObject): void {
    const { chat, messages } = this;
    const { info, stamp } = chat.session;
    const subtype = str(entry.type);
    if (subtype === 'message') messages.push(required(entry, 'message'));
    else if (subtype === 'custom_message') messages.addCustom(entry);
    else if (subtype === 'compaction') this.compact(entry);
    else if (subtype === 'context_edit') this.edit(entry);
    else if (subtype === 'branch_summary') {
      messages.addUsage(subtype, piUsage(entry.usage), entry);
      chat.context({ text: str(entry.summary) }, { subtype, details: detailsOf(entry.details) });
    } else if (subtype === 'usage' || subtype === 'model_usage') {
      const kind = str(entry.kind) ?? subtype;
      const usage_seq = messages.addUsage(kind, piUsage(entry.usage), entry);
      if (usage_seq !== undefined && /agent|task/i.test(kind))
        info.children.push({ relation: 'subagent', seq: null, usage_seq });
    } else if (subtype === 'session_info' || subtype === 'title' || subtype === 'title_change') {
      info.title = str(entry.name) ?? str(entry.title) ?? info.title;
    } else if (subtype === 'reset_boundary') {
      chat.session.add('meta', { subtype, replaces: chat.session.conversation() });
    } else if (subtype === 'credential_pin') {
      // Its fields identify an account.
      chat.session.add('meta', { subtype });
    } else if (subtype && SETTINGS.test(subtype)) {
      if (subtype === 'model_change') messages.noteModel(str(entry.modelId) ?? str(entry.model), str(entry.provider));
      // Oh My Pi writes `session_init` for sub-agents only.
      if (subtype === 'session_init' && !stamp.is_inherited) info.relation = 'subagent';
      chat.session.add('meta', { subtype, details: detailsOf(entry, ENVELOPE) });
    } else chat.unknown(entry);
  }

  private compact(entry: JsonObject): void {
    this.messages.addUsage('compaction', piUsage(entry.usage), entry);
    const firstKept =
      this.spans.get(entry.firstKeptEntryId)?.first ?? this.firstSeqs[num(entry.firstKeptEntryIndex) ?? -1] ?? Infinity;
    const replaces = this.chat.session.conversationBefore(firstKept);
    const details = detailsOf(entry.details);
    this.chat.compaction({ text: str(entry.summary) }, { subtype: 'compaction', details, replaces });
    if (entry.systemMessage) this.messages.setSystem(obj(entry.systemMessage), true);
  }

  /** Removes an earlier entry from what the model sees, or puts other words in its place. */
  private edit(entry: JsonObject): void {
    const { session } = this.chat;
    const target = this.spans.get(entry.targetId);
    const replaces = session
      .conversation()
      .filter((seq) => target && ((seq >= target.first && seq < target.end) || seq === target.rewritten));
    const { replacement } = entry;
    if (replacement === null || replacement === undefined) {
      session.add('meta', { subtype: 'context_edit', replaces });
      return;
    }
    const content = contentOf(obj(replacement).content ?? replacement);
    const role = this.messages.roleOf(target?.first);
    const { seq } = session.add('context', { subtype: 'context_edit', role, replaces, ...content });
    if (target) target.rewritten = seq;
  }
}
