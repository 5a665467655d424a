// Hermes deletes no message. It switches off those that were rewound or compacted, and stores again what it kept.

import { idOf } from '../../decode/chat/cells.js';
import { readMessage } from '../../decode/chat/message.js';
import { outcomeInJson } from '../../decode/chat/outcome.js';
import type { Conversation } from '../../decode/conversation.js';
import type { LogFile } from '../../decode/log-file.js';
import { num, str, time, toJson } from '../../decode/values.js';
import { type JsonObject, tryParse } from '../../read/json.js';

export interface StoredMessage {
  raw: JsonObject;
  line: number;
}

/** A message, and what became of it. */
interface Entry extends StoredMessage {
  isRewound: boolean;
  /** The position of its last copy, and whether that one is still switched on. */
  lastAt: number;
  isLive: boolean;
}

const SUMMARY = /^\[CONTEXT (?:COMPACTION|SUMMARY)/i;
const NOTE = /^\[(?:System(?: note)?|SYSTEM|IMPORTANT):|^\[(?:ASYNC DELEGATION|Your active task list)/;
const SKILL = /^\[(?:SYSTEM|IMPORTANT): The user has invoked the "\/?([^"\n]+)" skill/;
const SKILL_WORDS = '\nThe user has provided the following instruction alongside the skill invocation: ';
const ENCODED = '\0json:';
/** Copies that lose their time are stamped within this many milliseconds of the summary. */
const COPY_WINDOW = 1000;

export const isSummary = (raw: JsonObject) => raw.role !== 'tool' && SUMMARY.test(str(raw.content) ?? '');
const isOff = (raw: JsonObject) => raw.active === 0 || raw.active === false;

export function addHistory(chat: Conversation, messages: StoredMessage[]): void {
  const { session, file } = chat;
  const { parent_id, created_at } = session.info;
  const compactable: { entry: Entry; seqs: number[] }[] = [];
  let branchPoint: { head: number | null } | null = null;
  const leaveBranch = () => {
    if (!branchPoint) return;
    session.head = branchPoint.head;
    chat.messages.openCalls = [];
    branchPoint = null;
    session.add('meta', { subtype: 'rewind', event_id: null });
  };

  for (const [at, entry] of entriesOf(file, messages)) {
    const { raw, line } = entry;
    const timestamp = time(raw.timestamp);
    const is_inherited = parent_id !== null && timestamp !== null && timestamp < (created_at ?? 0);
    session.stamp = { source_line: line, timestamp, event_id: idOf(raw.id), is_inherited };
    if (entry.isRewound) branchPoint ??= { head: session.head };
    else leaveBranch();
    const first = session.length;
    file.attempt(line, () => {
      if (!isSummary(raw)) return addMessage(chat, raw);
      const seen = new Set(session.conversation());
      const gone = compactable.flatMap(({ entry, seqs }) => (entry.lastAt < at ? seqs : []));
      const role = raw.role === 'assistant' ? 'assistant' : 'user';
      const replaces = gone.filter((seq) => seen.has(seq));
      session.add('compaction', { subtype: 'summary', role, content_text: str(raw.content), replaces });
    });
    if (!entry.isLive)
      compactable.push({ entry, seqs: Array.from({ length: session.length - first }, (_, n) => first + n) });
  }
  leaveBranch();
}

/** Each message once, by its position among the rows. */
function entriesOf(file: LogFile, messages: StoredMessage[]): Map<number, Entry> {
  const hasOrder = messages.every(({ raw }) => num(raw.id) !== null);
  const ordered = hasOrder ? messages.toSorted((a, b) => Number(a.raw.id) - Number(b.raw.id)) : messages;
  const lastSummary = ordered.findLastIndex(({ raw }) => isSummary(raw));
  const summaryTimes = ordered.flatMap(({ raw }) => (isSummary(raw) && time(raw.timestamp)) || []);
  const entries = new Map<number, Entry>();
  const compacted = new Map<string, Entry[]>();

  for (const [at, { raw, line }] of ordered.entries()) {
    file.attempt(line, () => {
      const isCompacted = isOff(raw) && Boolean(raw.compacted ?? at < lastSummary);
      const key = isCompacted || compacted.size ? identityOf(raw) : '';
      const stamped = time(raw.timestamp) ?? 0;
      const twins = compacted.get(key) ?? [];
      const wasRestamped = twins.length > 0 && summaryTimes.some((time) => Math.abs(time - stamped) < COPY_WINDOW);
      let twin = twins.findIndex((entry) => entry.raw.timestamp === raw.timestamp);
      if (twin < 0 && wasRestamped) twin = twins.length - 1;
      const original = twin < 0 ? undefined : twins.splice(twin, 1)[0];
      const entry = original ?? { raw, line, isRewound: isOff(raw) && !isCompacted, lastAt: at, isLive: true };
      entry.lastAt = at;
      entry.isLive = !isOff(raw);
      if (!original) entries.set(at, entry);
      if (!isCompacted) return;
      twins.push(entry);
      compacted.set(key, twins);
    });
  }
  return entries;
}

/** A kept result may have been shortened, so it is known by its call. */
const identityOf = (raw: JsonObject) => toJson([raw.role, raw.tool_call_id ?? raw.content, raw.tool_calls]);

/** The slash command that Hermes replaced with a skill's text. */
function commandIn(text: string): string | null {
  const name = SKILL.exec(text)?.[1];
  if (!name) return null;
  const at = text.lastIndexOf(SKILL_WORDS);
  const [words] = at < 0 ? [''] : text.slice(at + SKILL_WORDS.length).split('\n\n[Runtime note:');
  return `/${name} ${words}`.trimEnd();
}

function addMessage(chat: Conversation, raw: JsonObject): void {
  const { session } = chat;
  const text = str(raw.content);
  const command = raw.role === 'user' && text && commandIn(text);
  if (raw.role === 'session_meta') session.add('meta', { subtype: 'session_meta' });
  else if (command) {
    chat.messages.addPrompt({ subtype: 'user', content_text: command });
    session.add('context', { subtype: 'expansion', replaces: [session.length - 1], content_text: text });
  } else if (raw.role === 'user' && text && NOTE.test(text))
    session.add('context', { subtype: 'note', content_text: text });
  else {
    const content = text?.startsWith(ENCODED) ? (tryParse(text.slice(ENCODED.length)) ?? text) : raw.content;
    const message = readMessage({ ...raw, content });
    for (const result of message.results) Object.assign(result, outcomeInJson(result.content_text));
    chat.messages.add(raw, message);
  }
}
