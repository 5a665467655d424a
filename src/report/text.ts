// The text that a report shows on request. People pass the page around, so it is redacted.

import type { Database } from '../duckdb/database.js';
import { literal } from '../duckdb/text.js';
import { knownBySession } from '../redact/learn.js';
import { PLACEHOLDER } from '../redact/placeholder.js';
import { createRedactor } from '../redact/redactor.js';

interface Titled {
  session_id: string | null;
  title: string | null;
}

/** Up to 200 characters, of which a placeholder counts as one. */
const OPENING = new RegExp(`^(?:${PLACEHOLDER.source}|.){0,200}`, 'su');

const titlesOf = (chosen: string) => `
  SELECT session_id, coalesce(title, content_text) AS title
  FROM (FROM sessions WHERE ${chosen}) s
  LEFT JOIN (
    FROM content SEMI JOIN (
      SELECT session_id, min(seq) AS seq FROM events
      WHERE type = 'user_message' AND NOT is_replay AND ${chosen} GROUP BY ALL
    ) USING (session_id, seq)
  ) USING (session_id)`;

/** Gives `sessions` their titles, and redacts what `files` quote. */
export async function addRedactedText(
  database: Database,
  sessions: Titled[],
  files: { reason: string | null; example: string | null }[],
  signal: AbortSignal | undefined,
): Promise<void> {
  const redactor = await createRedactor();
  for (const file of files) {
    file.reason &&= redactor.text(file.reason);
    file.example &&= redactor.text(file.example);
  }
  if (sessions.length === 0) return;
  const byId = new Map(sessions.map((session) => [session.session_id, session]));
  const chosen = `session_id IN (${sessions.map(({ session_id }) => literal(session_id ?? ''))})`;
  const knownIn = await knownBySession(database, chosen, { signal });
  for await (const { session_id, title } of database.each<Titled>(titlesOf(chosen), { signal })) {
    const session = byId.get(session_id);
    const { text } = redactor.knowing(knownIn.get(session_id ?? '') ?? []);
    // Cutting first could leave half a key, which no rule would know.
    if (session && title !== null) session.title = OPENING.exec(text(title))?.[0] ?? null;
  }
}
