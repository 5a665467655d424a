// The figures in a report.
import { type RankingOptions, topOf } from '../analysis/options.js';
import { meterOutputs } from '../analysis/outputs.js';
import { duringPeriod } from '../analysis/period.js';
import { sessionsDuring } from '../analysis/queries.js';
import { hasText } from '../analysis/text.js';
import type { Database } from '../duckdb/database.js';
import { periodOf } from '../period.js';
import type { RowOf } from '../schema/types.js';

export interface ReportOptions extends RankingOptions {
  /** Also show sessions' titles or first prompts, and the names of files with problems. These are redacted. */
  withText?: boolean | undefined;
}

export type ReportData = Awaited<ReturnType<typeof reportData>>;

/** How much time one bar of a chart stands for. */
export type TimeStep = 'day' | 'week' | 'month';

export interface ReportUsage {
  prompt_tokens: number | null;
  cache_read_tokens: number | null;
  output_tokens: number | null;
  cost: number | null;
}

interface ReportTotals extends ReportUsage {
  n_sessions: number;
  n_turns: number;
  n_responses: number;
  n_tool_calls: number;
  n_errors: number;
  n_known: number;
  n_unpriced: number;
  n_partial_usage: number;
  estimated_cost: number | null;
  started_at: Date | null;
  ended_at: Date | null;
}

/** `n_prompts` are those that people typed, in logs that can record an interruption. */
interface Interruptions {
  n_prompts: number;
  n_interruptions: number;
}

/** What a row's sums leave out. */
export type ReportGaps = Pick<ReportTotals, 'n_unpriced' | 'n_partial_usage'>;

type CostlySession = ReportGaps &
  Pick<RowOf<'sessions'>, 'session_id' | 'agent' | 'model' | 'started_at' | 'title'> &
  ReportUsage & { n_responses: number };

interface FileGroup {
  status: string;
  reason: string | null;
  n_files: number;
  n_bad_lines: number;
  n_unknown: number;
  example: string | null;
}

const PROMPT = 'input_tokens + cache_read_tokens + cache_write_tokens';
const USAGE = `${PROMPT} AS prompt_tokens, cache_read_tokens, output_tokens, cost`;
const GAPS = 'n_unpriced, n_partial_usage';

const TOTALS = `
  count(*) FILTER (type = 'user_message') AS n_turns,
  count(*) FILTER (type = 'assistant_message') AS n_responses,
  count(*) FILTER (type = 'tool_call') AS n_tool_calls,
  count(*) FILTER (is_error) AS n_errors,
  count(is_error) AS n_known,
  sum(${PROMPT}) AS prompt_tokens,
  sum(cache_read_tokens) AS cache_read_tokens,
  sum(output_tokens) AS output_tokens,
  sum_dollars(cost) AS cost,
  sum_dollars(if(cost_source = 'estimated', cost, NULL)) AS estimated_cost,
  count(*) FILTER (cost IS NULL AND greatest(input_tokens, cache_read_tokens, cache_write_tokens, output_tokens) > 0) AS n_unpriced,
  count(*) FILTER (type = 'assistant_message' AND usage_is_partial) AS n_partial_usage,
  min(timestamp) AS started_at,
  max(timestamp) AS ended_at`;

const interruptionsBy = (group: string) => `
  SELECT
    ${group},
    count(*) FILTER (type = 'user_message') AS n_prompts,
    count(*) FILTER (type = 'interruption') AS n_interruptions
  FROM _dated_events('UTC') SEMI JOIN (FROM sessions WHERE n_interruptions IS NOT NULL) USING (session_id)
  WHERE type = 'interruption' OR (type = 'user_message' AND author = 'human')
  GROUP BY ALL ORDER BY 1`;

// Why a file failed may quote it. Why one was skipped never does.
const FILES = `
  SELECT
    status, if(status = 'skipped' OR (status = 'failed' AND $1), reason, NULL) AS reason, count(*) AS n_files,
    coalesce(sum(n_bad_lines), 0) AS n_bad_lines, coalesce(sum(n_unknown), 0) AS n_unknown,
    min(source_file) FILTER ($1 AND files.reason IS NOT NULL) AS example
  FROM files GROUP BY 1, 2 ORDER BY status, n_files DESC, 2`;

export async function reportData(database: Database, options: ReportOptions) {
  const { signal, withText = false } = options;
  const top = topOf(options);
  const period = periodOf(options);
  const rows = <T>(query: string) => database.rows<T>(duringPeriod(period, query), { signal });

  const [totals] = (await rows<ReportTotals>(`
    SELECT (SELECT count(*) ${sessionsDuring(period)}) AS n_sessions, ${TOTALS} FROM events WHERE NOT is_replay`)) as [
    ReportTotals,
  ];
  const step = stepFor(totals);
  const sessions = await rows<CostlySession>(`
    SELECT session_id, agent, model, started_at, NULL AS title, n_responses, ${USAGE}, ${GAPS}
    FROM token_stats(dims := ['session_id']) JOIN (SELECT session_id, agent, model, started_at FROM sessions) USING (session_id)
    ORDER BY cost DESC NULLS LAST, output_tokens DESC NULLS LAST, session_id LIMIT ${top}`);
  const files = await database.rows<FileGroup>(FILES, { params: [withText], signal });
  if (withText) await (await import('./text.js')).addRedactedText(database, sessions, files, signal);
  const samePeriod = { since: period.since ?? undefined, until: period.until ?? undefined };
  return {
    ...period,
    step,
    top,
    totals,
    models: await rows<ReportUsage & ReportGaps & { model: string | null; n_responses: number }>(
      `SELECT model, n_responses, ${USAGE}, ${GAPS} FROM token_stats()`,
    ),
    usage: await rows<ReportUsage & { start: string | null; model: string | null }>(
      `SELECT ${step} AS start, model, ${USAGE} FROM token_stats(dims := ['${step}', 'model']) ORDER BY start, model`,
    ),
    tools: await rows<{ tool_name: string | null; n_calls: number; n_known: number; n_errors: number }>(
      "FROM error_rate(dims := ['tool_name'])",
    ),
    sessions,
    interruptions: {
      by_agent: await rows<Interruptions & { agent: string }>(interruptionsBy('agent')),
      over_time: await rows<Interruptions & { start: string | null }>(interruptionsBy(`${step} AS start`)),
    },
    outputs: (await hasText(database, signal)) ? await meterOutputs(database, { ...samePeriod, top, signal }) : null,
    files,
  };
}

function stepFor({ started_at, ended_at }: ReportTotals): TimeStep {
  const days = (Number(ended_at) - Number(started_at)) / 86_400_000;
  return days <= 70 ? 'day' : days <= 450 ? 'week' : 'month';
}
