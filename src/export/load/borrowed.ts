// A fork's log may refer to its parent's history instead of copying it. The model saw that history all the same.
import { isStanding, type SessionEvent } from './event.js';

/**
 * `session_id` borrows the events of `lender_id` up to `last_seq`, which is NULL if that session is missing. `depth` is
 * 1 for its parent, 2 for the parent's parent, and so on.
 */
export const CREATE_LENDERS = `
  CREATE TABLE lenders AS
  WITH RECURSIVE
    links AS (
      SELECT s.session_id, s.parent_session_id AS lender_id, if(parent.session_id IS NULL, NULL, s.parent_seq) AS last_seq
      FROM (FROM sessions SEMI JOIN (FROM events WHERE type = 'meta' AND subtype = 'history_base') USING (session_id)) s
      LEFT JOIN sessions parent ON parent.session_id = s.parent_session_id
    ),
    chain AS (
      SELECT *, 1 AS depth FROM links SEMI JOIN picks USING (session_id)
      UNION ALL
      SELECT chain.session_id, links.lender_id, links.last_seq, depth + 1
      FROM chain JOIN links ON links.session_id = chain.lender_id
      WHERE depth < 256
    )
  FROM chain`;

/** One history from the lenders' events, the most distant first, and then the session's own. */
export function joinHistories(histories: readonly SessionEvent[][]): SessionEvent[] {
  let joined: SessionEvent[] = [];
  let shift = 0;
  const shifts = histories.toReversed().map((events, depth) => {
    if (depth) shift -= (events.at(-1)?.seq ?? 0) + 1;
    return shift;
  });
  for (const [n, history] of histories.entries()) {
    const depth = histories.length - 1 - n;
    const events = depth ? lastBranch(history).map((event) => borrowed(event, shifts[depth] as number)) : history;
    for (const event of events) {
      if (!isStanding(event) && event.type !== 'compaction') continue;
      // A compaction or a new system prompt also replaces borrowed events, which its own log could not name.
      const replaced = joined.filter((old) => (isStanding(event) ? old.subtype === event.subtype : !isStanding(old)));
      if (replaced.length) event.replaces = [...replaced.map(({ seq }) => seq), ...(event.replaces ?? [])];
    }
    joined = joined.concat(events);
  }
  return joined;
}

/** The branch that leads to the last borrowed event. `is_active` cannot tell, as the lender may have left it since. */
function lastBranch(events: readonly SessionEvent[]): SessionEvent[] {
  const branch = new Set<number>();
  for (let at = events.at(-1); at; at = at.prev_seq === null ? undefined : events[at.prev_seq]) branch.add(at.seq);
  return events.filter(
    ({ seq, type, role, replaces }) => branch.has(seq) && (role || replaces || type === 'compaction'),
  );
}

function borrowed(event: SessionEvent, shift: number): SessionEvent {
  return {
    ...event,
    seq: event.seq + shift,
    cause_seq: event.cause_seq === null ? null : event.cause_seq + shift,
    replaces: event.replaces?.map((seq) => seq + shift) ?? null,
    is_replay: true,
    is_active: true,
  };
}
