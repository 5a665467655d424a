import type { Database } from '../duckdb/database.js';
import { TracetabError } from '../errors.js';
import { periodOf } from '../period.js';
import { isObject, type JsonObject, tryParse } from '../read/json.js';
import type { RowOf } from '../schema/types.js';
import { NOTICE_SOURCES, type Notice, type Notification, readNotice } from './notifications.js';
import type { AnalysisOptions } from './options.js';
import { sessionsDuring } from './queries.js';

export interface TreeOptions extends AnalysisOptions {
  /** The `session_id` to start from. Without it, every family is given. */
  session?: string | undefined;
}

/** A row of `session_tree`, and what lies below it. */
export interface SessionNode extends RowOf<'session_tree'> {
  /** What the parent got back from the call that started this session. */
  spawn_result: { outcome: string | null; details: JsonObject | null } | null;
  /** What its parent was told about it, and what it was told about tasks that are no session, such as commands. */
  notifications: Notification[];
  children: SessionNode[];
}

interface NodeRow extends RowOf<'session_tree'> {
  log_id: string | null;
  result_seq: number | null;
  outcome: string | null;
}

/** A notice, or the result of a call that started a sub-agent. */
type ReportRow = Notice & { type: string; details: string | null };

/** A period chooses whole families: those with a session that ran in it. */
export async function sessionTree(database: Database, options: TreeOptions): Promise<SessionNode[]> {
  const { session = null, signal } = options;
  const chosen = `
    WITH
      roots AS (
        SELECT root_session_id FROM (${sessionsDuring(periodOf(options))})
        INTERSECT
        SELECT root_session_id FROM sessions WHERE session_id = coalesce($1, session_id)
      ),
      chosen AS (
        SELECT s.session_id, s.log_id, s.parent_session_id AS parent, r.seq AS result_seq, r.outcome
        FROM (FROM sessions SEMI JOIN roots USING (root_session_id)) s
        LEFT JOIN (FROM events WHERE type = 'tool_result') r
          ON s.relation = 'subagent' AND r.session_id = s.parent_session_id AND r.cause_seq = s.parent_seq
      )`;
  const rows = await database.rows<NodeRow>(
    `${chosen} SELECT * EXCLUDE (parent) FROM session_tree JOIN chosen USING (session_id) ORDER BY started_at, session_id`,
    { params: [session], signal },
  );
  const reports = await database.rows<ReportRow>(
    `${chosen}
    SELECT session_id, seq, timestamp, type, if(type = 'tool_result', NULL, content_text) AS text, details
    FROM content JOIN (
      FROM events SEMI JOIN chosen USING (session_id)
      WHERE type IN ('context', 'meta') AND regexp_matches(subtype, $2) AND NOT is_replay
      UNION ALL
      FROM events e SEMI JOIN chosen ON e.session_id = parent AND e.seq = result_seq
    ) USING (session_id, seq)
    ORDER BY session_id, seq`,
    { params: [session, NOTICE_SOURCES], signal },
  );

  const nodes = link(rows, reports);
  if (session === null) return [...nodes.values()].filter((node) => !nodes.has(node.parent_session_id));
  const node = nodes.get(session);
  if (node) return [node];
  const hasPeriod = options.since !== undefined || options.until !== undefined;
  throw new TracetabError('INPUT_NOT_FOUND', `There is no session "${session}"${hasPeriod ? ' in that period' : ''}.`);
}

function link(rows: NodeRow[], reports: ReportRow[]): Map<string | null, SessionNode> {
  const place = (session: string | null, seq: number | null) => `${seq} ${session}`;
  const detailsAt = new Map(reports.map(({ session_id, seq, details }) => [place(session_id, seq), details]));
  const nodes = new Map<string | null, SessionNode>();
  /** What a notice may call each session by. */
  const names = new Map<SessionNode, unknown[]>();
  for (const { log_id, result_seq, outcome, ...row } of rows) {
    const parsed = tryParse(detailsAt.get(place(row.parent_session_id, result_seq)) ?? '');
    const spawn_result = result_seq === null ? null : { outcome, details: isObject(parsed) ? parsed : null };
    const node = { ...row, spawn_result, notifications: [], children: [] };
    nodes.set(row.session_id, node);
    const input = tryParse(row.spawn_tool_input ?? '');
    names.set(node, [log_id, row.spawn_tool_call_id, isObject(input) && input.task_name]);
  }
  for (const node of nodes.values()) nodes.get(node.parent_session_id)?.children.push(node);

  for (const report of reports) {
    const receiver = nodes.get(report.session_id);
    if (!receiver || report.type === 'tool_result') continue;
    const { about, notification } = readNotice(report);
    const subject = receiver.children.find((child) => about.some((name) => names.get(child)?.includes(name)));
    (subject ?? receiver).notifications.push(notification);
  }
  return nodes;
}
