import type { JsonObject } from '../../read/json.js';
import { Conversation } from '../conversation.js';
import type { Format, Source } from '../format.js';
import type { SessionHeader, Traits } from '../session-info.js';
import { BadRecord, time } from '../values.js';
import { requiredMessage } from './cells.js';

/** A list of messages has no place for anything that happened around them. */
export const ONLY_MESSAGES: NonNullable<Traits['cannotRecord']> = ['api_error', 'interruption', 'compaction'];

/** A format in which each record is a whole session. */
export function rowFormat(format: Omit<Format, 'open'>, decode: (row: JsonObject, source: Source) => void): Format {
  return {
    ...format,
    open: (source) => ({
      push(row) {
        if (!format.detect(row)) throw new BadRecord(`not a session like the rows before it (${format.name})`);
        decode(row, source);
      },
      end() {},
    }),
  };
}

/** Opens a session for `decode`, and closes it with whatever could be read. */
export function withConversation(
  source: Source,
  header: SessionHeader,
  decode: (conversation: Conversation) => void,
  line = source.line,
): void {
  const session = source.openSession(header);
  session.stamp = { source_line: line };
  source.attempt(line, () => decode(new Conversation(session)));
  session.close();
}

/** Stamps and decodes each message, so that a damaged one costs only itself. */
export function eachMessage(
  source: Source,
  { session }: Conversation,
  messages: readonly unknown[],
  decode: (message: JsonObject) => void,
): void {
  const line = session.stamp.source_line ?? source.line;
  for (const value of messages) {
    source.attempt(line, () => {
      const message = requiredMessage(value);
      session.stamp = { source_line: line, timestamp: time(message.timestamp) };
      decode(message);
    });
  }
  session.stamp = { source_line: line };
}
