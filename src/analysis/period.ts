import { literal } from '../duckdb/text.js';
import type { Period } from '../period.js';

/** An SQL condition: an event lies in the period. One without a time counts when its session was created. */
export function within(period: Period): string {
  if (!period.since && !period.until) return 'true';
  const created = `SELECT session_id FROM main.sessions WHERE ${overlapping(period, 'created_at', 'created_at')}`;
  return `(${overlapping(period, 'timestamp', 'timestamp')} OR (timestamp IS NULL AND session_id IN (${created})))`;
}

/** An SQL condition: some of the time from column `first` to column `last` lies in the period. */
export function overlapping({ since, until }: Period, first: string, last: string): string {
  const bounds = [
    since && `${last} >= TIMESTAMPTZ ${literal(since)}`,
    until && `${first} < TIMESTAMPTZ ${literal(until)}`,
  ];
  return `(${bounds.filter(Boolean).join(' AND ') || 'true'})`;
}

/** Makes the macros in `query`, such as `token_stats()`, see only the period's events. It does not reach into views. */
export function duringPeriod(period: Period, query: string): string {
  return `WITH events AS NOT MATERIALIZED (FROM main.events WHERE ${within(period)}) FROM (${query})`;
}
