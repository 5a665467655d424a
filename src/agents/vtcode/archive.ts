import { defineFormat } from '../../decode/agent.js';
import { requiredList } from '../../decode/chat/cells.js';
import { readMessage } from '../../decode/chat/message.js';
import { outcomeInJson } from '../../decode/chat/outcome.js';
import { eachRow } from '../../decode/chat/row.js';
import type { Conversation } from '../../decode/conversation.js';
import { list, obj, str, time } from '../../decode/values.js';
import { type JsonObject, tryParse } from '../../read/json.js';
import { headerOf, kindOf } from './names.js';

export const isArchive = (record: JsonObject) =>
  'workspace_label' in obj(record.metadata) && ('transcript' in record || 'messages' in record);

export const vtcodeArchive = defineFormat({
  format: 'vtcode-archive',
  // It is the final context and has no usage, so it gives way to the event log and to the ATIF copy of that.
  origin: 'stream',
  copiesAreFaithful: false,
  signature: /^\W*\{\s*"metadata"\s*:\s*\{\s*"workspace_label"/,
  longLists: ['messages'],
  ...eachRow('VT Code archive', isArchive, (archive, log) => {
    const metadata = obj(archive.metadata);
    const recent = list(obj(archive.progress).recent_messages);
    const messages = list(archive.messages).length || !recent.length ? requiredList(archive, 'messages') : recent;
    const header = headerOf(idOf(log.name, metadata), metadata);
    const { model, provider } = metadata;
    log.whole({ ...header, createdAt: time(archive.started_at) ?? header.createdAt, model, provider }, (chat) =>
      chat.messages.addAll(messages, (message) => addMessage(chat, message)),
    );
  }),
});

/** The id is the file's name. A renamed archive may still have it, in lower case, in the path of its debug log. */
function idOf(name: string, metadata: JsonObject): string | null {
  const named = /(?:^|\/)(session-[^/]+?)(?:\.[a-z]+)*$/.exec(name)?.[1];
  const logged = /(session-[^/\\]+-\d{8})t(\d{6})z(_\d+-\d+)/i.exec(str(metadata.debug_log_path)?.slice(-255) ?? '');
  return named ?? (logged && `${logged[1]}T${logged[2]}Z${logged[3]}`);
}

function addMessage(chat: Conversation, raw: JsonObject): void {
  const message = readMessage(raw);
  // The system prompt is not saved. These are notes from the harness.
  if (message.role === 'system') {
    chat.session.add('context', { subtype: 'system', role: 'system', content_text: message.content_text });
    return;
  }
  for (const call of message.calls)
    call.tool_kind = kindOf(chat.session, call.tool_name ?? null, inputOf(call.tool_input));
  for (const result of message.results) Object.assign(result, outcomeInJson(result.content_text));
  chat.messages.add(raw, message);
}

/** The arguments of a call. Where several objects were run together, the first is the one that ran. */
export function inputOf(json: string | null | undefined): unknown {
  const whole = tryParse(json ?? '');
  const text = str(obj(whole).input);
  return (text?.includes('}{') && tryParse(text.slice(0, text.indexOf('}{') + 1))) || whole;
}
