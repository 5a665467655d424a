// What request logs and spans are read into, whoever wrote them.
import type { Item } from '../chat/items.js';
import type { Message } from '../chat/message.js';
import type { EventFields } from '../event.js';
import type { Header, Variant } from '../header.js';
import type { ToolSchema } from '../session.js';

export interface Logged {
  line: number | null;
  /** The log's id for the record. */
  id: string | null;
  /** Epoch milliseconds. */
  start: number | null;
  end: number | null;
  /** The nanoseconds of `start` within its second, where the log is that exact. */
  nanos?: number;
  /** All that shares a `trace` or a `run` is one session. Records with different `run`s never retry each other. */
  trace: string | null;
  run?: string | null;
  /** Of a span: the library that recorded it, its id, and that of the span that it lies in. */
  recorder?: string;
  spanId?: string | null;
  parentId?: string | null;
  /** Describe its session, if it is the first there. */
  header: Header;
  variant?: Variant;
}

/** One call of a model. */
export interface Request extends Logged {
  kind: 'request';
  /** Empty if the log leaves the content out. */
  history: Item[];
  tools: ToolSchema[];
  /** With the model, id and usage in its `response`. */
  answer: Message | null;
  /** The fields of its `api_error`. */
  error: EventFields | null;
  /** The response that `history` follows, where the server keeps what came before. */
  previousId?: string | null;
}

export interface ToolRun extends Logged {
  kind: 'tool';
  callId: string | null;
  name: string | null;
  input: string;
  result: EventFields;
}

/** A paid request that is no part of a conversation, such as one for embeddings. */
export interface Spend extends Logged {
  kind: 'spend';
  fields: EventFields;
}

export type Step = Request | ToolRun | Spend;

export const isBlank = (message: Message | null) =>
  !(message?.content_text || message?.thinking || message?.calls.length);
