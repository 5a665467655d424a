// Reads the kept sessions one at a time, by walking three sorted results together.
import type { DuckDBListValue } from '@duckdb/node-api';
import type { RowOf } from '../../schema/types.js';
import type { Exporter } from '../exporter.js';
import { hasRows } from '../options.js';
import { joinHistories } from './borrowed.js';
import type { SessionEvent } from './event.js';
import { EVENTS_WITH_GAPS } from './gaps.js';
import { keyIds, redactRow, sessionRedactors, withKeyedSuffixes } from './redacted.js';
import { fillTexts, openTexts, type Span } from './texts.js';
import { nameUsers } from './user-names.js';

export interface LoadedSession extends Omit<RowOf<'sessions'>, 'metadata'> {
  session_id: string;
  /** Its row in `queue`. Unlike its id, this is never redacted. */
  place: number;
  split: string | null;
  label: boolean | null;
  /** The values of `--columns`, each as JSON. */
  columns: string[];
  events: SessionEvent[];
}

export interface SessionQuery {
  /**
   * A query for the sessions to read: the columns of `kept`, any others that the caller wants, and `place`, their
   * order.
   */
  queue?: string;
  /** Which events to read, as an SQL condition. */
  events: string;
  /** More columns of `events`, as an SQL struct. */
  extra?: string;
  /** Give the text as it is, whatever the export is to leave out. */
  untouched?: boolean;
}

export const IN_ID_ORDER = 'SELECT *, row_number() OVER (ORDER BY session_id) AS place FROM kept';

/** The events that make up what the model saw on the active branch. */
export const SEEN = "is_active AND (role IS NOT NULL OR replaces IS NOT NULL OR type = 'compaction')";

/** Each session in the queue at depth 0, and the ancestors whose history it refers to: see borrowed.ts. */
const PARTS = `(
  SELECT place::INTEGER AS place, 0 AS depth, session_id, NULL AS last_seq FROM queue
  UNION ALL
  SELECT place::INTEGER, depth, lender_id, last_seq FROM queue JOIN lenders USING (session_id)
)`;

const RUNS = `SELECT place, depth, run[1]::DOUBLE, run[2]::DOUBLE FROM ${PARTS} JOIN runs USING (session_id) ORDER BY 1, 2, 3`;

/** A response that lacks no count of tokens, and yet has none, came from no model. */
const IS_SYNTHETIC = `type = 'assistant_message'
  AND (model = '<synthetic>' OR model IS NULL AND NOT usage_is_partial AND coalesce(input_tokens, output_tokens) IS NULL)`;

const eventsQuery = ({ events, extra }: SessionQuery, isRedacted: boolean) => `
  SELECT
    place, depth, seq, prev_seq, cause_seq, replaces, type, subtype, role, stop_reason, tool_call_id, tool_name, outcome,
    is_replay, is_active, ${extra ? `to_json(${extra})::VARCHAR` : 'NULL'}, ${isRedacted ? 'is_marked' : 'NULL'},
    tool_kind, ${IS_SYNTHETIC}, is_at_gap
  FROM ${EVENTS_WITH_GAPS} JOIN ${PARTS} USING (session_id)
  ${isRedacted ? 'LEFT JOIN marked USING (session_id, seq)' : ''}
  WHERE if(depth = 0, ${events}, seq <= last_seq)
  ORDER BY 1, 2, 3`;

/** `findGaps` and `copyTexts` must have run and, for text that is to be redacted, `learnFromSessions`. */
export async function* readSessions<More = unknown>(
  exporter: Exporter,
  reading: SessionQuery,
): AsyncGenerator<LoadedSession & More> {
  await exporter.run(`CREATE OR REPLACE TABLE queue AS ${reading.queue ?? IN_ID_ORDER}`);
  const redactorAt = reading.untouched ? null : sessionRedactors(exporter);
  const query = `
    FROM queue JOIN (SELECT * EXCLUDE (metadata) FROM sessions) USING (session_id)
    ${redactorAt ? 'LEFT JOIN known USING (session_id)' : ''} ORDER BY place`;
  const hasThinking = reading.untouched || exporter.settings.thinking;
  const { format, redact } = exporter.settings;
  const namesUsers = !reading.untouched && hasRows(format) && (redact || exporter.source.manifest.options.redact);
  const [eventRows, runRows] = [
    new RowCursor(exporter, eventsQuery(reading, redactorAt !== null)),
    new RowCursor(exporter, RUNS),
  ];
  const texts = await openTexts(exporter);
  try {
    for await (const row of exporter.each<LoadedSession & More & { known_at: number | null }>(query)) {
      const histories = (await eventRows.take(row.place)).map((rows) => rows.map(eventOf));
      for (const [depth, runs] of (await runRows.take(row.place)).entries()) {
        const bySeq = new Map(histories[depth]?.map((event) => [event.seq, event]));
        await fillTexts(
          texts,
          runs.map((run) => run.slice(2) as Span),
          bySeq,
        );
      }
      const events = joinHistories(histories.reverse());
      if (!hasThinking) for (const event of events) event.thinking = null;
      if (redactorAt) {
        const redactor = redactorAt(row.known_at);
        const columns = row.columns.map((json) => withKeyedSuffixes(redactor.json(json), exporter.keyedSuffixes));
        redactRow(row, redactor);
        keyIds(row, exporter.keyedSuffixes);
        row.columns = columns;
        for (const event of events) if (redactRow(event, redactor)) exporter.report.redactedEvents++;
      }
      if (namesUsers) nameUsers(row.cwd, events);
      exporter.throwIfStopped();
      yield { ...row, events };
    }
  } finally {
    await Promise.all([texts.close(), eventRows.close(), runRows.close()]);
  }
}

/** Over a result whose first two columns are `place` and `depth`, in that order. */
class RowCursor {
  private readonly pieces;
  private rows: unknown[][] = [];
  private next = 0;

  constructor(exporter: Exporter, query: string) {
    this.pieces = exporter.database.stream(query, { signal: exporter.settings.signal });
  }

  /** The rows of a place, by depth. */
  async take(place: number): Promise<unknown[][][]> {
    const taken: unknown[][][] = [[]];
    for (;;) {
      if (this.next === this.rows.length) {
        this.rows = (await this.pieces.next()).value?.chunk?.getRows() ?? [];
        this.next = 0;
      }
      const row = this.rows[this.next];
      if (row?.[0] !== place) return taken;
      while (taken.length <= (row[1] as number)) taken.push([]);
      taken.at(-1)?.push(row);
      this.next++;
    }
  }

  async close(): Promise<void> {
    await this.pieces.return();
  }
}

function eventOf(row: unknown[]): SessionEvent {
  return {
    seq: row[2],
    prev_seq: row[3],
    cause_seq: row[4],
    replaces: (row[5] as DuckDBListValue | null)?.items ?? null,
    type: row[6],
    subtype: row[7],
    role: row[8],
    stop_reason: row[9],
    tool_call_id: row[10],
    tool_name: row[11],
    outcome: row[12],
    is_replay: row[13],
    is_active: row[14],
    extra: row[15] && JSON.parse(row[15] as string),
    is_marked: row[16] === true,
    tool_kind: row[17],
    is_synthetic: row[18] === true,
    is_at_gap: row[19] === true,
    content_text: null,
    thinking: null,
    tool_input: null,
    details: null,
    n_images: null,
    n_attachments: null,
  } as SessionEvent;
}
