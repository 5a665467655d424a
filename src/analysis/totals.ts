// The aggregates and totals, for all time or for the events of a period.
import { type Aggregate, aggregateQuery, type Grouping } from '../duckdb/aggregates.js';
import type { Period } from '../period.js';
import { duringPeriod, within } from './period.js';

export function aggregateDuring(period: Period, aggregate: Aggregate, grouping: Grouping): string {
  return duringPeriod(period, aggregateQuery(aggregate, grouping));
}

/** Makes `sessions` in `query` hold the sessions with an own event in the period, and the totals of only those events. */
export function withSessionTotals(period: Period, query: string): string {
  if (!period.since && !period.until) return query;
  return `
    WITH sessions AS (
      SELECT
        session_id, s.agent,
        min(timestamp) AS started_at,
        max(timestamp) AS ended_at,
        count(*) AS n_events,
        count(*) FILTER (type = 'user_message') AS n_turns,
        count(*) FILTER (type = 'assistant_message') AS n_responses,
        count(*) FILTER (type = 'tool_call') AS n_tool_calls,
        -- These stay NULL where the log does not tell.
        sum(if(s.n_errors IS NULL, NULL, (is_error IS TRUE)::INTEGER)) AS n_errors,
        sum(if(s.n_api_errors IS NULL, NULL, (type = 'api_error')::INTEGER)) AS n_api_errors,
        sum(if(s.n_interruptions IS NULL, NULL, (type = 'interruption')::INTEGER)) AS n_interruptions,
        sum(if(s.n_compactions IS NULL, NULL, (type = 'compaction')::INTEGER)) AS n_compactions,
        sum(COLUMNS('^.*_tokens$')),
        sum_dollars(cost) AS cost_total,
        count(*) FILTER (
          cost IS NULL AND greatest(e.input_tokens, e.cache_read_tokens, e.cache_write_tokens, e.output_tokens) > 0
        ) AS n_unpriced,
        count(*) FILTER (type = 'assistant_message' AND usage_is_partial) AS n_partial_usage
      FROM (FROM events WHERE NOT is_replay AND ${within(period)}) e
      JOIN (SELECT session_id, agent, n_errors, n_api_errors, n_interruptions, n_compactions FROM main.sessions) s
        USING (session_id)
      GROUP BY session_id, s.agent
    )
    FROM (${query})`;
}

export function summaryDuring(period: Period): string {
  return withSessionTotals(period, 'FROM _summary()');
}
