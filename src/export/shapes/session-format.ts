import { createHash } from 'node:crypto';
import type { SessionEvent } from '../load/event.js';
import type { LoadedSession, SessionQuery } from '../load/sessions.js';

/** A format with one document for each session. */
export interface SessionFormat {
  /** Tells its files from any others in a folder. */
  suffix: string;
  reading: SessionQuery;
  /** Null if the session has nothing to show. `hasFiles` if its relatives lie beside it, each in a file. */
  document(session: LoadedSession & Family, hasFiles: boolean): string | null;
}

export interface Child {
  session_id: string;
  parent_seq: number | null;
}

export interface Family {
  /** Its sub-agents in the same export. */
  children: Child[] | null;
}

/** Prompts, whether or not the model saw them as such, and whatever else it saw. */
export const SHOWN = "is_active AND (role IS NOT NULL OR type IN ('user_message', 'compaction'))";

export function extraOf<T>({ extra }: SessionEvent): T {
  return extra as T;
}

/** A name that is safe on any file system, and differs for different ids. */
export function fileStem(sessionId: string): string {
  if (/^[0-9a-f][0-9a-f-]{7,79}$/.test(sessionId)) return sessionId;
  const hash = createHash('sha256').update(sessionId).digest('hex').slice(0, 16);
  return `${sessionId.replace(/^[^a-z0-9]|[^\w-]/gi, '_').slice(0, 80)}_${hash}`;
}
