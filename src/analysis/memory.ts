import type { Database } from '../duckdb/database.js';
import { periodOf } from '../period.js';
import type { AnalysisOptions } from './options.js';
import { within } from './period.js';
import { requireText } from './text.js';

export const MEMORY_STATUSES = ['confirmed', 'empty', 'unknown_wrapper', 'none'] as const;
export type MemoryStatus = (typeof MEMORY_STATUSES)[number];

export interface MemoryTurn {
  session_id: string;
  turn: number;
  timestamp: Date | null;
  status: MemoryStatus;
}

/** The number of turns, and of those with each status. */
export interface MemoryMeter extends Record<MemoryStatus, number> {
  turns: number;
  /** Every turn. The session that began last comes first. */
  timeline: MemoryTurn[];
}

export async function meterMemory(database: Database, options: AnalysisOptions): Promise<MemoryMeter> {
  await requireText(database, options.signal);
  const query = `
    SELECT session_id, turn, timestamp, status FROM memory_turns WHERE ${within(periodOf(options))}
    ORDER BY min(timestamp) OVER (PARTITION BY session_id) DESC, session_id, turn`;
  const timeline = await database.rows<MemoryTurn>(query, { signal: options.signal });
  const meter = { turns: timeline.length, confirmed: 0, empty: 0, unknown_wrapper: 0, none: 0, timeline };
  for (const { status } of timeline) meter[status]++;
  return meter;
}

/** Each session's turns, with the sessions that heard from Hindsight at all first. */
export function turnsBySession({ timeline }: MemoryMeter): [sessionId: string, turns: MemoryTurn[]][] {
  const sessions = new Map<string, MemoryTurn[]>();
  const heard = new Set<string>();
  for (const turn of timeline) {
    if (!sessions.has(turn.session_id)) sessions.set(turn.session_id, []);
    sessions.get(turn.session_id)?.push(turn);
    if (turn.status !== 'none') heard.add(turn.session_id);
  }
  return [...sessions].sort(([a], [b]) => Number(heard.has(b)) - Number(heard.has(a)));
}
