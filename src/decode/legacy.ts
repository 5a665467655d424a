import type { JsonObject } from '../read/json.js';
import type { Format as KitFormat } from './agent.js';
import type { Session } from './session.js';
import type { SessionHeader } from './session-info.js';

/** A family of logs. The registry asks each in turn whether a record is its own. */
export interface Format {
  readonly name: string;
  /** The value of the `agent` column for its sessions, or all values that it can give. */
  readonly agent: string | readonly string[];
  /** Whether this record alone shows the format. Records that no format claims go to the decoder already running. */
  detect(record: JsonObject): boolean;
  /** Whether a record that other logs could hold too suggests the format. Asked only while no decoder is running. */
  guess?(record: JsonObject): boolean;
  /** Recognizes the start of a document that does not parse, so that it is reported as failed rather than skipped. */
  readonly signature?: RegExp;
  open(source: Source): Decoder;
}

/** A state machine from records to events. It may meet any number of sessions, and closes each that it opens. */
export interface Decoder {
  /** Whether a record that another format may claim goes on with the log at hand. */
  keeps?(record: JsonObject): boolean;
  push(record: JsonObject): void;
  end(): void;
}

/** What a decoder knows of the file that it reads. */
export interface Source {
  readonly log: import('./log.js').Log;
  /** The file's `source_file`, with forward slashes. */
  readonly name: string;
  /** Where the current record starts and ends. */
  readonly line: number;
  readonly lastLine: number;
  openSession(header: SessionHeader): Session;
  /** Takes the records of a whole log that the current record holds. `end` tells whether any format knew them. */
  openEmbedded(name: string): { push(record: JsonObject): void; end(): boolean };
  /** The records of the file at a path relative to this one's folder; none if it does not exist. */
  sidecar(path: string): readonly JsonObject[];
  /** The last record of such a file that has `value` in `field`. For an index that many logs share. */
  lookup(path: string, field: string, value: string): JsonObject | undefined;
  /** The size of such a file in bytes, without reading it; 0 if it does not exist. */
  sizeOf(path: string): number;
  /** The sorted names in a folder, given relative to this file's; none if it does not exist. */
  list(folder: string): readonly string[];
  /** Gives the reason to show if this file turns out to hold no session. */
  explainSkip(reason: string): void;
  /** Decodes part of a record, or one that was held back, so that a `BadRecord` costs only that part. */
  attempt(line: number, decode: () => void): void;
}

export const isGlobalId = (id: string | null): id is string =>
  id !== null &&
  /^(?:(?:ses(?:sion)?[_-])?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|ses_[0-9a-z]{20,})(?:\/|$)/i.test(id);

export function legacy(format: Format): KitFormat {
  return {
    label: format.name,
    signature: format.signature,
    detect: (record) => format.detect(record) || (format.guess?.(record) ? 'guess' : false),
    open(log) {
      const { file } = log;
      const decoder = format.open({
        log,
        name: file.name,
        get line() {
          return file.line;
        },
        get lastLine() {
          return file.lastLine;
        },
        openSession: (header) => file.openSession(header),
        openEmbedded: (name) => file.openEmbedded(name),
        sidecar: (path) => file.beside.sidecar(path),
        lookup: (...args) => file.beside.lookup(...args),
        sizeOf: (path) => file.beside.sizeOf(path),
        list: (path) => file.beside.list(path),
        explainSkip: (reason) => file.explainSkip(reason),
        attempt: (line, decode) => file.attempt(line, decode),
      });
      log.keeps = (record) => decoder.keeps?.(record) ?? false;
      log.onEnd = () => decoder.end();
      return (record) => decoder.push(record);
    },
  };
}
