import { type JsonObject, parseData } from './json.js';
import { LargeRecord } from './large-record.js';
import { canLift, expireStubs, parseLifted } from './lifted.js';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  MAX_DEPTH,
  MAX_RECORD_BYTES,
  NEWLINE,
  ObjectScanner,
  OPEN_BRACE,
  OPEN_BRACKET,
  type ScanResult,
  SPACE,
} from './object-scanner.js';

/** A longer record is spooled to a file, where there is one to be had. */
const LARGE_BYTES = 32 * 1024 * 1024;
/** In such a record, a longer list stays in the file. */
const LONG_LIST_BYTES = LARGE_BYTES / 512;

const ENDS_EARLY = 'the file ends in the middle of a record';

function problemOf(result: ScanResult): string {
  return result === 'too deep' ? `JSON nested more than ${MAX_DEPTH} levels deep` : 'invalid JSON';
}

export interface RecordHandler {
  /** If set, lines go through the kernel, and long strings under these keys come as stubs. See lifted.ts. */
  readonly liftedKeys?: readonly string[] | undefined;
  record(record: JsonObject, line: number, lastLine: number): void;
  bad(line: number, problem: string): void;
}

/** Skipping what cannot be read: up to the end of the line, then any lines that belong to the same broken record. */
interface Skip {
  problem: string;
  /** The column in which the next record's `{` is expected, or null to go on at the next line. */
  column: number | null;
  inLine: boolean;
}

/**
 * Splits bytes into JSON objects: one per line, several on a line, indented, or gathered in an array. What it reports
 * does not depend on how the bytes are cut into chunks.
 */
export class RecordReader {
  /** How many bytes have been passed over as blank or unreadable. */
  skipped = 0;
  private buffer: Buffer = Buffer.alloc(0);
  private start = 0;
  private end = 0;
  private column = 0;
  private lastBadLine = 0;
  /** Bytes after `start` that are known to hold no newline. */
  private searched = 0;
  private inArray = false;
  private scanner: ObjectScanner | null = null;
  private skip: Skip | null = null;
  private large: { record: LargeRecord; column: number | null } | null = null;

  /** With `openSpool`, the handler must call `openLists` on a record before it reads it. */
  constructor(
    private readonly handler: RecordHandler,
    private readonly openSpool?: () => number,
    private line = 1,
  ) {}

  get lines(): number {
    return this.column > 0 ? this.line : this.line - 1;
  }

  /** The caller may reuse `chunk` afterwards. */
  push(chunk: Uint8Array): void {
    let bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    // Only the line that began in an earlier chunk has to be copied, unless its record goes on.
    for (const length of [bytes.indexOf(NEWLINE) + 1, Infinity]) {
      if (this.start === this.end) break;
      this.append(bytes.subarray(0, length));
      this.drain(false);
      bytes = bytes.subarray(length);
    }
    if (!bytes.length) return;
    const own = this.buffer;
    this.use(bytes, bytes.length);
    this.drain(false);
    const rest = bytes.subarray(this.start);
    this.use(own, 0);
    this.append(rest);
  }

  finish(): void {
    this.drain(true);
    if (this.large) this.handler.bad(this.line, ENDS_EARLY);
    this.line += this.large?.record.newlines ?? 0;
  }

  private use(buffer: Buffer, length: number): void {
    this.buffer = buffer;
    this.start = 0;
    this.end = length;
  }

  private append(bytes: Uint8Array): void {
    if (this.end + bytes.length > this.buffer.length) {
      const kept = this.end - this.start;
      const needed = kept + bytes.length;
      const target = needed > this.buffer.length ? Buffer.allocUnsafeSlow(needed * 2) : this.buffer;
      this.buffer.copy(target, 0, this.start, this.end);
      this.use(target, kept);
    }
    this.buffer.set(bytes, this.end);
    this.end += bytes.length;
  }

  private drain(atEnd: boolean): void {
    const bytes = this.buffer.subarray(0, this.end);
    while (this.start < this.end && this.step(bytes, atEnd));
  }

  /** Returns false when it needs more bytes. */
  private step(bytes: Buffer, atEnd: boolean): boolean {
    const byte = bytes[this.start] as number;
    if (this.large) return this.continueLarge(bytes, this.large);
    if (this.skip?.inLine) return this.skipLine(bytes, this.skip);
    if (byte === NEWLINE) return this.nextLine(this.start + 1);
    if (byte <= SPACE) return this.skipBlanks(bytes);
    if (this.skip) {
      const { column, problem } = this.skip;
      if (column !== null && (byte !== OPEN_BRACE || this.column > column)) return this.reject(problem, column);
      this.skip = null;
    }
    if (byte === OPEN_BRACE) return this.object(bytes, atEnd);
    if (this.inArray && (byte === COMMA || byte === CLOSE_BRACKET)) {
      this.inArray = byte === COMMA;
      return this.advance(1);
    }
    if (byte === OPEN_BRACKET) return this.array(bytes, atEnd);
    if (byte === 0xef) {
      // A byte order mark, which `cat` can leave in the middle of a stream.
      if (this.end - this.start < 3 && !atEnd) return false;
      if (bytes[this.start + 1] === 0xbb && bytes[this.start + 2] === 0xbf) {
        this.start += 3;
        return true;
      }
    }
    return this.reject('not a JSON object', null);
  }

  private object(bytes: Buffer, atEnd: boolean): boolean {
    if (!this.scanner && !this.inArray) {
      const newline = bytes.indexOf(NEWLINE, this.start + this.searched);
      const lineEnd = newline < 0 ? this.end : newline;
      const fits = lineEnd - this.start <= MAX_RECORD_BYTES;
      if (newline < 0 && !atEnd && fits) {
        this.searched = this.end - this.start;
        return this.startLarge(bytes);
      }
      const last = bytes[lineEnd - 1] as number;
      if (fits && (last === CLOSE_BRACE || last <= SPACE) && this.parse(bytes, lineEnd - this.start, 0)) return true;
    }
    this.scanner ??= new ObjectScanner();
    const result = this.scanner.scan(bytes, this.start, this.end);
    const { length, newlines } = this.scanner;
    const fits = length <= MAX_RECORD_BYTES;
    if (result === 'incomplete' && !atEnd && fits) return this.startLarge(bytes);
    this.scanner = null;
    if (result === 'complete' && fits && this.parse(bytes, length, newlines)) return true;

    // Only an indented record, which opens with a lone brace, takes its further lines with it.
    const column = this.opensAlone(bytes) ? this.column : null;
    if (!fits) return this.reject(`a record of more than ${MAX_RECORD_BYTES / 1e6} MB`, column);
    return this.reject(result === 'incomplete' ? ENDS_EARLY : problemOf(result), column);
  }

  private startLarge(bytes: Buffer): boolean {
    if (!this.openSpool || this.end - this.start < LARGE_BYTES) return false;
    const record = new LargeRecord(this.openSpool(), this.line, LONG_LIST_BYTES);
    this.large = { record, column: this.opensAlone(bytes) ? this.column : null };
    this.scanner = null;
    return true;
  }

  private continueLarge(bytes: Buffer, { record, column }: NonNullable<RecordReader['large']>): true {
    // A record that has gone on for this long without a line break ends with its line.
    const lineEnd = record.length && !record.newlines ? bytes.indexOf(NEWLINE, this.start) : -1;
    const { result, taken } = record.feed(bytes.subarray(this.start, lineEnd < 0 ? this.end : lineEnd));
    // The byte that broke it may be the line break, which the skipping has to see.
    this.advance(result === 'broken' ? taken - 1 : taken);
    if (result === 'incomplete' && bytes[this.start - 1] === NEWLINE && taken) this.column = 0;
    if (result === 'incomplete' && lineEnd < 0) return true;
    this.large = null;
    const { line } = this;
    const parsed = result === 'complete' && record.parse();
    if (!parsed) this.reject(problemOf(result), column);
    this.line += record.newlines;
    if (parsed) this.handler.record(parsed, line, this.line);
    return true;
  }

  private opensAlone(bytes: Buffer): boolean {
    return bytes[this.start + 1] === NEWLINE || (bytes[this.start + 1] === 0x0d && bytes[this.start + 2] === NEWLINE);
  }

  private parse(bytes: Buffer, length: number, newlines: number): boolean {
    const { start, line } = this;
    const keys = !newlines && canLift(length) && this.handler.liftedKeys;
    const lifted = keys ? parseLifted(bytes, keys, start, length) : undefined;
    const record = lifted ?? parseData(bytes.toString('utf8', start, start + length));
    if (record === undefined) return false;
    this.advance(length);
    this.line += newlines;
    try {
      this.handler.record(record as JsonObject, line, this.line);
    } finally {
      if (lifted) expireStubs();
    }
    return true;
  }

  /** `[` opens an array of records only before `{` or `]`; otherwise it is text such as `[INFO] starting`. */
  private array(bytes: Buffer, atEnd: boolean): boolean {
    let at = this.start + 1;
    while (at < this.end && (bytes[at] as number) <= SPACE) at++;
    if (at === this.end && !atEnd && at - this.start < LARGE_BYTES) return false;
    if (bytes[at] !== OPEN_BRACE && bytes[at] !== CLOSE_BRACKET) return this.reject('not a JSON object', null);
    this.inArray = true;
    return this.advance(1);
  }

  private reject(problem: string, column: number | null): true {
    this.skip = { problem, column, inLine: true };
    if (this.lastBadLine !== this.line) this.handler.bad(this.line, problem);
    this.lastBadLine = this.line;
    return true;
  }

  private skipBlanks(bytes: Buffer): true {
    let at = this.start + 1;
    while (at < this.end && (bytes[at] as number) <= SPACE && bytes[at] !== NEWLINE) at++;
    this.skipped += at - this.start;
    return this.advance(at - this.start);
  }

  private skipLine(bytes: Buffer, skip: Skip): true {
    const newline = bytes.indexOf(NEWLINE, this.start);
    this.skipped += (newline < 0 ? this.end : newline) - this.start;
    if (newline < 0) return this.advance(this.end - this.start);
    skip.inLine = false;
    return this.nextLine(newline + 1);
  }

  private advance(length: number): true {
    this.start += length;
    this.column += length;
    this.searched = 0;
    return true;
  }

  private nextLine(start: number): true {
    this.start = start;
    this.line++;
    this.column = 0;
    this.searched = 0;
    return true;
  }
}
