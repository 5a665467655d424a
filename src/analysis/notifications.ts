// The messages by which a harness tells a session that a sub-agent or a background task has finished.
import { obj, str, tagged } from '../decode/values.js';
import { tryParse } from '../read/json.js';

export interface Notification {
  /** The event, in the session that was told. */
  session_id: string;
  seq: number;
  timestamp: Date | null;
  /** As the agent words it, such as `completed` or `killed`. */
  status: string | null;
  summary: string | null;
}

export interface Notice extends Pick<Notification, 'session_id' | 'seq' | 'timestamp'> {
  text: string | null;
}

/** Matches the `subtype` of such an event. */
export const NOTICE_SOURCES = '^((task|subagent)[-_](notification|report|settled)|notification|agent_message)$';

/** `about` holds the names that the notice may be calling its task by. */
export function readNotice({ session_id, seq, timestamp, text }: Notice) {
  const body = text ?? '';
  const { about, status, summary } = asJson(body) ?? asTags(body) ?? asHeaders(body);
  const notification: Notification = { session_id, seq, timestamp, status, summary: str(summary?.trim()) };
  return { about: about.filter(Boolean), notification };
}

interface Reading {
  about: (string | null | undefined)[];
  status: string | null;
  summary: string | null;
}

/** Codex: `{"agent_path": id, "status": {"completed": answer}}`, or a status that is one word. */
function asJson(text: string): Reading | null {
  const json = tagged(text, 'subagent_notification');
  if (json === null) return null;
  const { agent_path, agent_id, status } = obj(tryParse(json));
  const [word, answer] = Object.entries(obj(status))[0] ?? [status];
  return { about: [str(agent_path), str(agent_id)], status: str(word), summary: str(answer) };
}

/** Claude Code. */
function asTags(text: string): Reading | null {
  const task = tagged(text, 'task-id');
  if (task === null) return null;
  const summary = tagged(text, 'summary') ?? tagged(text, 'result');
  return { about: [task, tagged(text, 'tool-use-id')], status: tagged(text, 'status'), summary };
}

/** `Name: value` lines, as newer Codex and Kimi write, or else prose that may hold an id. */
function asHeaders(text: string): Reading {
  const field = (names: string) => new RegExp(`^(?:${names}): *(.+)`, 'm').exec(text)?.[1] ?? null;
  const ids = text.slice(0, 500).match(/[\w-]*\d[\w-]*/g) ?? [];
  return {
    about: [field('Sender')?.split('/').at(-1), ...ids],
    status: field('Status|Message Type'),
    summary: /^Payload:\n(.*)/ms.exec(text)?.[1] ?? field('Title') ?? text,
  };
}
