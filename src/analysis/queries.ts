// The analyses that are one query each.

import type { Database } from '../duckdb/database.js';
import { type Period, periodOf } from '../period.js';
import { type AnalysisOptions, positiveInteger } from './options.js';
import { duringPeriod, overlapping } from './period.js';
import { requireText } from './text.js';

export interface ListOptions extends AnalysisOptions {
  /** Gives only this many rows, the worst first. The default is all. */
  top?: number | undefined;
}

export interface RetryOptions extends ListOptions {
  /** How often a call must fail to be a loop. The default is 3. */
  minFailures?: number | undefined;
}

export interface FeatureOptions extends AnalysisOptions {
  /** How many of each session's first turns to describe. The default is 2. */
  turns?: number | undefined;
}

export async function retryLoopsQuery(
  database: Database,
  { minFailures = 3, ...options }: RetryOptions,
): Promise<string> {
  await requireText(database, options.signal);
  const loops = `FROM retry_loops(min_failures := ${positiveInteger('minFailures', minFailures)})`;
  return `${duringPeriod(periodOf(options), loops)} ORDER BY n_failures DESC, session_id, seq${limitOf(options)}`;
}

export function toolLatencyQuery(options: ListOptions): string {
  return `${duringPeriod(periodOf(options), 'FROM tool_latency()')} ORDER BY total_ms DESC, tool_name${limitOf(options)}`;
}

function limitOf({ top }: ListOptions): string {
  return top === undefined ? '' : ` LIMIT ${positiveInteger('top', top)}`;
}

export function turnsOf({ turns = 2 }: FeatureOptions): number {
  return positiveInteger('turns', turns);
}

export function sessionFeaturesQuery(options: FeatureOptions): string {
  return `
    FROM session_features(turns := ${turnsOf(options)})
    SEMI JOIN (${sessionsDuring(periodOf(options))}) USING (session_id)
    ORDER BY session_id`;
}

/** A query for the sessions that were running at some time in the period. */
export function sessionsDuring(period: Period): string {
  return `FROM sessions WHERE ${overlapping(period, 'coalesce(started_at, created_at)', 'coalesce(ended_at, created_at)')}`;
}
