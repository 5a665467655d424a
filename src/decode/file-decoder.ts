import { hash } from 'node:crypto';
import type { Bytes } from '../read/bytes.js';
import { DamagedData } from '../read/expansion.js';
import type { JsonObject } from '../read/json.js';
import { openLists } from '../read/large-record.js';
import { LineReader } from '../read/line-reader.js';
import { type RecordHandler, RecordReader } from '../read/record-reader.js';
import { binaryKind, type Unpacked, unpack } from '../read/unpack.js';
import type { Format } from './agent.js';
import type { Catalog } from './catalog.js';
import { type BadLine, type FileReport, refusal } from './file-report.js';
import { Log } from './log.js';
import type { LogFile, Neighbours } from './log-file.js';
import { KeysSeen, noSigns, noteSigns } from './misreading.js';
import { RunSink } from './run.js';
import { Session, type Sink } from './session.js';
import type { SessionInfo, Traits } from './session-info.js';
import { MAP_ADVICE, reportOf, type Tally } from './tally.js';
import { parseTextCells } from './text-cells.js';
import { BadRecord } from './values.js';

export interface FileToDecode {
  name: string;
  /** With every folder above it, and forward slashes. The default is `name`. */
  path?: string;
  dataset: string | null;
  /** Without it the file has no sidecars. */
  neighbours?: Neighbours;
  catalog: Catalog;
  /** Opens an empty file for a record that is too large for memory. */
  openSpool?: () => number;
  /** For a piece of a file of rows: their format, and how many lines and rows come before it. */
  after?: { format: Format; lines: number; rows: number } | undefined;
}

/** How many records and bad lines may pass unrecognized before a file is taken to be no log. */
const MAX_UNRECOGNIZED = 200;
/** The same for bytes outside any record. A log whose head was cut off can start with most of a long line. */
const MAX_SKIPPED_BYTES = 64e6;
const HEAD_BYTES = 4096;

const ALONE: Neighbours = { sidecar: () => [], lookup: () => undefined, sizeOf: () => 0, list: () => [] };

/** Decodes one file: routes each record to the decoder of its format, and accounts for every line. */
export class FileDecoder implements LogFile, RecordHandler {
  readonly name: string;
  readonly beside: Neighbours;
  readonly catalog: Catalog;
  line = 0;
  lastLine = 0;

  private reader: RecordReader | LineReader;
  private running: { format: Format; log: Log; push(record: JsonObject): void } | null = null;
  /** Records that came before any format was known. The first decoder gets them. */
  private early: { record: JsonObject; line: number }[] = [];
  private unrecognized = 0;
  private head = '';
  private suspect: Format | undefined;
  private skipReason: string | null = null;
  private badLines = 0;
  private firstBadLine: BadLine | null = null;
  private lastBadLine = 0;
  /** The line of each fault, for the sessions. One line can have several. */
  private readonly faults: number[] = [];
  private rows: number | null = null;
  /** The position of the next session, and the line on which the last was opened. */
  private position = 0;
  private lastOpeningLine = 0;
  /** The last record does not stand alone, so its session may not have its position yet. */
  private mayHoldRow = false;
  private format: string | null = null;
  private readonly sink: Sink;
  private readonly takesUnread: boolean;
  /** Where sessions go, once the first has shown that the file is a log. */
  private sessionSink: Sink | null = null;
  private readonly signs = noSigns();
  private readonly keys = new KeysSeen();
  private records = 0;

  constructor(
    private readonly file: FileToDecode,
    sink: Sink,
    private readonly onBadLine?: (bad: BadLine) => void,
  ) {
    this.name = file.name;
    this.reader = new RecordReader(this, file.openSpool, (file.after?.lines ?? 0) + 1);
    this.takesUnread = sink.takesUnread === true;
    this.catalog = file.catalog;
    this.beside = file.neighbours ?? ALONE;
    this.sink = {
      event: (session, event) => {
        noteSigns(this.signs, event, session.traits);
        sink.event(session, event);
      },
      session: (session) => {
        this.format ??= session.traits.format;
        sink.session(session);
      },
    };
    if (!file.after) return;
    this.position = file.after.rows;
    this.start(file.after.format);
  }

  /** Pauses after each chunk, so that the caller can pass on what has been decoded. */
  async *decode(bytes: Bytes): AsyncGenerator<void, void> {
    yield* this.decodeUnpacked(await unpack(bytes));
  }

  async *decodeUnpacked({ head, bytes }: Unpacked): AsyncGenerator<void, void> {
    const kind = binaryKind(head);
    const textFormat = kind ? undefined : this.catalog.textFormat(head);
    if (textFormat) {
      this.start(textFormat);
      this.reader = new LineReader((record, line) => this.deliver(record, line, line));
    }
    let damage: string | undefined;
    try {
      for await (const chunk of bytes) {
        if (kind) return this.explainSkip(`not a log: ${kind}`);
        if (this.head.length < HEAD_BYTES) {
          this.head += Buffer.from(chunk.subarray(0, HEAD_BYTES - this.head.length)).toString('latin1');
        }
        this.reader.push(chunk);
        if (this.hasGivenUp) return;
        yield;
      }
    } catch (error) {
      if (!(error instanceof DamagedData)) throw error;
      damage = error.message;
    }
    if (damage && !this.running) throw new DamagedData(damage);
    this.reader.finish();
    if (damage) this.bad(this.reader.lines + 1, damage);
    this.running?.log.end();
    yield;
  }

  /** For a store that has rows instead of lines. A row that could not be read is given as its problem. */
  async decodeRows(rows: AsyncIterable<JsonObject | string>): Promise<void> {
    this.rows = this.file.after?.lines ?? 0;
    for await (const row of rows) {
      const number = ++this.rows;
      if (typeof row === 'string') this.bad(number, row);
      else this.record(row, number, number);
      if (this.hasGivenUp) return;
    }
    this.running?.log.end();
  }

  report(): FileReport {
    return reportOf(this.tally());
  }

  tally(): Tally {
    const { format, badLines, firstBadLine, records, signs } = this;
    const label = (this.running?.format ?? this.suspected())?.label ?? null;
    const lines = Math.max(this.rows ?? this.reader.lines, this.lastBadLine);
    const keys = `${this.keys}`;
    return { format, label, keys, lines, badLines, firstBadLine, records, signs, refusal: this.refusal() };
  }

  /** Why the file gives no session, if it gives none. */
  private refusal(): FileReport {
    if (this.head.startsWith('version https://git-lfs')) {
      return refusal('failed', 'a Git LFS pointer, not the file itself; run `git lfs pull`');
    }
    if (this.skipReason) return { ...refusal('skipped', this.skipReason), isSetAside: true };
    if (this.running) return refusal('skipped', 'only bookkeeping, no conversation');
    const shape = this.rows === null ? 'JSON' : 'a table';
    const hint =
      this.early.length > 1 || this.rows !== null || `${this.keys}`.includes('{')
        ? `. Its keys are ${this.keys}. ${MAP_ADVICE}`
        : '';
    if (this.early.length) return refusal('skipped', `${shape}, but in no known log format${hint}`);
    return refusal('skipped', this.unrecognized ? 'not a log: not JSON' : 'empty');
  }

  record(record: JsonObject, line: number, lastLine: number): void {
    if (this.hasGivenUp) return;
    this.records++;
    this.keys.note(record);
    parseTextCells(record, this.running?.format, this.catalog);
    const format = this.running?.log.keeps?.(record) ? undefined : this.catalog.claimant(record, this.running?.format);
    if (format) this.start(format);
    if (this.running) this.deliver(record, line, lastLine);
    else {
      this.early.push({ record, line });
      this.unrecognized++;
    }
  }

  disown(...records: JsonObject[]): void {
    const format = this.catalog.claimant(records[0] ?? {}, undefined, this.running?.format);
    if (!format) throw new BadRecord('a header in no known log format');
    this.start(format);
    for (const record of records) this.deliver(record, this.line, this.lastLine);
  }

  bad(line: number, problem: string): void {
    if (this.hasGivenUp) return;
    this.faults.push(line);
    if (line === this.lastBadLine) return;
    // A damaged document has any number of bad lines, and sound ones may follow it.
    if (!this.running && !(this.unrecognized > 0 && this.suspected())) this.unrecognized++;
    // A damaged row keeps its position. So no other row's id depends on it, and a piece can tell where it starts.
    const hasRowPerLine = this.running?.format.standsAlone && this.line === this.lastLine && !this.mayHoldRow;
    if (hasRowPerLine && line > this.lastOpeningLine) this.position++;
    this.lastBadLine = line;
    this.badLines++;
    if (!this.firstBadLine || line < this.firstBadLine.line) this.firstBadLine = { line, problem };
    this.onBadLine?.({ line, problem });
  }

  attempt(line: number, decode: () => void): void {
    try {
      decode();
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      this.bad(line, error.message);
    }
  }

  openSession(traits: Traits, info: Partial<SessionInfo>): Session {
    const position = this.position++;
    this.lastOpeningLine = this.lastLine;
    const where = `${this.file.dataset ?? ''}\n${this.name}${position ? `\n${position}` : ''}`;
    const suffix = hash('sha256', where).slice(0, 12);
    if (!this.sessionSink) {
      const { name, path = name } = this.file;
      const run = this.catalog.runOf({ name, path, agent: traits.agent, beside: this.beside });
      this.sessionSink = run ? new RunSink(run, this.sink) : this.sink;
    }
    return new Session(
      traits,
      info,
      { position, suffix, hasLines: this.rows === null, badLines: this.faults },
      this.sessionSink,
      this.catalog,
    );
  }

  openEmbedded(name: string): ReturnType<LogFile['openEmbedded']> {
    const log = new FileDecoder({ name, dataset: null, catalog: this.catalog }, this.sink, ({ line, problem }) =>
      this.bad(line, problem),
    );
    log.openSession = (traits, info) => this.openSession(traits, info);
    return {
      push: (record) => log.record(record, this.line, this.lastLine),
      end() {
        log.running?.log.end();
        return log.running !== null;
      },
    };
  }

  explainSkip(reason: string): void {
    this.skipReason ??= reason;
  }

  /** The format that the file's first bytes suggest. */
  private suspected(): Format | undefined {
    this.suspect ??= this.catalog.suspect(this.head);
    return this.suspect;
  }

  get liftedKeys(): readonly string[] | undefined {
    return this.takesUnread ? this.running?.format.longTexts : undefined;
  }

  private get hasGivenUp(): boolean {
    return this.unrecognized >= MAX_UNRECOGNIZED || (!this.running && this.reader.skipped > MAX_SKIPPED_BYTES);
  }

  private start(format: Format): void {
    this.running?.log.end();
    const log = new Log(this, format);
    this.running = { format, log, push: format.open(log) };
    for (const { record, line } of this.early.splice(0)) this.deliver(record, line, line);
  }

  private deliver(record: JsonObject, line: number, lastLine: number): void {
    this.line = line;
    this.lastLine = lastLine;
    this.mayHoldRow = this.running?.format.standsAlone?.(record) === false;
    openLists(record, this.running?.format.longLists);
    this.attempt(line, () => this.running?.push(record));
  }
}
