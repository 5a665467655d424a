// Writes final rows: those of staged sessions, and those of an earlier dataset's groups that have to change.
import { Block, type Column } from '../../../columns/block.js';
import { readGroup } from '../../../columns/parquet/read-group.js';
import type { RowGroup } from '../../../columns/parquet/row-groups.js';
import { ROW_GROUP_ROWS, TableWriter } from '../../../columns/parquet/table-writer.js';
import { layoutOf } from '../../../schema/column.js';
import { CONTENT, EVENTS, SESSIONS } from '../../../schema/tables.js';
import type { FinishTask, RewriteTask, Written } from '../../shared/protocol.js';
import type { ConvertSettings } from '../../shared/settings.js';
import type { Segment } from '../../shared/staged.js';
import type { Verdict } from '../../shared/verdict.js';
import type { RateBook } from '../prices/rates.js';
import { EVENT_ROWS, SESSION_ROWS } from './rows.js';
import { SessionFinisher } from './session-finisher.js';

type Verdicts = ReadonlyMap<number, Verdict>;
type Finishers = ReadonlyMap<number, SessionFinisher>;
type ModelNames = FinishTask['canonicalModels'];

export class LastPass {
  private readonly blocks = {
    sessions: new Block(SESSION_ROWS),
    events: new Block(EVENT_ROWS),
    content: new Block(layoutOf(CONTENT)),
    prompts: new Block({ key: 'INTEGER', seq: 'INTEGER', type: 'VARCHAR' } as const),
  };
  private readonly writers;
  private rates: RateBook | null = null;

  /** `stem` begins the path of each file that it writes. */
  constructor(
    private readonly settings: ConvertSettings,
    stem: string,
  ) {
    const { compression } = settings;
    this.writers = {
      sessions: new TableWriter(layoutOf(SESSIONS), `${stem}-sessions`, compression),
      events: new TableWriter(layoutOf(EVENTS), `${stem}-events`, compression),
      content: new TableWriter(layoutOf(CONTENT), `${stem}-content`, compression),
    };
  }

  async finish({ segment, verdicts: json, canonicalModels }: FinishTask): Promise<void> {
    const verdicts = new Map((JSON.parse(json) as Verdict[]).map((verdict) => [verdict.key, verdict]));
    const finishers = this.finishersOf(segment, verdicts);
    for (const group of segment.events) this.notePrompts(group, finishers);
    if (canonicalModels.size) await this.loadRates();
    for (const group of segment.events) this.writeEvents(group, finishers, canonicalModels);
    for (const group of segment.sessions) {
      this.readSessions(group, segment, verdicts);
      this.writeSessions(verdicts, finishers, canonicalModels);
    }
  }

  rewrite({ table, groups }: RewriteTask): void {
    const block = this.blocks[table];
    for (const { group, edits } of groups) {
      readGroup(group, block);
      const ids = new Map<number, string | null>(JSON.parse(edits));
      for (const [row, id] of ids) block.columns.session_id.set(row, id);
      this.writers[table].append(
        block,
        rowsWhere(block, (row) => ids.get(row) !== null),
      );
    }
  }

  close(): Written {
    const { sessions, events, content } = this.writers;
    return { sessions: sessions.close(), events: events.close(), content: content.close() };
  }

  /** The price data is large, and most datasets of rows name no model that it could price. */
  private async loadRates(): Promise<void> {
    const { RateBook } = await import('../prices/rates.js');
    this.rates ??= new RateBook(this.settings.prices);
  }

  private finishersOf(segment: Segment, verdicts: Verdicts): Finishers {
    const finishers = new Map<number, SessionFinisher>();
    const block = this.blocks.sessions;
    for (const group of segment.sessions) {
      this.readSessions(group, segment, verdicts, ['key', ...SessionFinisher.COLUMNS]);
      for (let row = 0; row < block.length; row++) {
        const key = block.columns.key.get(row) as number;
        const verdict = verdicts.get(key);
        // An earlier dataset's session is finished already, unless it was resolved again.
        const isStaged = segment.firstKey === undefined || verdict?.resolution;
        if (isStaged && !verdict?.isLeftOut)
          finishers.set(key, new SessionFinisher(block.columns, row, verdict?.resolution));
      }
    }
    return finishers;
  }

  /** Reads a group into its block, with the values that the verdicts give. */
  private readSessions(group: RowGroup, { firstKey }: Segment, verdicts: Verdicts, names?: string[]): void {
    const block = this.blocks.sessions;
    readGroup(group, block, names);
    const { key, logged_facts } = block.columns;
    for (let row = 0; row < block.length; row++) {
      if (firstKey !== undefined) key.set(row, firstKey + row);
      const verdict = verdicts.get(key.get(row) as number);
      if (!verdict) continue;
      for (const cells of [verdict.labels, verdict.resolution?.cells])
        for (const name in cells) (block.column(name) as Column).set(row, cells[name] as never);
      if (verdict.resolution) logged_facts.set(row, JSON.stringify(verdict.resolution.facts));
    }
  }

  private notePrompts(group: RowGroup, finishers: Finishers): void {
    const block = this.blocks.prompts;
    readGroup(group, block);
    const { key, seq, type } = block.columns;
    for (let row = 0; row < block.length; row++)
      if (type.get(row) === 'user_message') finishers.get(key.get(row) as number)?.notePrompt(seq.get(row) as number);
  }

  private writeEvents(group: RowGroup, finishers: Finishers, canonicalModels: ModelNames): void {
    const block = this.blocks.events;
    readGroup(group, block);
    const { columns } = block;
    const rows = rowsWhere(block, (row) => {
      const finisher = finishers.get(columns.key.get(row) as number);
      finisher?.finish(columns, row, this.rates);
      return finisher !== undefined;
    });
    columns.canonical_model.derive(columns.model, block.length, (model) => canonicalModels.get(model) ?? null);
    const isGroup = rows.length === block.length && rows.length >= ROW_GROUP_ROWS / 2 && rows.length <= ROW_GROUP_ROWS;
    if (isGroup) this.writers.events.writeAsGroup(block);
    else this.writers.events.append(block, rows);
  }

  private writeSessions(verdicts: Verdicts, finishers: Finishers, canonicalModels: ModelNames): void {
    const block = this.blocks.sessions;
    const { columns } = block;
    const rows = rowsWhere(block, (row) => {
      const key = columns.key.get(row) as number;
      const finisher = finishers.get(key);
      if (finisher) {
        finisher.totals.writeTo(columns, row);
        columns.canonical_model.set(row, canonicalModels.get(columns.model.get(row)) ?? null);
      }
      return !verdicts.get(key)?.isLeftOut;
    });
    // No order is promised, but a small dataset reads best from its oldest session on.
    const startOf = (row: number) => columns.started_at.get(row) ?? Number.MAX_VALUE;
    this.writers.sessions.append(
      block,
      rows.sort((a, b) => startOf(a) - startOf(b) || a - b),
    );
  }
}

function rowsWhere({ length }: Block, isKept: (row: number) => boolean): Int32Array {
  const rows = new Int32Array(length);
  let count = 0;
  for (let row = 0; row < length; row++) if (isKept(row)) rows[count++] = row;
  return rows.subarray(0, count);
}
