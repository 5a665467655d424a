import type { Conversation } from '../../decode/conversation.js';
import { objects, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { Draft } from './draft.js';
import { MessageRows, type Written } from './message-rows.js';
import { functionsIn } from './parts.js';

interface Edit {
  line: number;
  removed: Set<Draft | Written>;
  /** Tool results as they read now. */
  results: JsonObject[];
}

const isAcknowledgement = ({ message, text }: Draft) =>
  message.type === 'gemini' && text === 'Got it. Thanks for the additional context!';
const isAnswer = ({ message, text }: Draft) =>
  message.type === 'gemini' && !text?.startsWith('[The previous response was interrupted');
const seenOf = (messages: readonly Written[]) => messages.flatMap(({ seen }) => seen);

/**
 * Replays the CLI's edits to its list of messages. Every message becomes events once, whatever happens to it later,
 * and an edit only changes what the model sees. Messages wait as drafts until the next response begins: until then
 * they can be written again, or turn out to be part of a rewritten history.
 */
export class MessageList {
  private readonly rows: MessageRows;
  private drafts: Draft[] = [];
  private readonly draftsById = new Map<unknown, Draft>();
  private readonly writtenById = new Map<unknown, Written>();
  /** The written messages that are in the CLI's list, in its order. */
  private live: Written[] = [];
  /** An edit that is not applied yet, because a resume empties the list only to fill it again. */
  private edit: Edit | null = null;
  /** The last event by which history was rewritten. */
  private rewrittenAt = -1;

  constructor(private readonly chat: Conversation) {
    this.rows = new MessageRows(chat);
    chat.onClose = () => this.settle();
  }

  put(message: JsonObject): void {
    const { line } = this.chat.file;
    const waiting = this.draftsById.get(message.id);
    if (waiting) {
      if (waiting.id === message.id) waiting.update(message, line);
      else waiting.absorb(message, line);
      return;
    }
    const draft = new Draft(message, line);
    const written = this.writtenById.get(draft.id);
    if (written) {
      this.rows.complete(draft, written);
      return;
    }
    const response = this.edit ? undefined : this.responseContinuedBy(draft);
    if (response) response.absorb(message, line);
    else {
      if (this.edit || draft.isResponse) this.settle();
      this.drafts.push(draft);
    }
    if (draft.id) this.draftsById.set(draft.id, response ?? draft);
  }

  /** The list is now exactly these messages. */
  replaceAll(messages: readonly JsonObject[]): void {
    const edit = this.openEdit();
    edit.removed = new Set([...this.live, ...this.drafts]);
    edit.results = [];
    for (const message of messages) {
      const known = this.find(message.id);
      if (known) {
        edit.removed.delete(known);
        this.revise(message);
      } else {
        this.chat.file.attempt(edit.line, () => {
          const draft = new Draft(message, edit.line);
          this.drafts.push(draft);
          if (draft.id) this.draftsById.set(draft.id, draft);
        });
      }
    }
  }

  remove(ids: readonly unknown[]): void {
    for (const known of ids.map((id) => this.find(id))) if (known) this.openEdit().removed.add(known);
  }

  /** A message's content changed. Only shortened tool results are news: all else restates it in another shape. */
  revise(update: JsonObject): void {
    const contents = [update.content, ...objects(update.toolCalls).map((call) => call.result)];
    const results = contents.flatMap((content) => functionsIn(content, 'functionResponse'));
    if (results.length) this.openEdit().results.push(...results);
  }

  /** Drops a message and all after it. An id that is not in the list drops everything. */
  rewindTo(id: unknown): void {
    const { session } = this.chat;
    this.settle();
    const target = this.writtenById.get(id);
    const dropped = this.live.splice(Math.max(0, target ? this.live.indexOf(target) : 0));
    session.stamp = { source_line: this.chat.file.line };
    const after = dropped[0] ? dropped[0].after : session.head;
    // A branch from before a rewrite would undo that too.
    const canBranch = (after ?? -1) >= this.rewrittenAt;
    if (canBranch) session.head = after;
    const { seq } = session.add('meta', { subtype: 'rewind', replaces: canBranch ? null : seenOf(dropped) });
    if (!canBranch) this.rewrittenAt = seq;
  }

  /** Writes all drafts, and applies the open edit. */
  private settle(): void {
    const { drafts, edit } = this;
    const aliases = [...this.draftsById];
    this.drafts = [];
    this.draftsById.clear();
    this.edit = null;
    // Whatever an edit removes, and all up to the last response, was said before it. The rest may be what it added.
    const saidBefore = drafts.findLastIndex((draft) => !edit || edit.removed.has(draft) || draft.isResponse) + 1;
    for (const draft of drafts.slice(0, saidBefore)) {
      const written = this.write(draft);
      if (edit?.removed.has(draft)) edit.removed.add(written);
    }
    for (const [id, draft] of aliases) {
      const written = this.writtenById.get(draft.id);
      if (written) this.writtenById.set(id, written);
    }
    if (edit) this.chat.file.attempt(edit.line, () => this.rewrite(edit, drafts.slice(saidBefore)));
  }

  private rewrite({ line, removed, results }: Edit, added: Draft[]): void {
    const { session } = this.chat;
    const firstSeq = session.length;
    const fresh = this.withoutCopies(added, removed);
    const gone = seenOf(this.live.filter((written) => removed.has(written)));
    const cut = this.live.findIndex((written) => removed.has(written) && written.seen.length);
    const kept = this.live.splice(cut < 0 ? Infinity : cut).filter((written) => !removed.has(written));
    this.live = this.live.filter((written) => !removed.has(written));

    const reply = fresh.findIndex(isAcknowledgement);
    if (reply > 0) this.compact(fresh.splice(reply - 1, 2) as [Draft, Draft], gone, seenOf(kept).length > 0);
    session.stamp = { source_line: line };
    if (reply <= 0 && gone.length) session.add('meta', { subtype: 'removed', replaces: gone });
    this.live = this.live.concat(kept);
    this.rows.reviseResults([...results, ...added.flatMap((draft) => draft.results)], new Set(this.live));
    if (session.length > firstSeq) this.rewrittenAt = session.length - 1;

    // Answers that match nothing in this log come from a saved chat, and so do the prompts before them.
    const lastLoaded = fresh.findLastIndex(isAnswer);
    for (const [index, draft] of fresh.entries()) {
      if (index > lastLoaded) this.write(draft);
      else if (draft.text || draft.message.type === 'gemini') {
        this.write(draft, (written) => this.rows.addContext(draft, written, 'history'));
      }
    }
  }

  /** What a rewrite keeps, it removes and adds again under a new id. The originals stay in place of such copies. */
  private withoutCopies(added: readonly Draft[], removed: Edit['removed']): Draft[] {
    const fresh: Draft[] = [];
    let end = this.live.length;
    for (const draft of added.toReversed()) {
      const { likeness } = draft;
      let at = draft.results.length || isAcknowledgement(draft) ? -1 : end - 1;
      while (at >= 0 && (this.live[at]?.likeness !== likeness || !removed.has(this.live[at] as Written))) at--;
      const original = this.live[at];
      if (!original) fresh.push(draft);
      else {
        end = at;
        removed.delete(original);
        if (draft.id) this.writtenById.set(draft.id, original);
      }
    }
    return fresh.reverse();
  }

  private compact([summary, reply]: [Draft, Draft], gone: number[], keepsSome: boolean): void {
    // The reply stands between the summary and what was kept, so it takes the place of the last event that goes.
    const last = keepsSome && gone.length > 1 ? gone.splice(-1) : null;
    this.write(summary, ({ seen }) => {
      seen.push(
        this.chat.session.add('compaction', { subtype: 'user', content_text: summary.text, replaces: gone }).seq,
      );
    });
    this.write(reply, (written) => this.rows.addContext(reply, written, 'synthetic', last));
  }

  private write(draft: Draft, add = (written: Written) => this.rows.write(draft, written)): Written {
    const written = this.rows.begin(draft);
    this.chat.file.attempt(draft.line, () => add(written));
    this.live.push(written);
    if (draft.id) this.writtenById.set(draft.id, written);
    return written;
  }

  /** When a notice comes between a response and its calls, the CLI starts another message for them. */
  private responseContinuedBy(draft: Draft): Draft | undefined {
    if (!draft.calls.size || draft.usage || draft.text) return undefined;
    const last = this.drafts.findLast(({ message }) => message.type === 'gemini' || message.type === 'user');
    if (!last?.usage) return undefined;
    return !last.calls.size || [...draft.calls.keys()].some((id) => str(id) && last.calls.has(id)) ? last : undefined;
  }

  private find(id: unknown): Draft | Written | undefined {
    return this.draftsById.get(id) ?? this.writtenById.get(id);
  }

  private openEdit(): Edit {
    this.edit ??= { line: this.chat.file.line, removed: new Set(), results: [] };
    return this.edit;
  }
}
