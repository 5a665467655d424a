import type { Author, EventFields } from '../../decode/event.js';
import { addExpanded } from '../../decode/expansion.js';
import type { Session, Stamp } from '../../decode/session.js';
import { contentOf, count, detailsOf, obj, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { addResponse, addToolMessage, injectionTag } from './messages.js';

const SUMMARY_FIELDS = new Set(['type', 'time', 'agentId', 'summary', 'contextSummary']);
const KIND = new Set(['kind']);

/** Who wrote a message with this origin, or null if it is no prompt. */
function authorOf({ kind, name, trigger }: JsonObject): Author | null {
  if (kind === undefined || kind === 'user' || trigger === 'user-slash') return 'human';
  return kind === 'system_trigger' && name === 'subagent' ? 'agent' : null;
}

/** The slash command that a prompt's text was expanded from. */
function commandIn({ skillName, skillArgs, pluginId, commandName, commandArgs }: JsonObject): string | null {
  const name = str(skillName) ? `skill:${skillName}` : [str(pluginId), str(commandName)].filter(Boolean).join(':');
  return name ? `/${name} ${str(skillArgs) ?? str(commandArgs) ?? ''}`.trimEnd() : null;
}

/** `command` is what was typed, where the text is its expansion. */
type Prompt = EventFields & { command: string | null };

/** What Kimi Code puts before the model outside a step, and what it takes away again. */
export class CodeContext {
  /** The seqs of the tool calls. Kimi Code's counts of messages leave them out. */
  readonly calls = new Set<number>();
  /** For each prompt's seq, what it followed. */
  private readonly prompts = new Map<number, number | null>();
  /** A prompt is written when it is given, and again when it enters the context. */
  private awaitsEcho = false;
  private readonly steers: (Prompt & Stamp)[] = [];
  private unannounced: string | null = null;

  constructor(
    private readonly session: Session,
    private readonly isInternalJob: boolean,
  ) {}

  startTurn(record: JsonObject): void {
    const { session } = this;
    const before = session.head;
    const { turnId: turn } = record;
    if (typeof turn === 'number') {
      session.add('meta', { subtype: 'turn_start', event_id: String(turn), details: detailsOf({ turn }) });
    }
    const prompt = this.promptOf(record);
    this.awaitsEcho = prompt !== null;
    if (prompt) this.addPrompt(prompt, before);
  }

  /** Words typed during a turn reach the model later, and get their row there. */
  queueSteer(record: JsonObject): void {
    const prompt = this.promptOf(record);
    if (prompt && prompt.content_text !== this.unannounced) this.steers.push({ ...this.session.stamp, ...prompt });
    this.unannounced = null;
  }

  startStep(): void {
    this.awaitsEcho = false;
    this.unannounced = null;
  }

  append(message: JsonObject): void {
    const { session } = this;
    if (message.role === 'assistant') {
      for (const call of addResponse(session, message).slice(1)) this.calls.add(call.seq);
      return;
    }
    if (message.role === 'tool') {
      addToolMessage(session, message, false);
      return;
    }
    const origin = obj(message.origin);
    const fields = { event_id: str(message.id), ...contentOf(message.content) };
    const tag = this.awaitsEcho || this.steers.length ? null : injectionTag(fields.content_text);
    const author = message.role === 'user' && !tag ? authorOf(origin) : null;
    if (!author) {
      const type = origin.kind === 'shell_command' && origin.phase === 'input' ? 'command' : 'context';
      const subtype = str(origin.variant) ?? str(origin.kind) ?? tag ?? str(message.role);
      const role = message.role === 'system' ? 'system' : 'user';
      session.add(type, { subtype, role, details: detailsOf(origin, KIND), ...fields });
    } else if (this.awaitsEcho) this.awaitsEcho = false;
    else {
      const same = this.steers.findIndex(({ content_text }) => content_text === fields.content_text);
      const [steer] = this.steers.splice(Math.max(same, 0), 1);
      if (!steer) this.unannounced = fields.content_text;
      this.addPrompt(
        { subtype: steer?.subtype ?? 'context.append_message', author, command: commandIn(origin), ...fields },
        session.head,
      );
    }
  }

  compact(record: JsonObject): void {
    const { session } = this;
    const seen = session.conversation();
    const keptCount = count(record, 'keptUserMessageCount');
    let replaces: number[];
    if (keptCount === null || record.legacyTail === true) {
      const compacted = count(record, 'compactedCount') ?? count(record, 'count') ?? Infinity;
      const firstKept = seen.filter((seq) => !this.calls.has(seq))[compacted];
      replaces = firstKept === undefined ? seen : seen.slice(0, seen.indexOf(firstKept));
    } else {
      const prompts = seen.filter((seq) => this.prompts.has(seq));
      const head = count(record, 'keptHeadUserMessageCount') ?? 0;
      const kept = new Set(prompts.filter((_, at) => at < head || at >= prompts.length - (keptCount - head)));
      // The summary follows the prompts that stay, so it cannot also be what replaces the messages between them.
      const end = seen.findLastIndex((seq) => kept.has(seq)) + 1;
      const between = seen.slice(0, end).filter((seq) => !kept.has(seq));
      if (between.length) session.add('meta', { subtype: 'context.apply_compaction', replaces: between });
      replaces = seen.slice(end);
    }
    session.add('compaction', {
      subtype: 'context.apply_compaction',
      content_text:
        str(record.contextSummary) ?? str(record.summary) ?? contentOf(obj(record.summary).content).content_text,
      details: detailsOf(record, SUMMARY_FIELDS),
      replaces,
    });
  }

  undo(turns: number): void {
    const { session } = this;
    const first = turns
      ? session
          .conversation()
          .filter((seq) => this.prompts.has(seq))
          .at(-turns)
      : undefined;
    if (first !== undefined) session.head = this.prompts.get(first) ?? null;
    session.add('meta', { subtype: 'context.undo', details: detailsOf({ count: turns }) });
  }

  /** What is still queued was typed, but never seen by the model. */
  addUnsent(): void {
    for (const { command, ...steer } of this.steers) {
      this.session.add('user_message', { ...steer, content_text: command ?? steer.content_text, role: null });
    }
  }

  private promptOf(record: JsonObject): Prompt | null {
    const origin = obj(record.origin);
    const author = authorOf(origin);
    const fields = { subtype: str(record.type), event_id: str(record.promptId), ...contentOf(record.input) };
    return author && { ...fields, author, command: commandIn(origin) };
  }

  private addPrompt({ command, ...fields }: Prompt, before: number | null): void {
    const { session } = this;
    if (fields.author === 'agent') session.info.relation = 'subagent';
    const { seq } = addExpanded(session, this.isInternalJob ? { ...fields, author: 'agent' } : fields, command);
    this.prompts.set(seq, before);
  }
}
