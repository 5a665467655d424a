// Files of one chat message a line: Kimi CLI's context file, and what either program prints as `stream-json`.
import { posix } from 'node:path';
import { defineFormat } from '../../decode/agent.js';
import type { Conversation } from '../../decode/conversation.js';
import { ignore } from '../../decode/handlers.js';
import type { Log } from '../../decode/log.js';
import type { Session } from '../../decode/session.js';
import { contentOf, detailsOf, list, obj, str } from '../../decode/values.js';
import { plainName } from '../../read/compressed-names.js';
import type { JsonObject } from '../../read/json.js';
import { describeFolder, reasonToSkipContext } from './cli-folder.js';
import { addResponse, addToolMessage, injectionTag } from './messages.js';

const CONTEXT_ROLES = new Set<unknown>(['_system_prompt', '_checkpoint', '_usage']);
const ENVELOPE = new Set(['role', 'type', 'content', 'error_message']);
const SUMMARY = '<system>Previous context has been compacted';

/** A bare chat message could be anyone's. It is Kimi CLI's if it has a `think` part or that program's note on a result. */
function isCliMessage({ role, content, tool_call_id }: JsonObject): boolean {
  const first = obj(list(content)[0]);
  if (role === 'assistant') return first.type === 'think' && typeof first.think === 'string';
  return role === 'tool' && tool_call_id !== undefined && (str(first.text ?? content) ?? '').startsWith('<system>');
}

export const messageLines = defineFormat({
  label: 'Kimi messages',
  format: 'kimi-stream',
  // A context file ranks as a stream too, so that it gives way to the session's wire file wherever that lies.
  origin: 'stream',
  records: ['api_error'],
  detect: (record) =>
    CONTEXT_ROLES.has(record.role) ||
    (record.role === 'meta' && typeof record.type === 'string') ||
    (isCliMessage(record) && 'shared'),
  open(log) {
    const reason = reasonToSkipContext(log.file);
    if (reason) {
      log.file.explainSkip(reason);
      return ignore;
    }
    let hasMessages = false;
    return (record) => {
      const { role, type } = record;
      if (!log.current && role === undefined) return log.unknown(record);
      const startsContext = role === '_system_prompt' || (role === '_checkpoint' && record.id === 0);
      if (type === 'system.version' || (startsContext && hasMessages)) log.current?.close();
      hasMessages = (hasMessages && log.current !== null) || !CONTEXT_ROLES.has(role);
      addLine(record, (log.current ?? begin(log, role)).at());
    };
  },
});

function begin(log: Log, role: unknown): Conversation {
  // A stream holds no prompts.
  const isContext =
    CONTEXT_ROLES.has(role) || role === 'user' || posix.basename(plainName(log.name)) === 'context.jsonl';
  if (!isContext) return log.begin({ program: null });
  return log.begin({ program: 'kimi-cli', ...describeFolder(log) }, { format: 'kimi-cli-context', records: [] });
}

function addLine(record: JsonObject, chat: Conversation): void {
  const { session } = chat;
  const { role, type } = record;
  if (session.info.agent_name === null && isCliMessage(record)) session.info.agent_name = 'kimi-cli';
  if (role === 'meta') addMeta(chat, record);
  else if (role === 'user') addUserMessage(session, record);
  else if (role === 'assistant') addResponse(session, record);
  else if (role === 'tool') addToolMessage(session, record, session.info.agent_name === 'kimi-cli' ? false : null);
  else if (role === '_system_prompt') session.setSystemPrompt(str(record.content));
  else if (!CONTEXT_ROLES.has(role)) session.addUnknown(record, str(role) ?? str(type));
}

function addMeta(chat: Conversation, record: JsonObject): void {
  const { session } = chat;
  const { info } = session;
  const subtype = str(record.type);
  info.agent_name = 'kimi-code';
  if (subtype === 'system.version') info.agent_version = str(record.version);
  else if (subtype === 'turn.step.retrying') {
    const details = detailsOf(record, ENVELOPE);
    session.add('api_error', { subtype, content_text: str(record.error_message), details });
  } else if (subtype === 'session.resume_hint') {
    // Only this last line names the session.
    info.id = info.log_id = str(record.session_id);
    chat.close();
  } else session.addUnknown(record);
}

function addUserMessage(session: Session, message: JsonObject): void {
  const content = contentOf(message.content);
  const tag = injectionTag(content.content_text);
  const type = content.content_text?.startsWith(SUMMARY) ? 'compaction' : tag ? 'context' : 'user_message';
  session.add(type, { subtype: tag ?? 'user', ...content });
}
