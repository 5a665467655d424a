// Takes what decoders find. Text goes straight to its Parquet file, and the rest to the staged tables.
import type { Block } from '../../columns/block.js';
import type { NumberColumn, TextColumn } from '../../columns/column.js';
import { ROW_GROUP_ROWS, TableWriter } from '../../columns/parquet/table-writer.js';
import { Event, hasContent } from '../../decode/event.js';
import type { Session, Sink } from '../../decode/session.js';
import type { InputFile } from '../../inputs/input.js';
import type { Unread } from '../../read/unread.js';
import { layoutOf } from '../../schema/column.js';
import { CONTENT } from '../../schema/tables.js';
import type { ConvertSettings } from '../shared/settings.js';
import { type Segment, STAGED, type Staging } from '../shared/staged.js';
import { metadataOf, stageSession } from './staged-session.js';

interface StagingOptions extends Pick<ConvertSettings, 'content' | 'agents' | 'compression'> {
  worker: number;
  /** Begins the path of each file that it writes. */
  stem: string;
  /** Numbers sessions and segments, across all workers. */
  nextKey(): number;
  nextSegment(): number;
}

interface SessionState {
  key: number;
  writtenId: string;
  inherited: number;
  unknown: number;
}

/** A segment ends at the first chance after this many rows, so that its events nearly always fit one group. */
const SEGMENT_ROWS = ROW_GROUP_ROWS / 2;
/** The last pass holds some objects for each session of a segment. */
const SEGMENT_SESSIONS = 4096;

const EVENT_FIELDS = Object.keys(new Event());

export class StagingSink implements Sink {
  readonly takesUnread = true;
  /** How many sessions of the present file were kept. */
  sessionsOfFile = 0;
  private file!: { key: number; input: InputFile };
  private readonly states = new WeakMap<Session, SessionState>();
  private openSessions = 0;

  private readonly events: TableWriter<typeof STAGED.events>;
  private readonly sessions: TableWriter<typeof STAGED.sessions>;
  private readonly runs: TableWriter<typeof STAGED.runs>;
  private readonly content: TableWriter<ReturnType<typeof layoutOf<typeof CONTENT>>>;
  /** For each field of an event, in order, the column that it fills. */
  private readonly eventColumns: ReturnType<Block['column']>[];
  private contentRows = 0;
  private run = { key: -1, firstRow: 0 };
  private readonly segments: Segment[] = [];
  private segment: number | null = null;

  constructor(private readonly options: StagingOptions) {
    const { stem, compression } = options;
    // Events are read back twice and hold little but ids, so compressing them would not pay.
    this.events = new TableWriter(STAGED.events, `${stem}-staged-events`, 'none');
    this.sessions = new TableWriter(STAGED.sessions, `${stem}-staged-sessions`, 'zstd');
    this.runs = new TableWriter(STAGED.runs, `${stem}-staged-runs`, 'none');
    this.content = new TableWriter(layoutOf(CONTENT), `${stem}-text`, compression);
    this.eventColumns = EVENT_FIELDS.map((name) => this.events.block.column(name));
  }

  /** A file that failed may have left sessions open. They get no row, and so their events are left out. */
  startFile(key: number, input: InputFile): void {
    this.file = { key, input };
    this.sessionsOfFile = this.openSessions = 0;
  }

  event(session: Session, event: Event<Unread>): void {
    if (!this.wants(session)) return;
    const state = this.stateOf(session);
    if (event.is_inherited) state.inherited++;
    if (event.type === 'unknown') state.unknown++;
    const row = this.events.block.addRow();
    this.events.block.columns.key.set(row, state.key);
    let field = 0;
    // V8 reads the fields of a `for...in` by their place, which is several times faster than by name.
    for (const name in event) {
      const value = event[name as keyof Event];
      const column = this.eventColumns[field++];
      if (value === null || value === undefined || !column) continue;
      if (typeof value === 'string') (column as TextColumn).set(row, value);
      else if (typeof value === 'object') (column as TextColumn).set(row, JSON.stringify(value));
      else (column as NumberColumn).values[row] = +value;
    }
    this.events.flushIfFull();
    if (this.options.content && hasContent(event)) this.addContent(state, event);
  }

  session(session: Session): void {
    if (!this.wants(session)) return;
    const { key, writtenId, inherited, unknown } = this.stateOf(session);
    const { input } = this.file;
    const metadata = metadataOf(session, input, this.options.content);
    const { block } = this.sessions;
    const { columns } = block;
    const row = block.addRow();
    this.segment ??= this.options.nextSegment();
    stageSession(columns, row, session, input);
    columns.key.set(row, key);
    columns.segment.set(row, this.segment);
    columns.host_key.set(row, session.parent ? this.stateOf(session.host).key : key);
    columns.inside_key.set(row, session.parent && this.stateOf(session.parent).key);
    columns.file_key.set(row, this.file.key);
    columns.written_id.set(row, writtenId === session.id ? null : writtenId);
    columns.metadata.set(row, metadata);
    columns.n_inherited.set(row, inherited);
    columns.n_unknown.set(row, unknown);
    this.sessions.flushIfFull();
    this.sessionsOfFile++;
    if (--this.openSessions === 0 && this.isSegmentFull) this.endSegment();
  }

  close(): Staging {
    this.endSegment();
    this.endRun();
    this.events.close();
    this.sessions.close();
    return { segments: this.segments, runs: this.runs.close(), content: this.content.close() };
  }

  private addContent({ key, writtenId }: SessionState, event: Event<Unread>): void {
    if (key !== this.run.key) {
      this.endRun();
      this.run = { key, firstRow: this.contentRows };
    }
    const { block } = this.content;
    const { columns } = block;
    const row = block.addRow();
    this.contentRows++;
    columns.session_id.set(row, writtenId);
    columns.seq.set(row, event.seq);
    columns.content_text.set(row, event.content_text ?? null);
    columns.thinking.set(row, event.thinking ?? null);
    columns.tool_input.set(row, event.tool_input ?? null);
    columns.details.set(row, event.details ?? null);
    columns.n_images.set(row, event.n_images ?? null);
    columns.n_attachments.set(row, event.n_attachments ?? null);
    this.content.flushIfFull();
  }

  private endRun(): void {
    const { key, firstRow } = this.run;
    if (firstRow === this.contentRows) return;
    const { block } = this.runs;
    const row = block.addRow();
    block.columns.key.set(row, key);
    block.columns.worker.set(row, this.options.worker);
    block.columns.first_row.set(row, firstRow);
    block.columns.n_rows.set(row, this.contentRows - firstRow);
    this.runs.flushIfFull();
  }

  private get isSegmentFull(): boolean {
    const { events, sessions } = this;
    if (events.groups.length || sessions.groups.length) return true;
    return events.block.length >= SEGMENT_ROWS || sessions.block.length >= SEGMENT_SESSIONS;
  }

  private endSegment(): void {
    const [events, sessions] = [this.events.takeGroups(), this.sessions.takeGroups()];
    if (this.segment !== null) this.segments.push({ id: this.segment, events, sessions });
    this.segment = null;
  }

  private wants(session: Session): boolean {
    return this.options.agents?.includes(session.traits.agent) ?? true;
  }

  private stateOf(session: Session): SessionState {
    let state = this.states.get(session);
    if (!state) {
      state = { key: this.options.nextKey(), writtenId: session.id, inherited: 0, unknown: 0 };
      this.states.set(session, state);
      this.openSessions++;
    }
    return state;
  }
}
