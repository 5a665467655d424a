// The part of the decoder kit that users' own modules may rely on, with the strict types that help them write one.
import type { Outcome } from '../decode/event.js';
import type { Log } from '../decode/log.js';
import type { Relation } from '../decode/session-info.js';

// biome-ignore lint/suspicious/noExplicitAny: a decoder knows the shape of its own records.
type LogRecord = Record<string, any>;

/** The default export of a decoder module. */
export interface CustomDecoder {
  /** The value of the `agent` and `format` columns. */
  agent: string;
  /** The incidents that the format can record. Where a session has none of another kind, its count is NULL and not 0. */
  records?: readonly ('interruption' | 'compaction')[];
  /** Whether this record alone shows the format. Records that no format claims go to the decoder already running. */
  detect(record: LogRecord): boolean;
  /** Called for each log. The function that it returns gets each record in turn. */
  open(log: CustomLog): (record: LogRecord) => void;
}

export interface CustomLog {
  /** The file's `source_file`. */
  readonly name: string;
  /** Starts a session. It ends with the log. */
  session(header?: CustomHeader): CustomSession;
}

export interface CustomHeader {
  id?: string;
  version?: string;
  title?: string;
  cwd?: string;
  parentId?: string;
  relation?: Relation;
}

export interface CustomMessage {
  /** ISO text, or seconds or milliseconds since 1970. */
  timestamp?: string | number;
  text?: string;
}

export interface CustomResponse extends CustomMessage {
  id?: string;
  model?: string;
  provider?: string;
  thinking?: string;
  calls?: { id?: string; name: string; input?: unknown }[];
  /** As in the token columns: `input` leaves the cache out, and `output` includes `reasoning`. */
  usage?: {
    input?: number;
    cacheRead?: number;
    cacheWrite?: number;
    output?: number;
    reasoning?: number;
    cost?: number;
  };
}

export interface CustomResult extends CustomMessage {
  callId?: string;
  outcome?: Outcome;
  exitCode?: number;
}

export interface CustomSession {
  system(message: CustomMessage): void;
  prompt(message: CustomMessage): void;
  response(response: CustomResponse): void;
  result(result: CustomResult): void;
  /** The person stopped the turn. */
  interruption(message?: CustomMessage): void;
  /** The text is a summary that takes the place of the conversation so far. */
  compaction(message?: CustomMessage): void;
  /** Keeps a record that the decoder does not understand. */
  unknown(record: LogRecord): void;
}

/** Fails to compile if the kit stops offering what is promised here. */
export type KitIsCustomLog<Kit extends CustomLog = Log> = Kit;
