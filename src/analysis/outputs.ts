import type { Database } from '../duckdb/database.js';
import { periodOf } from '../period.js';
import { type RankingOptions, topOf } from './options.js';
import { within } from './period.js';
import { requireText } from './text.js';

interface OutputTotals {
  outputs: number;
  /** Unicode code points. */
  characters: number;
  /** A quarter of each output's characters, rounded up. */
  estimated_tokens: number;
  truncated_outputs: number;
  /** Outputs that have an identical one in their session, the first included. */
  repeated_outputs: number;
  /** The characters of all but the first of each such group. */
  redundant_characters: number;
  /** Times that a model request carried an output which an earlier request had carried. */
  resends: number;
  /** Estimated tokens over all of those times. */
  resent_tokens: number;
}

interface ToolOutput {
  session_id: string;
  seq: number;
  tool_name: string | null;
  sha256: string | null;
  characters: number;
}

export interface OutputMeter extends OutputTotals {
  /** Every tool, from the one with the most characters. */
  tools: ({ tool_name: string | null } & OutputTotals)[];
  largest: (ToolOutput & { is_truncated: boolean | null; resends: number })[];
  /** The first output of each group of identical ones, from the most wasteful. */
  repeats: (ToolOutput & { copies: number; redundant_characters: number })[];
}

const TOTALS = `
  count(*) AS outputs,
  coalesce(sum(characters), 0) AS characters,
  coalesce(sum(estimated_tokens), 0) AS estimated_tokens,
  count(*) FILTER (is_truncated) AS truncated_outputs,
  count(*) FILTER (copies > 1) AS repeated_outputs,
  coalesce(sum(characters) FILTER (copies > 1 AND seq > first_seq), 0) AS redundant_characters,
  coalesce(sum(resends), 0) AS resends,
  coalesce(sum(resends * estimated_tokens), 0) AS resent_tokens`;

export async function meterOutputs(database: Database, options: RankingOptions): Promise<OutputMeter> {
  const top = topOf(options);
  await requireText(database, options.signal);
  // One query, so that the text is read and hashed once.
  const query = `
    WITH
      outputs AS MATERIALIZED (
        SELECT
          session_id, seq, tool_name, sha256, n_chars AS characters, estimated_tokens, is_truncated, n_resent AS resends,
          count(sha256) OVER same AS copies, min(seq) OVER same AS first_seq, sum(n_chars) OVER same AS all_characters
        FROM tool_outputs
        WHERE ${within(periodOf(options))}
        WINDOW same AS (PARTITION BY session_id, sha256)
      ),
      tools AS (SELECT tool_name, ${TOTALS} FROM outputs GROUP BY tool_name),
      largest AS (
        SELECT session_id, seq, tool_name, sha256, characters, is_truncated, resends
        FROM outputs WHERE characters IS NOT NULL
        ORDER BY characters DESC, session_id, seq LIMIT ${top}
      ),
      repeats AS (
        SELECT session_id, seq, tool_name, sha256, characters, copies, all_characters - characters AS redundant_characters
        FROM outputs WHERE copies > 1 AND seq = first_seq
        ORDER BY redundant_characters DESC, session_id, seq LIMIT ${top}
      )
    SELECT
      ${TOTALS},
      array(SELECT t FROM tools t ORDER BY t.characters DESC, t.tool_name) AS tools,
      array(SELECT l FROM largest l ORDER BY l.characters DESC, l.session_id, l.seq) AS largest,
      array(SELECT r FROM repeats r ORDER BY r.redundant_characters DESC, r.session_id, r.seq) AS repeats
    FROM outputs`;
  const [meter] = await database.rows<OutputMeter>(query, { signal: options.signal });
  return meter as OutputMeter;
}
