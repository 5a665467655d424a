import { TracetabError } from '../errors.js';
import { counted } from '../numbers.js';
import type { Exporter } from './exporter.js';
import type { LoadedSession } from './load/sessions.js';
import type { OutputNames } from './output/names.js';
import {
  type ExportedFile,
  type ExportReport,
  reasonsText,
  type SessionReason,
  type TokenLengths,
  tally,
} from './report.js';

/** What to do about the commonest reason for an export of nothing. */
const REMEDIES: Record<string, string> = {
  not_selected: 'No session meets the filters.',
  no_reward: 'Give the sessions a reward with --reward.',
  no_label: '--label is NULL for them.',
  no_task: 'Name the column of the task with --map task=COLUMN.',
  no_pair: 'A pair is two runs with different rewards, and the same prompt or, with --pair-by task, the same task.',
  too_long: 'Raise --max-tokens, or shorten the rows with --max-result-chars and --drop-context.',
  template_loses:
    'The chat template has no place for a part of them. If it knows no calls, try --calls text, or give another with --chat-template.',
  template_form:
    'The chat template does not render them as a continuation of its prompt. Try --format tokens, or give another with --chat-template.',
  template_error: 'Give another with --chat-template.',
  parallel_calls: 'The chat template takes one call at a time. Try --format tokens.',
  unknown_message: 'They follow a message of an unknown role. Rename it to system, user, assistant or tool.',
  cannot_mask: 'Add --per-turn, or choose a format that can mask.',
};

/** Counts what an export keeps and drops, whether or not it is written. */
export class Ledger {
  readonly report: ExportReport;
  private lateDrops: [place: number, reason: SessionReason][] = [];
  /** How many rows have each length. */
  private readonly lengths = new Map<number, number>();

  constructor(
    private readonly exporter: Exporter,
    names: OutputNames,
  ) {
    this.report = exporter.report;
    this.report.files = names.splits.map((split) => ({ path: names.data(split), split, sessions: 0, examples: 0 }));
  }

  fileOf(split: string | null): ExportedFile {
    return this.report.files.find((file) => file.split === split) as ExportedFile;
  }

  countRow(split: string | null, nTokens: number): void {
    this.fileOf(split).examples++;
    this.lengths.set(nTokens, (this.lengths.get(nTokens) ?? 0) + 1);
  }

  /** Counts a session that was read as exported, or as dropped for `reason`. */
  async settle({ place, split }: Pick<LoadedSession, 'place' | 'split'>, reason: SessionReason | null): Promise<void> {
    if (!reason) this.fileOf(split).sessions++;
    else if (this.lateDrops.push([place, reason]) >= 2048) await this.flushDrops();
  }

  async flushDrops(): Promise<void> {
    const drops = this.lateDrops;
    this.lateDrops = [];
    if (!drops.length) return;
    await this.exporter.run(
      `INSERT INTO dropped BY NAME
       SELECT session_id, reason FROM (SELECT unnest($1) AS place, unnest($2) AS reason) JOIN queue USING (place)`,
      [drops.map(([place]) => place), drops.map(([, reason]) => reason)],
    );
  }

  /** Completes the report, and refuses an export of nothing. */
  async close(isEstimate: boolean): Promise<void> {
    const { report } = this;
    await this.flushDrops();
    const counts = await this.exporter.run<{ reason: SessionReason; count: number }>(`
      SELECT 'not_selected' AS reason, count(*) AS count FROM sessions ANTI JOIN picks USING (session_id)
      UNION ALL SELECT reason, count(*) FROM dropped GROUP BY reason
      ORDER BY count DESC, reason`);
    for (const { reason, count } of counts) tally(report.dropped.sessions, reason, count);
    for (const { sessions, examples } of report.files) {
      report.sessionsOut += sessions;
      report.examples += examples;
    }
    report.sessionsIn = counts.reduce((sum, { count }) => sum + count, report.sessionsOut);
    if (!report.examples) throw nothingToExport(report);
    if (this.lengths.size) report.tokens = { isEstimate, ...percentiles(this.lengths, report.examples) };
  }
}

function percentiles(lengths: ReadonlyMap<number, number>, rows: number): Omit<TokenLengths, 'isEstimate'> {
  const sorted = [...lengths].sort(([a], [b]) => a - b);
  const at = (share: number) => {
    let seen = 0;
    for (const [length, count] of sorted) {
      seen += count;
      if (seen >= share * rows) return length;
    }
    return 0;
  };
  const total = sorted.reduce((sum, [length, count]) => sum + length * count, 0);
  return { total, min: at(0), p50: at(0.5), p90: at(0.9), p99: at(0.99), max: at(1) };
}

function nothingToExport({ format, sessionsIn, dropped, model }: ExportReport): TracetabError {
  const reasons = Object.entries({ ...dropped.responses, ...dropped.sessions }).sort(([, a], [, b]) => b - a);
  // The filters are to blame only if they let nothing through.
  const blamed = reasons.filter(([reason]) => reason !== 'not_selected' || reasons.length === 1);
  const lines = [
    `There is nothing to export as ${format} from ${counted(sessionsIn, 'session')}.`,
    sessionsIn && `Sessions dropped: ${reasonsText(dropped.sessions)}.`,
    Object.keys(dropped.responses).length && `Responses dropped: ${reasonsText(dropped.responses)}.`,
    model?.error && `The chat template raised: ${model.error}`,
    blamed.map(([reason]) => REMEDIES[reason]).find(Boolean),
  ];
  return new TracetabError('NO_SESSIONS', lines.filter(Boolean).join('\n'));
}
