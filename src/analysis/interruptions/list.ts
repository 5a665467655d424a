import { setImmediate } from 'node:timers/promises';
import type { Database } from '../../duckdb/database.js';
import { throwIfAborted } from '../../errors.js';
import type { Period } from '../../period.js';
import type { Known } from '../../redact/known-values.js';
import { knownBySession } from '../../redact/learn.js';
import { within } from '../period.js';
import type { Masks } from './masks.js';

/** What each step of an analysis works from. */
export interface Source {
  database: Database;
  period: Period;
  masks: Masks;
  signal: AbortSignal | undefined;
}

/** A row of the `interruptions` view, redacted. */
export interface Interruption {
  session_id: string;
  seq: number;
  timestamp: Date | null;
  agent: string;
  is_refusal: boolean;
  tool_name: string | null;
  tool_kind: string | null;
  prompt: string | null;
  next_seq: number | null;
  next_prompt: string | null;
}

const ROWS_PER_TURN = 256;

/** Oldest first. */
export async function listInterruptions({ database, period, masks, signal }: Source): Promise<Interruption[]> {
  const query = `
    SELECT session_id, seq, timestamp, agent, is_refusal, tool_name, tool_kind, prompt, next_seq, next_prompt
    FROM interruptions WHERE ${within(period)} ORDER BY timestamp, session_id, seq`;
  const rows = await database.rows<Interruption>(query, { signal });
  if (rows.length === 0) return rows;
  const chosen = `session_id IN (SELECT session_id FROM interruptions WHERE ${within(period)})`;
  const knownIn = await knownBySession(database, chosen, { signal });
  let last = { known: undefined as Known[] | undefined, masks };
  // By session, so that each one's masks are made once.
  for (const [index, row] of rows.toSorted((a, b) => a.session_id.localeCompare(b.session_id)).entries()) {
    const known = knownIn.get(row.session_id);
    if (known !== last.known) last = { known, masks: masks.knowing(known ?? []) };
    row.session_id = last.masks.name(row.session_id);
    row.tool_name &&= last.masks.name(row.tool_name);
    row.prompt &&= last.masks.text(row.prompt);
    row.next_prompt &&= last.masks.text(row.next_prompt);
    if (index % ROWS_PER_TURN === 0) await setImmediate();
    throwIfAborted(signal);
  }
  return rows;
}
