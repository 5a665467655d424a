// Factory's Droid: a header, then a line for each message in Anthropic's blocks. Only the session's total spend is kept,
// in a file beside the log.

import { join, posix } from 'node:path';
import { defineAgent } from '../decode/agent.js';
import { readMessage } from '../decode/chat/message.js';
import { Stop } from '../decode/chat/stop.js';
import type { Conversation } from '../decode/conversation.js';
import type { Event, EventFields } from '../decode/event.js';
import { ignore } from '../decode/handlers.js';
import type { LogFile } from '../decode/log-file.js';
import { hasMedia } from '../decode/media.js';
import { usageOf } from '../decode/usage.js';
import { contentOf, count, leadingTag, obj, objects, required, str } from '../decode/values.js';
import { plainName } from '../read/compressed-names.js';
import type { JsonObject } from '../read/json.js';

interface State {
  stop: Stop;
  /** The first event of each message, for a summary to name the last message that it covers. */
  starts: Map<unknown, number>;
}

const STOPPED = /^Request (?:interrupted|cancelled) by user\.?$/;
const INJECTED = /^\s*<system-(?:reminder|notification)>|^Contents of .+ \(lines \d/;
const EXIT_CODE = /^Error: Command failed \(exit code: (-?\d{1,9})\)|\[Process exited with code (-?\d{1,9})\]\s*$/;

const isHeader = (record: JsonObject) =>
  record.type === 'session_start' && typeof record.id === 'string' && ('title' in record || 'owner' in record);

const settingsOf = ({ beside, name }: LogFile) =>
  obj(beside.sidecar(`${posix.parse(plainName(name)).name}.settings.json`)[0]);

/** A session that follows a compaction names a `parent` too, but no message at which it forked. */
const relationOf = ({ callingSessionId, parent, forkedAtMessageId }: JsonObject) =>
  callingSessionId ? 'subagent' : !parent ? null : forkedAtMessageId ? 'fork' : 'continuation';

export const droid = defineAgent<State>({
  agent: 'droid',
  label: 'Droid',
  tools: { shell: 'Execute', web: 'FetchUrl', plan: 'ExitSpecMode' },
  locations: ({ setting, home }) => [join(setting('FACTORY_HOME_OVERRIDE') ?? home, '.factory/sessions')],
  sidecars: [/\.settings\.json$/],
  format: 'droid-session',
  records: ['interruption', 'compaction'],
  detect: isHeader,
  isHeader,
  header(record, log) {
    // Alone, a message looks like Pi's.
    log.keeps = (next) => next.type === 'message' && 'id' in next && 'content' in obj(next.message);
    const { model, providerLock } = settingsOf(log.file);
    return {
      id: record.id,
      title: record.sessionTitle === 'New Session' ? record.title : (record.sessionTitle ?? record.title),
      cwd: record.cwd,
      parentId: record.callingSessionId ?? record.parent,
      parentCallId: record.callingToolUseId,
      relation: relationOf(record),
      model,
      provider: providerLock,
    };
  },
  state: (chat) => ({ stop: new Stop(chat), starts: new Map() }),
  stamp: ({ timestamp, id }) => ({ timestamp, id }),
  on: {
    message: addMessage,
    todo_state: ignore,
    session_end: ignore,
    agent_turn_outcome({ reason }, { session }, { stop }) {
      if (reason === 'error') session.info.ending = 'error';
      else if (reason === 'cancelled') stop.note();
    },
    compaction_state({ summaryText, summaryKind, anchorMessage }, chat, { stop, starts }) {
      stop.settle();
      const anchor = starts.get(obj(anchorMessage).id) ?? Infinity;
      const replaces = chat.session.conversationBefore([...starts.values()].find((seq) => seq > anchor) ?? Infinity);
      // A change of provider writes the conversation out as text, and shortens nothing.
      const type = summaryKind === 'provider_switch_serialization' ? 'context' : 'compaction';
      chat.session.add(type, { subtype: 'compaction_state', content_text: str(summaryText), replaces });
    },
  },
  close(chat, { stop }) {
    stop.settle();
    const total = obj(settingsOf(chat.file).tokenUsage);
    chat.session.stamp = { timestamp: chat.session.stamp.timestamp ?? null };
    chat.total(
      usageOf({
        input: count(total, 'inputTokens'),
        cacheRead: count(total, 'cacheReadTokens'),
        cacheWrite: count(total, 'cacheCreationTokens'),
        output: count(total, 'outputTokens'),
        reasoning: count(total, 'thinkingTokens'),
      }),
    );
  },
});

function addMessage(record: JsonObject, chat: Conversation, { stop, starts }: State): void {
  const raw = required(record, 'message');
  const message = readMessage(raw);
  const { messages, session } = chat;
  const isHidden = raw.visibility === 'user_only';
  starts.set(record.id, session.length);
  for (const result of message.results) {
    const call = messages.callAnsweredBy(result);
    const isFlagged = objects(raw.content).some((block) => 'is_error' in block);
    Object.assign(result, statusOf(result.content_text ?? '', call, isFlagged));
    if (result.outcome === 'cancelled') stop.note();
    // Esc also answers the calls of a response that was never written down.
    if (call || !isHidden) messages.addResult(result, call);
  }
  if (message.role !== 'assistant') addWords(raw, chat, stop);
  else if (isHidden) session.add('meta', { subtype: 'user_only', content_text: message.content_text });
  else {
    stop.forget();
    session.info.ending = null;
    const response = { response_id: str(raw.openaiMessageId), model: str(raw.modelId), stop_reason: 'end' } as const;
    messages.addResponse({ ...message, response });
  }
}

/** What the person typed, and what Droid put around it. */
function addWords({ role, content, visibility }: JsonObject, chat: Conversation, stop: Stop): void {
  const typed: unknown[] = [];
  for (const block of [content].flat()) {
    const { content_text: text, ...media } = contentOf([block]);
    if (text === null && !hasMedia(media)) continue;
    if (STOPPED.test(text ?? '')) stop.note();
    else if (visibility === 'user_only') chat.session.add('meta', { subtype: visibility, content_text: text });
    else if (visibility === 'llm_only' || role !== 'user' || INJECTED.test(text ?? ''))
      chat.context({ text }, { subtype: leadingTag(text ?? '') ?? str(visibility) ?? str(role), ...media });
    else typed.push(block);
  }
  if (!typed.length) return;
  stop.settle();
  chat.session.info.ending = null;
  chat.messages.addPrompt({ subtype: 'user', ...contentOf(typed) });
}

/** A command that fails or times out is not always flagged, and early releases flag nothing. */
function statusOf(text: string, call: Event | undefined, isFlagged: boolean): EventFields {
  if (/^(?:Error: )?Tool execution (?:was )?(?:cancelled|interrupted)/.test(text)) return { outcome: 'cancelled' };
  if (call?.tool_kind === 'shell') {
    const [, failed, code = failed] = EXIT_CODE.exec(text) ?? [];
    if (code) return { exit_code: Number(code), outcome: Number(code) ? 'error' : 'ok' };
    if (text.startsWith('Command timed out after')) return { outcome: 'error' };
  }
  return !isFlagged && text.startsWith('Error: ') ? { outcome: 'error' } : {};
}
