import { requiredList } from '../../decode/chat/cells.js';
import { readMessage } from '../../decode/chat/message.js';
import { outcomeInJson } from '../../decode/chat/outcome.js';
import { eachMessage, ONLY_MESSAGES, rowFormat, withConversation } from '../../decode/chat/row.js';
import type { Conversation } from '../../decode/conversation.js';
import type { Traits } from '../../decode/session-info.js';
import { list, obj, str, time } from '../../decode/values.js';
import { type JsonObject, tryParse } from '../../read/json.js';
import { headerOf, kindOf } from './names.js';

const TRAITS: Traits = {
  agent: 'vtcode',
  format: 'vtcode-archive',
  // It is the final context and has no usage, so it gives way to the event log and to the ATIF copy of that.
  origin: 'stream',
  copiesAreFaithful: false,
  cannotRecord: ONLY_MESSAGES,
};

export const vtcodeArchive = rowFormat(
  {
    name: 'VT Code archive',
    agent: 'vtcode',
    detect: (record) => 'workspace_label' in obj(record.metadata) && ('transcript' in record || 'messages' in record),
    signature: /^\W*\{\s*"metadata"\s*:\s*\{\s*"workspace_label"/,
  },
  (archive, source) => {
    const metadata = obj(archive.metadata);
    const recent = list(obj(archive.progress).recent_messages);
    const messages = list(archive.messages).length || !recent.length ? requiredList(archive, 'messages') : recent;
    const header = headerOf(idOf(source.name, metadata), metadata);
    const created_at = time(archive.started_at) ?? header.created_at ?? null;
    withConversation(source, { traits: TRAITS, ...header, created_at }, (conversation) => {
      conversation.model = str(metadata.model);
      conversation.provider = str(metadata.provider);
      eachMessage(source, conversation, messages, (message) => addMessage(conversation, message));
    });
  },
);

/** The id is the file's name. A renamed archive may still have it, in lower case, in the path of its debug log. */
function idOf(name: string, metadata: JsonObject): string | null {
  const named = /(?:^|\/)(session-[^/]+?)(?:\.[a-z]+)*$/.exec(name)?.[1];
  const logged = /(session-[^/\\]+-\d{8})t(\d{6})z(_\d+-\d+)/i.exec(str(metadata.debug_log_path)?.slice(-255) ?? '');
  return named ?? (logged && `${logged[1]}T${logged[2]}Z${logged[3]}`);
}

function addMessage(conversation: Conversation, raw: JsonObject): void {
  const message = readMessage(raw);
  // The system prompt is not saved. These are notes from the harness.
  if (message.role === 'system') {
    conversation.session.add('context', { subtype: 'system', role: 'system', content_text: message.content_text });
    return;
  }
  for (const call of message.calls) call.tool_kind = kindOf(call.tool_name ?? null, inputOf(call.tool_input));
  for (const result of message.results) Object.assign(result, outcomeInJson(result.content_text));
  conversation.add(message, raw);
}

/** The arguments of a call. Where several objects were run together, the first is the one that ran. */
export function inputOf(json: string | null | undefined): unknown {
  const whole = tryParse(json ?? '');
  const text = str(obj(whole).input);
  return (text?.includes('}{') && tryParse(text.slice(0, text.indexOf('}{') + 1))) || whole;
}
