import type { Conversation } from '../../decode/conversation.js';
import type { Event, EventFields } from '../../decode/event.js';
import { hasMedia, MEDIA_COLUMNS } from '../../decode/media.js';
import type { Session } from '../../decode/session.js';
import { contentOf, detailsOf, int, joinText, list, obj, objects, required, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { addAttachment, isQueuedPrompt } from './attachments.js';
import { Chain } from './chain.js';
import { Responses, type RowWatcher } from './responses.js';
import { addResult } from './results.js';
import type { SideCalls } from './side-calls.js';
import { classifyUserText, isDelivery, isFromHarness, type UserText } from './user-text.js';

const PRESERVED = new Set(['preservedSegment', 'preservedMessages']);
/** Response headers name the account's organization, and say nothing of the error. */
const HEADERS = new Set(['headers']);

/** Decodes the lines of one Claude Code session, from a transcript or a stream. */
export class SessionLines {
  readonly session: Session;
  sideCalls: SideCalls | null = null;
  private readonly chain: Chain;
  private readonly responses: Responses;
  /** A slash command is a prompt if the model answers it, which only later lines tell. */
  private command: Event | null = null;
  /** A compaction whose summary, on a later line, is still to come. */
  private compaction: Event | null = null;
  private isInterrupted = false;

  constructor(
    readonly chat: Conversation,
    private readonly watcher: RowWatcher = { spend() {}, release: (event) => chat.session.release(event) },
  ) {
    this.session = chat.session;
    this.chain = new Chain(chat.session);
    this.responses = new Responses(chat, this.chain, watcher);
  }

  has(uuid: unknown): boolean {
    return this.chain.groupOf(uuid) !== undefined;
  }

  push(record: JsonObject, line: number): void {
    const { session, chain } = this;
    const uuid = str(record.uuid);
    if (this.has(uuid)) {
      // A line that is written again adds nothing, but a response's can have a later count.
      chain.repeat(uuid);
      if (record.type === 'assistant') this.responses.push(record, obj(record.message), true);
      chain.settle(null);
      return;
    }
    this.chat.at({ timestamp: record.timestamp, id: uuid, line });
    if (record.forkedFrom !== undefined) session.stamp.is_inherited = true;
    this.noteSession(record);
    // A compaction restarts the log's chain, but continues the conversation.
    const isBoundary = record.subtype === 'compact_boundary';
    chain.follow(isBoundary ? (record.parentUuid ?? record.logicalParentUuid ?? undefined) : record.parentUuid);
    try {
      if (isBoundary && !record.forkedFrom) this.sideCalls?.addUntil(session.stamp.timestamp ?? 0, session);
      this.decode(record);
    } finally {
      chain.settle(uuid);
    }
  }

  /** Puts the next event after the latest, for a record that has no place in the log's tree. */
  moveToEnd(): void {
    this.session.head = this.session.length ? this.session.length - 1 : null;
  }

  private noteSession(record: JsonObject): void {
    const { info } = this.session;
    info.cwd ??= str(record.cwd);
    info.git_branch ??= str(record.gitBranch);
    info.agent_version ??= str(record.version);
    const origin = str(obj(record.forkedFrom).sessionId);
    if (origin && info.relation !== 'subagent') {
      info.relation = 'fork';
      info.parent_id = origin;
    }
  }

  private decode(record: JsonObject): void {
    const { type } = record;
    if (type === 'assistant') this.addAssistant(record, required(record, 'message'));
    else if (type === 'user') this.addUser(record, required(record, 'message'));
    else if (type === 'system') this.addSystem(record);
    else if (type === 'attachment') {
      const attachment = required(record, 'attachment');
      if (isQueuedPrompt(attachment)) this.addPrompt({ subtype: 'queued_command', ...contentOf(attachment.prompt) });
      else addAttachment(this.session, record, attachment);
    } else if (type === 'pr-link') this.session.add('meta', { subtype: type, content_text: str(record.prUrl) });
    else if (type !== 'progress') this.chat.unknown(record);
  }

  private addAssistant(record: JsonObject, message: JsonObject): void {
    const isSynthetic = message.model === '<synthetic>';
    const isError = record.isApiErrorMessage === true || (isSynthetic && Boolean(record.error));
    if (isError || !isSynthetic) {
      this.settleCommand(true);
      this.isInterrupted = false;
    }
    if (!isSynthetic && !isError) this.responses.push(record, message, false);
    else if (isError) this.session.add('api_error', { subtype: str(record.error), ...contentOf(message.content) });
    // The harness speaking as the model, with no request behind it.
    else this.session.add('context', { subtype: 'synthetic', role: 'assistant', ...contentOf(message.content) });
  }

  private addUser(record: JsonObject, message: JsonObject): void {
    const isSummary = record.isCompactSummary || (record.isSynthetic && this.compaction);
    if (isSummary) {
      this.addSummary(contentOf(message.content).content_text);
      return;
    }
    const results = objects(message.content).filter((block) => block.type === 'tool_result');
    for (const block of results) {
      const extras = results.length === 1 ? (record.toolUseResult ?? record.tool_use_result) : null;
      addResult(this.session, block, record, extras, this.watcher);
    }

    const blocks = typeof message.content === 'string' ? [message.content] : list(message.content);
    let prompt: string | null = null;
    for (const block of blocks) {
      const text = str(block) ?? str(obj(block).text);
      for (const part of text ? classifyUserText(text, record) : []) {
        if (part.kind === 'prompt') prompt = joinText(prompt, part.text);
        else this.addHarnessText(part);
      }
    }
    const content = contentOf(blocks.filter((block) => MEDIA_COLUMNS.has(obj(block).type)));
    if (prompt === null && !hasMedia(content)) return;
    content.content_text = prompt;
    if (results.length || (prompt === null && isFromHarness(record)))
      this.session.add('context', { subtype: 'user', ...content });
    else this.addPrompt({ subtype: 'user', ...content });
  }

  private addPrompt(fields: EventFields): void {
    this.beginInput();
    this.session.add('user_message', fields);
  }

  private addHarnessText(part: UserText, role: 'user' | null = 'user'): void {
    const { session } = this;
    const content_text = part.text;
    switch (part.kind) {
      case 'slash command':
        this.beginInput();
        this.command = session.hold('command', { subtype: 'slash_command', role, content_text });
        if (!role) this.settleCommand(false);
        break;
      case 'shell line':
        this.beginInput();
        session.add('command', { subtype: 'bash-input', role, content_text });
        break;
      case 'command output':
      case 'context':
        if (part.kind === 'command output' || isDelivery(part.subtype)) this.settleCommand(false);
        session.add(role ? 'context' : 'meta', { subtype: part.subtype, content_text });
        break;
      case 'interruption':
        this.addInterruption(content_text);
        break;
      case 'prompt':
        session.add('meta', { subtype: 'local_command', content_text });
    }
  }

  /** One key press marks the main session and each running sub-agent, and can mark a session twice. */
  private addInterruption(content_text: string): void {
    this.settleCommand(true);
    const type = this.isInterrupted || this.session.info.relation === 'subagent' ? 'meta' : 'interruption';
    const cause_seq = this.chat.lastResponse?.seq ?? null;
    this.session.add(type, { subtype: 'interrupted', role: 'user', cause_seq, content_text });
    this.isInterrupted = true;
  }

  private beginInput(): void {
    this.settleCommand(false);
    this.chain.begin();
    this.chat.lastResponse = null;
    this.isInterrupted = false;
  }

  private settleCommand(wasAnswered: boolean): void {
    if (this.command && wasAnswered) this.command.type = 'user_message';
    this.session.release(this.command);
    this.command = null;
  }

  private addSystem(record: JsonObject): void {
    const { session } = this;
    const subtype = str(record.subtype) ?? 'system';
    const content_text = str(record.content);
    if (subtype === 'compact_boundary') this.addBoundary(obj(record.compactMetadata ?? record.compact_metadata));
    else if (subtype === 'api_error' || subtype === 'api_retry') {
      // The response before a `cut_retry` broke off, whatever stop reason it was given.
      if (record.source === 'cut_retry') this.responses.cut(this.chat.lastResponse, 'error');
      session.add('api_error', { subtype, ...describeError(record) });
    } else if (subtype === 'local_command' && content_text) {
      for (const part of classifyUserText(content_text, {})) this.addHarnessText(part, null);
    } else {
      const details = detailsOf(record.microcompactMetadata);
      session.add('meta', { subtype, content_text, details, duration_ms: int(record.durationMs) });
    }
  }

  private addBoundary(metadata: JsonObject): void {
    const { session, chain } = this;
    const keptFrom = obj(metadata.preservedSegment).headUuid ?? list(obj(metadata.preservedMessages).uuids)[0];
    const firstKept = chain.groupOf(keptFrom)?.first ?? Infinity;
    session.release(this.compaction);
    chain.begin();
    this.compaction = session.hold('compaction', {
      subtype: 'compact_boundary',
      replaces: session.conversationBefore(firstKept),
      details: detailsOf(metadata, PRESERVED),
    });
  }

  private addSummary(content_text: string | null): void {
    if (this.compaction) {
      this.compaction.content_text = content_text;
      this.session.release(this.compaction);
      this.compaction = null;
    } else this.session.add('context', { subtype: 'compact_summary', content_text });
  }
}

/** The words of a retried request's failure. Older releases log only the HTTP response, with the API's body inside. */
function describeError(record: JsonObject): EventFields {
  const error = obj(record.error);
  const body = obj(error.error);
  const reason = str(obj(body.error).message) ?? str(body.message);
  const content_text =
    str(error.formatted) ??
    str(error.message) ??
    str(record.error) ??
    str([int(error.status), reason].filter(Boolean).join(' '));
  return { content_text, details: content_text ? null : detailsOf(error, HEADERS) };
}
