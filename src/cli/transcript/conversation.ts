// The part of a session that `show` prints, and the words that all of its formats use.
import type { Database } from '../../duckdb/database.js';
import { TracetabError } from '../../errors.js';
import { counted, duration } from '../../numbers.js';
import { isObject, tryParse } from '../../read/json.js';
import type { RowOf } from '../../schema/types.js';
import { invocation } from '../invocation.js';
import { usageText } from '../lower-bounds.js';

export type Session = RowOf<'sessions'>;
export type ShownEvent = RowOf<'events'> & RowOf<'content'>;

export interface Conversation {
  session: Session;
  /** The session's title, or else the start of its first prompt. */
  title: string;
  /** Its sub-agents, forks and continuations. */
  children: Session[];
  events: ShownEvent[];
  /** The `seq` of the event that was asked for. */
  at: number | null;
  /** How many events are not shown: by their kind, or because they lie too far before or after `at`. */
  omitted: { hidden: number; earlier: number; later: number };
}

export interface Selection {
  all?: boolean | undefined;
  at?: number | undefined;
  /** How many events to keep on each side of `at`. */
  context: number;
}

const BACKGROUND = new Set<unknown>(['context', 'meta', 'usage', 'unknown']);

const EVENTS = `
  SELECT e.*, c.* EXCLUDE (session_id, seq)
  FROM (FROM events WHERE session_id = $1) e LEFT JOIN (FROM content WHERE session_id = $1) c USING (seq)
  ORDER BY seq`;

export async function loadConversation(database: Database, session: Session): Promise<Conversation> {
  const options = { params: [session.session_id], signal: invocation.signal };
  const events = await database.rows<ShownEvent>(EVENTS, options);
  const prompt = events.find(({ type, is_replay, n_chars }) => type === 'user_message' && !is_replay && n_chars);
  return {
    session,
    title: gist(session.title ?? prompt?.content_text ?? session.session_id, 80),
    children: await database.rows(
      'FROM sessions WHERE parent_session_id = $1 ORDER BY created_at, session_id',
      options,
    ),
    events,
    at: null,
    omitted: { hidden: 0, earlier: 0, later: 0 },
  };
}

export function select(whole: Conversation, { all, at, context }: Selection): Conversation {
  const target = whole.events.find(({ seq }) => seq === at);
  if (at !== undefined && !target) {
    const problem = `There is no event ${at}. This session's are numbered 0 to ${whole.events.length - 1}.`;
    throw new TracetabError('INPUT_NOT_FOUND', problem);
  }
  // An event on an abandoned branch makes sense only among the others of that branch.
  const showsAbandoned = target?.is_active === false;
  const shown = whole.events.filter(
    (event) => all || event === target || ((event.is_active || showsAbandoned) && !BACKGROUND.has(event.type)),
  );
  const place = target && shown.indexOf(target);
  const start = place === undefined ? 0 : Math.max(0, place - context);
  const events = shown.slice(start, place === undefined ? undefined : place + context + 1);
  const omitted = {
    hidden: whole.events.length - shown.length,
    earlier: start,
    later: shown.length - start - events.length,
  };
  return { ...whole, events, at: at ?? null, omitted };
}

/** Each child under the last event shown at or before its start. Null is for those that have no such event. */
export function childrenBySeq({ children, events, omitted }: Conversation): Map<number | null, Session[]> {
  const placed = new Map<number | null, Session[]>();
  for (const child of children) {
    const start = child.parent_seq ?? -1;
    const event = events.findLast(({ seq }) => (seq as number) <= start);
    const isOutside = event ? omitted.later && start > (events.at(-1)?.seq as number) : omitted.earlier;
    if (isOutside) continue;
    const seq = event?.seq ?? null;
    if (!placed.has(seq)) placed.set(seq, []);
    placed.get(seq)?.push(child);
  }
  return placed;
}

/** Lines about the whole session. */
export function factsOf(s: Session): string[] {
  return [
    [s.agent_name ?? s.agent, s.agent_version, s.model, s.cwd, s.git_branch],
    [
      s.started_at && `${s.started_at.toISOString().slice(0, 16).replace('T', ' ')} UTC`,
      counted(s.n_turns ?? 0, 'prompt'),
      counted(s.n_tool_calls ?? 0, 'tool call'),
      ...usageText(s.output_tokens, s.cost_total, s),
      s.ending,
    ],
    [s.parent_session_id && `${s.relation} of ${s.parent_session_id}`],
  ]
    .map((parts) => parts.filter(Boolean).join(' · '))
    .filter(Boolean);
}

/** Sentences on what is not shown. */
export function omissionsOf({ omitted: { hidden, earlier, later } }: Conversation): string[] {
  const sides = [earlier && counted(earlier, 'earlier event'), later && counted(later, 'later event')].filter(Boolean);
  if (sides.length) return [`${sides.join(' and ')} left out. Raise --context to see more.`];
  return hidden
    ? [`${counted(hidden, 'event')} hidden: context, bookkeeping or abandoned branches. Add --all to see them.`]
    : [];
}

/** What to say above `event` where copied history starts or ends. */
export function borderBefore(event: ShownEvent, previous: ShownEvent | undefined): string | null {
  if (Boolean(event.is_replay) === Boolean(previous?.is_replay)) return null;
  return event.is_replay ? 'copied from another session, not counted' : 'own events';
}

const SPEAKERS: Record<string, string> = {
  user_message: 'User',
  assistant_message: 'Assistant',
  command: 'Command',
  interruption: 'Interrupted',
  api_error: 'API error',
  compaction: 'Compaction',
};

/** The heading of an event that is no call or result. */
export function speakerOf({ type, author }: ShownEvent): string {
  return type === 'user_message' && author === 'agent' ? 'Parent agent' : (SPEAKERS[`${type}`] ?? `${type}`);
}

export function isToolEvent({ type }: ShownEvent): boolean {
  return type === 'tool_call' || type === 'nested_call' || type === 'tool_result';
}

/** The small print beside an event's heading. */
export function notesOf(event: ShownEvent): string[] {
  const { type } = event;
  return [
    !isToolEvent(event) && event.timestamp?.toISOString().slice(11, 19),
    type === 'assistant_message' && event.model,
    BACKGROUND.has(type) && event.subtype,
    type === 'nested_call' && event.outcome,
    type === 'tool_result' && event.exit_code && `exit ${event.exit_code}`,
    type === 'tool_result' && event.duration_ms && duration(event.duration_ms),
    event.n_images && counted(event.n_images, 'image'),
    event.n_attachments && counted(event.n_attachments, 'attachment'),
    !event.is_active && 'abandoned',
  ].filter((note): note is string => Boolean(note));
}

/** Whether a person or the model wrote the event's text for the other to read. Such text is never shortened. */
export function isSpeech({ type }: ShownEvent): boolean {
  return type === 'user_message' || type === 'assistant_message' || type === 'command';
}

export function textOf({ type, content_text, details }: ShownEvent): string | null {
  if (type === 'interruption') return null;
  return content_text ?? (BACKGROUND.has(type) ? details : null);
}

/** The first `count` lines, and then one that counts the others. */
export function firstLines(lines: string[], count: number): string[] {
  return lines.length > count ? [...lines.slice(0, count), `… ${counted(lines.length - count, 'more line')}`] : lines;
}

/** The argument that says most about a call. */
const MAIN_ARGUMENTS = [
  'command',
  'cmd',
  'file_path',
  'path',
  'pattern',
  'query',
  'url',
  'description',
  'input',
  'prompt',
  'task',
  'message',
];

export function mainArgument(toolInput: string): string {
  const input = tryParse(toolInput);
  if (!isObject(input)) return toolInput;
  // An editor's `command` is only a verb, such as `view`.
  if (typeof input.command === 'string' && typeof input.path === 'string') return `${input.command} ${input.path}`;
  const main = MAIN_ARGUMENTS.map((name) => input[name]).find(Boolean);
  return typeof main === 'string' ? main : Array.isArray(main) ? main.join(' ') : toolInput;
}

/** A call's arguments by name, with text as it is and anything else as JSON. */
export function argumentsOf({ tool_input }: ShownEvent): [name: string, text: string][] {
  const input = tryParse(tool_input ?? '{}');
  return Object.entries(isObject(input) ? input : { input: tool_input }).map(([name, value]) => [
    name,
    typeof value === 'string'
      ? value
      : JSON.stringify(value, null, Array.isArray(value) && !value.some(isObject) ? 0 : 2),
  ]);
}

/** The start of a text, on one line. */
export function gist(text: string | null, length = 200): string {
  const characters = [
    ...(text ?? '')
      .trimStart()
      .slice(0, length * 4)
      .replace(/\s+/g, ' '),
  ];
  return characters.slice(0, length).join('').trimEnd() + (characters.length > length ? '…' : '');
}
