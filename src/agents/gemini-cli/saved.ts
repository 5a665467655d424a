// A saved chat: one JSON document in older releases, and since then a header followed by messages and edits to them.
import { defineFormat } from '../../decode/agent.js';
import { INCIDENTS, type Variant } from '../../decode/header.js';
import type { Log } from '../../decode/log.js';
import { uuidInFileName } from '../../decode/session-info.js';
import { BadRecord, each, isList, list, objects, required, someObject, str } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { MessageList } from './message-list.js';

const DOCUMENT: Variant = { format: 'gemini-cli-json', records: ['api_error', 'interruption'] };

const isHeader = (record: JsonObject) =>
  typeof record.sessionId === 'string' &&
  (typeof record.projectHash === 'string' || someObject(record.messages, isReply));

const isReply = (record: JsonObject) => record.type === 'gemini' && 'content' in record;

export const saved = defineFormat({
  format: 'gemini-cli-jsonl',
  records: INCIDENTS,
  longLists: ['messages'],
  detect: (record) => isHeader(record) || isReply(record),
  signature: /^\s*\{\s*"sessionId":\s*"[^"]*",\s*"projectHash"/,
  open(log) {
    let messages: MessageList;
    const current = () => {
      if (!log.current) messages = begin(log, {});
      return messages;
    };
    return (record) => {
      if (isHeader(record)) {
        const isDocument = isList(record.messages);
        // A resume writes the header again.
        if (isDocument || record.sessionId !== log.current?.session.info.log_id) messages = begin(log, record);
        describe(log, record);
        for (const message of each(record.messages)) {
          log.file.attempt(log.file.line, () => {
            if (!isObject(message)) throw new BadRecord('a message should be an object');
            messages.put(message);
          });
        }
        if (isDocument) log.current?.close();
      } else if ('$set' in record) {
        const fields = required(record, '$set');
        describe(log, fields);
        if (Array.isArray(fields.messages)) current().replaceAll(objects(fields.messages));
      } else if ('$patch' in record) {
        const patch = required(record, '$patch');
        for (const update of [patch, ...objects(patch.updates)]) current().revise(update);
        current().remove(list(patch.removeIds));
      } else if ('$rewindTo' in record) {
        if (!str(record.$rewindTo)) throw new BadRecord('"$rewindTo" should be an id');
        current().rewindTo(record.$rewindTo);
      } else if (log.current || (str(record.id) && 'content' in record)) current().put(record);
      else log.unknown(record);
    };
  },
});

function begin(log: Log, header: JsonObject): MessageList {
  // Only the folder that a sub-agent's file lies in names its parent.
  const folder = /(?:^|\/chats\/|^chats\/)([^/]+)\/[^/]+$/.exec(log.name)?.[1] ?? null;
  const isChild = header.kind === 'subagent';
  const chat = log.begin(
    {
      id: str(header.sessionId) ?? uuidInFileName(log.name),
      createdAt: header.startTime,
      relation: isChild ? 'subagent' : null,
      parentId: isChild && log.file.catalog.isGlobalId(folder) ? folder : null,
    },
    isList(header.messages) ? DOCUMENT : {},
  );
  return new MessageList(chat);
}

function describe(log: Log, fields: JsonObject): void {
  const info = log.current?.session.info;
  if (!info) return;
  info.cwd ??= str(list(fields.directories)[0]);
  // A sub-agent's summary is its answer.
  if (info.relation !== 'subagent') info.title = str(fields.summary) ?? info.title;
}
