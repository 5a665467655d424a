import { InlineChat } from '../../decode/chat/inline.js';
import { readMessage } from '../../decode/chat/message.js';
import { Conversation } from '../../decode/conversation.js';
import type { Decoder, Format, Source } from '../../decode/format.js';
import type { Session } from '../../decode/session.js';
import { time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { MESSAGES } from './plain-row.js';

/** With one of these a record is an event of some log, or a row of a table that mixes many conversations. */
const FOREIGN_KEYS = ['type', 'session_id', 'sessionId', 'conversation_id', 'created', 'message'];

const isMessage = (record: JsonObject) =>
  typeof record.role === 'string' &&
  ('content' in record || 'tool_calls' in record) &&
  !FOREIGN_KEYS.some((key) => key in record);

/** A file that is one list of messages. Other agents write such lines among their own, so it claims little. */
export const messageLines: Format = {
  name: 'a list of messages',
  agent: 'messages',
  detect: (record) => record.role === 'system' && isMessage(record),
  guess: (record) => record.role === 'user' && isMessage(record),
  open: (source) => new LinesDecoder(source),
};

class LinesDecoder implements Decoder {
  private current: { session: Session; chat: InlineChat; systemPrompt: string | null } | null = null;

  constructor(private readonly source: Source) {}

  keeps(record: JsonObject): boolean {
    return isMessage(record) && !String(record.role).startsWith('_');
  }

  push(record: JsonObject): void {
    const message = record.role === undefined ? null : readMessage(record);
    const systemPrompt = message?.role === 'system' ? message.content_text : null;
    // Runs of one agent that were joined each begin with its system prompt.
    if (systemPrompt && systemPrompt === this.current?.systemPrompt) this.end();
    if (!this.current) {
      const session = this.source.openSession({ traits: MESSAGES });
      this.current = { session, chat: new InlineChat(new Conversation(session)), systemPrompt };
    }
    const { session, chat } = this.current;
    session.stamp = { source_line: this.source.line, timestamp: time(record.timestamp) };
    if (message) chat.add(message, record);
    else session.addUnknown(record);
  }

  end(): void {
    this.current?.session.close();
    this.current = null;
  }
}
