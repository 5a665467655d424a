import { readMessage, readTools } from '../decode/chat/message.js';
import { Conversation } from '../decode/conversation.js';
import type { Decoder, Format, Source } from '../decode/format.js';
import { type Traits, uuidInFileName } from '../decode/session-info.js';
import { contentOf, obj, required, str } from '../decode/values.js';
import { isObject, type JsonObject } from '../read/json.js';
import { splitUserText } from './cursor/user-text.js';

const TRAITS: Traits = {
  agent: 'cursor',
  format: 'cursor-transcript',
  origin: 'native',
  copiesAreFaithful: false,
  cannotRecord: ['compaction'],
};

export const cursor: Format = {
  name: 'Cursor',
  agent: 'cursor',
  detect: (record) =>
    record.type === undefined && record.recordType === undefined
      ? (record.role === 'user' || record.role === 'assistant') &&
        isObject(record.message) &&
        'content' in record.message
      : record.type === 'cursor_session_meta' || (record.type === 'turn_ended' && 'status' in record),
  open: (source) => new CursorDecoder(source),
};

class CursorDecoder implements Decoder {
  private conversation: Conversation | null = null;
  private lastPromptAt: number | null = null;
  private ownsName = true;

  constructor(private readonly source: Source) {}

  push(record: JsonObject): void {
    // Cursor writes no header. Teich's export adds one.
    if (record.type === 'cursor_session_meta') {
      this.end();
      this.lastPromptAt = null;
      this.conversation = this.open(record);
      return;
    }
    if (record.role === 'user' && this.turnsClockBack(record)) {
      this.end();
      this.conversation = this.open({});
    }
    this.conversation ??= this.open({});
    const { conversation } = this;
    const { session } = conversation;
    session.stamp = { source_line: this.source.line };
    if (record.type === 'turn_ended') endTurn(conversation, record);
    else if (record.type === 'cursor_available_tools') session.setTools(readTools(record.tools));
    else if (record.role) addMessage(conversation, { ...required(record, 'message'), role: record.role });
    else session.addUnknown(record);
  }

  end(): void {
    this.conversation?.session.close();
    this.conversation = null;
  }

  /** The only sign that another transcript follows in the same file: a prompt that is older than the one before. */
  private turnsClockBack(record: JsonObject): boolean {
    const { timestamp } = splitUserText(contentOf(obj(record.message).content).content_text ?? '');
    const before = this.lastPromptAt;
    this.lastPromptAt = timestamp ?? before;
    return timestamp !== null && before !== null && timestamp < before;
  }

  private open(header: JsonObject): Conversation {
    const { name } = this.source;
    const parent_id = /([^/]+)\/subagents\/[^/]+$/.exec(name)?.[1] ?? null;
    const session = this.source.openSession({
      traits: TRAITS,
      log_id: str(header.session_id) ?? (this.ownsName ? uuidInFileName(name) : null),
      agent_name: 'cursor',
      cwd: str(header.cwd),
      parent_id,
      relation: parent_id ? 'subagent' : null,
    });
    this.ownsName = false;
    const conversation = new Conversation(session);
    conversation.model = str(header.model);
    return conversation;
  }
}

function addMessage(conversation: Conversation, raw: JsonObject): void {
  const { session } = conversation;
  const message = readMessage(raw);
  session.info.ending = null;
  if (message.role === 'user' && message.content_text && !message.results.length) {
    const { timestamp, prompt, context } = splitUserText(message.content_text);
    session.stamp.timestamp = timestamp;
    if (context) session.add('context', context);
    if (prompt === null) return;
    message.content_text = prompt;
  }
  conversation.add(message, raw);
}

function endTurn({ session, response }: Conversation, record: JsonObject): void {
  const content_text = str(record.error);
  const wasStopped = record.status === 'aborted' || content_text?.startsWith('User aborted');
  // A chat that was stopped before anything was sent leaves this line alone.
  if (!session.length) return;
  if (wasStopped) {
    const type = session.info.relation === 'subagent' ? 'meta' : 'interruption';
    session.add(type, { subtype: 'aborted', cause_seq: response?.seq ?? null });
  } else if (record.status === 'error') session.add('api_error', { subtype: 'turn_ended', content_text });
  else if (record.status === 'success') session.info.ending = 'completed';
}
