// The usual shape of a log: a header, then records that each have a type, and then perhaps the next session.
import type { JsonObject } from '../read/json.js';
import type { Conversation } from './conversation.js';
import type { Header, Variant } from './header.js';
import type { Log } from './log.js';
import { str } from './values.js';

export type Handler<State> = (record: JsonObject, chat: Conversation, state: State) => void;

export interface Handlers<State> {
  /** Whether a record is the header of a new session. It also goes to the handler for its type, if there is one. */
  isHeader?(record: JsonObject, log: Log): boolean;
  /** Whether another record shows that a new session has begun, though with no header. */
  beginsAnew?(record: JsonObject, state: State): boolean;
  /** Describes a session. `record` is its header, or empty if it has none. */
  header(record: JsonObject, log: Log): Header;
  /** Where the session differs from the rest of its format. */
  variant?(record: JsonObject): Variant;
  /** What the handlers keep while a session lasts. */
  state?(chat: Conversation, header: JsonObject): State;
  /** The key in `on` for a record. Its `type` is the default. */
  typeOf?(record: JsonObject): unknown;
  /** When a record was written, and its id. */
  stamp?(record: JsonObject): { timestamp?: unknown; id?: unknown };
  /** Runs for each record of a session, after `stamp` and before its handler. */
  before?: Handler<State>;
  /** A record with no handler is kept as an `unknown` event. */
  on: Record<string, Handler<State>>;
  close?(chat: Conversation, state: State): void;
}

/** The handler for records that get no row, such as progress ticks and echoes. */
export function ignore(): void {}

export function decoderOf<State>(handlers: Handlers<State>): (log: Log) => (record: JsonObject) => void {
  const on = new Map(Object.entries(handlers.on));
  return (log) => {
    let state: State;
    const begin = (header: JsonObject) => {
      const chat = log.begin(handlers.header(header, log), handlers.variant?.(header));
      const own = handlers.state?.(chat, header) as State;
      chat.onClose = () => handlers.close?.(chat, own);
      state = own;
      return chat;
    };
    return (record) => {
      const isHeader = handlers.isHeader?.(record, log);
      if (isHeader) begin(record);
      else if (log.current && handlers.beginsAnew?.(record, state)) begin({});
      const handle = on.get(str(handlers.typeOf ? handlers.typeOf(record) : record.type) ?? '');
      if (!handle && isHeader) return;
      const chat = log.current ?? (handle && begin({}));
      if (!chat) return log.unknown(record);
      chat.at(handlers.stamp?.(record));
      handlers.before?.(record, chat, state);
      if (handle) handle(record, chat, state);
      else chat.unknown(record);
    };
  };
}
