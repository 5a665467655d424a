import type { Decoder, Format, Source } from '../../decode/legacy.js';
import type { Traits } from '../../decode/session-info.js';
import { Strays } from '../../decode/strays.js';
import { required, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Messages, traitsOf } from './messages.js';
import { opencodeUsage } from './usage.js';
import { restated } from './version-2.js';

const TRAITS: Traits = {
  ...traitsOf('opencode-stream'),
  origin: 'stream',
  cannotRecord: ['interruption', 'compaction'],
};

const PART_EVENTS = new Set<unknown>(['step_start', 'step_finish', 'text', 'reasoning', 'tool_use']);

export const opencodeStream: Format = {
  name: 'OpenCode run stream',
  agent: 'opencode',
  detect: ({ sessionID, type, part, error }) =>
    typeof sessionID === 'string' && (type === 'error' ? isObject(error) : PART_EVENTS.has(type) && isObject(part)),
  open: (source) => new StreamDecoder(source),
};

/** `opencode run --format json`: the finished parts of the model's messages, which are put together again. */
class StreamDecoder implements Decoder {
  private current: { id: unknown; messages: Messages } | null = null;
  private message: { info: JsonObject; parts: JsonObject[]; line: number } | null = null;
  private readonly strays: Strays;

  constructor(private readonly source: Source) {
    this.strays = new Strays(source);
  }

  push(record: JsonObject): void {
    const isError = record.type === 'error';
    if (!isError && !PART_EVENTS.has(record.type)) {
      this.strays.keep(record);
      return;
    }
    const piece = restated(required(record, isError ? 'error' : 'part'), isError);
    // Read here only so that a wrong count costs this line and not the whole message.
    opencodeUsage(piece, false);
    const messages = this.messagesOf(str(record.sessionID));
    const { line } = this.source;
    const timestamp = time(record.timestamp);
    messages.replies.stamps.set(piece, { source_line: line, timestamp });

    const hasFinished = this.message?.parts.at(-1)?.type === 'step-finish';
    if (isError ? hasFinished : piece.messageID !== this.message?.info.id) this.flush();
    this.message ??= {
      info: { id: piece.messageID, role: 'assistant', time: { created: timestamp } },
      parts: [],
      line,
    };
    if (isError) {
      this.message.info.error = piece;
      this.flush();
    } else this.message.parts.push(piece);
  }

  end(): void {
    this.flush();
    this.current?.messages.close();
    this.current = null;
  }

  private messagesOf(id: string | null): Messages {
    if (id !== null && id !== this.current?.id) this.end();
    this.current ??= { id, messages: new Messages(this.source, TRAITS, { id }) };
    return this.current.messages;
  }

  private flush(): void {
    const { message, current } = this;
    this.message = null;
    if (!current) return;
    if (message) this.source.attempt(message.line, () => current.messages.push(message, message.line));
    this.strays.flushInto(current.messages.session);
  }
}
