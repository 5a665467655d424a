// The CLI's `<id>.messages.json`. Beside it lie a manifest, the latest compaction, and a file for each sub-agent.

import { defineFormat } from '../../decode/agent.js';
import { readMessage } from '../../decode/chat/message.js';
import { Stop } from '../../decode/chat/stop.js';
import type { Conversation } from '../../decode/conversation.js';
import { ignore } from '../../decode/handlers.js';
import { INCIDENTS } from '../../decode/header.js';
import type { Log } from '../../decode/log.js';
import { hasMedia, mediaOf } from '../../decode/media.js';
import { contentOf, count, eachObject, isList, leadingTag, obj, objects, str, time } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { resultOf, usageIn } from './cli-values.js';

/** The millisecond at which it began, and five random characters. */
export const SESSION_ID = '(?:session_)?\\d{13}_[a-z0-9]{5}';

export const sessionFile = defineFormat({
  format: 'cline-session',
  records: INCIDENTS,
  longLists: ['messages'],
  signature: /^\s*\{\s*"version":\s*\d+,\s*"updated_at":\s*"[^"]*",\s*"agent":/,
  detect: (record) => 'sessionId' in record && 'updated_at' in record && 'agent' in record && isList(record.messages),
  open: (log) => (record) => (isList(record.messages) ? addSession(record, log) : log.unknown(record)),
});

/** It repeats the messages that were kept, with their spend. */
export const compactedCopy = defineFormat({
  label: 'Cline compaction',
  longLists: ['messages'],
  detect: (record) => 'source_message_count' in record && isList(record.messages),
  open({ file }) {
    file.explainSkip('the compacted copy of a Cline session; convert its .messages.json');
    return ignore;
  },
});

function addSession(record: JsonObject, log: Log): void {
  const { version, parentThreadId } = obj(record.origin);
  // An id from the log goes into a path only if it is a plain name.
  const beside = (id: unknown, ending: string) =>
    obj(/^[\w-]+$/.test(str(id) ?? '') ? log.file.beside.sidecar(`${id}${ending}`)[0] : null);
  const parent = str(parentThreadId) ?? /^(.+?)__/.exec(str(record.sessionId) ?? '')?.[1];
  const manifest = beside(parent ?? record.sessionId, '.json');
  const { git, title, fork } = obj(manifest.metadata);
  const { forkedFromSessionId, forkedAt } = obj(parent ? null : fork);
  const lineage = parent
    ? { parentId: parent }
    : ({
        title,
        createdAt: manifest.started_at,
        parentId: forkedFromSessionId,
        relation: fork ? 'fork' : null,
      } as const);
  const place = { cwd: manifest.cwd, gitBranch: obj(git).branch, gitRepo: obj(git).url };
  const compaction = parent ? {} : beside(record.sessionId, '.compaction.json');

  log.whole({ id: record.sessionId, version, ...place, ...lineage }, (chat) => {
    const stop = new Stop(chat);
    const starts = new Map<unknown, number>();
    const stamp = (timestamp: unknown, id?: unknown) => {
      chat.at({ timestamp, id }).session.stamp.is_inherited = (time(timestamp) ?? Infinity) < (time(forkedAt) ?? 0);
    };
    chat.messages.setSystemPrompt(str(record.system_prompt));
    let n = 0;
    for (const message of eachObject(record.messages)) {
      starts.set(message.id, chat.session.length);
      stamp(message.ts, message.id);
      log.file.attempt(log.file.line, () => addMessage(message, chat, stop));
      if (++n !== count(compaction, 'source_message_count')) continue;
      const [summary, ...kept] = objects(compaction.messages);
      const isSummary = isSummaryMessage(obj(summary));
      const firstKept = isSummary ? (starts.get(kept[0]?.id ?? null) ?? Infinity) : 0;
      stop.settle();
      stamp(obj(summary?.metadata).generatedAt ?? compaction.updated_at);
      const text = isSummary ? contentOf(summary?.content).content_text : null;
      const replaces = isSummary ? chat.session.conversationBefore(firstKept) : [];
      chat.compaction({ text }, { subtype: 'compaction_summary', replaces, source_line: null });
    }
    stop.settle();
  });
}

const isSummaryMessage = ({ metadata }: JsonObject) => obj(metadata).kind === 'compaction_summary';

const TYPED = /<(user_input|user_command)\b[^>]{0,200}>([\s\S]*)<\/\1>/;

function addMessage(raw: JsonObject, chat: Conversation, stop: Stop): void {
  const { messages, session } = chat;
  const message = readMessage(raw);
  const { content_text } = message;
  const { displayOnly, displayRole, kind } = obj(raw.metadata);
  const source = { model: str(obj(raw.modelInfo).id), provider: str(obj(raw.modelInfo).provider) };
  if (displayRole === 'error') session.add('api_error', { subtype: displayRole, content_text, ...source });
  else if (displayOnly) session.add('meta', { subtype: str(displayRole), content_text });
  else if (isSummaryMessage(raw)) chat.compaction({ text: content_text }, { subtype: str(kind) });
  else if (message.role === 'assistant') {
    stop.forget();
    const usage = usageIn(obj(raw.metrics));
    // These files count no reasoning, so the output of a response that has some is a lower bound.
    if (usage && message.thinking && usage.reasoning_tokens === null) usage.usage_is_partial = true;
    messages.add(raw, { ...message, response: { ...source, stop_reason: 'end', ...usage } });
  } else if (message.role !== 'user') messages.add(raw, message);
  else {
    for (const { type, tool_use_id, content, is_error } of objects(raw.content)) {
      if (type !== 'tool_result') continue;
      const result = resultOf(content, is_error === true);
      messages.addResult({ subtype: type, tool_call_id: str(tool_use_id), ...result });
      if (result.outcome === 'cancelled') stop.note();
    }
    if (!content_text && !hasMedia(message)) return;
    stop.settle();
    const text = content_text ?? '';
    const [wrapped, , typed = text] = (text.includes('</user_') && TYPED.exec(text)) || [];
    // Only a sub-agent's task, and prompts from programs that embed Cline, come without the wrapper.
    const isCanned = !wrapped && (kind !== undefined || displayRole === 'system' || /^\[SYSTEM\]/.test(text));
    const around = isCanned ? text : wrapped ? text.replace(wrapped, '').trim() : '';
    if (!isCanned) messages.addPrompt({ subtype: 'user', content_text: typed || null, ...mediaOf(message) });
    if (around) chat.context({ text: around }, { subtype: str(kind) ?? leadingTag(around) ?? 'user' });
  }
}
