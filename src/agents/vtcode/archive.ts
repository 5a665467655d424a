// The archive that VT Code saves of a session: its final context, as chat messages.
import { defineFormat } from '../../decode/agent.js';
import { requiredList } from '../../decode/chat/cells.js';
import { readMessage } from '../../decode/chat/message.js';
import { outcomeInJson } from '../../decode/chat/outcome.js';
import { eachRow } from '../../decode/chat/row.js';
import type { Conversation } from '../../decode/conversation.js';
import type { ToolKind } from '../../decode/event.js';
import type { Header } from '../../decode/header.js';
import type { Session } from '../../decode/session.js';
import { each, list, obj, str, time } from '../../decode/values.js';
import { type JsonObject, tryParse } from '../../read/json.js';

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
    const [first] = each(archive.messages);
    const messages =
      first !== undefined ? each(archive.messages) : recent.length ? recent : requiredList(archive, 'messages');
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

/** What a session's id and its archive's `metadata` tell of it. */
export function headerOf(id: string | null, metadata: JsonObject): Header {
  const owner = /^(session-.+Z_\d+-\d+)-agent-./.exec(id ?? '')?.[1];
  const parent_id = owner ?? str(metadata.parent_session_id);
  const stamp = [...(id ?? '').matchAll(/(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z/g)].at(-1);
  return {
    id,
    cwd: metadata.workspace_path,
    createdAt: stamp ? time(`${stamp.slice(1, 4).join('-')}T${stamp.slice(4).join(':')}Z`) : null,
    parentId: parent_id,
    relation: owner ? 'subagent' : parent_id ? 'fork' : null,
  };
}

/** VT Code has few tools, each with many actions. */
export function kindOf({ catalog }: Session, name: string | null, input: unknown): ToolKind | null {
  const { action, content, patch, old_str } = obj(input);
  if (name === 'unified_search') return action === 'web' ? 'web' : 'search';
  if (name !== 'unified_file') return catalog.toolKind(name);
  return action === 'read' || !(action || content || patch || old_str) ? 'read' : 'edit';
}
