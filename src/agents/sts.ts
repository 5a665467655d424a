// Hugging Face's Session Trace Simple Format: a header and a line for each message, or both in one row.
import { defineAgent } from '../decode/agent.js';
import { idOf, isListWith, requiredList } from '../decode/chat/cells.js';
import { readMessage, readTools } from '../decode/chat/message.js';
import type { Header } from '../decode/header.js';
import { obj, required } from '../decode/values.js';
import { isObject, type JsonObject } from '../read/json.js';

const isRow = (record: JsonObject) =>
  record.type === undefined &&
  typeof record.harness === 'string' &&
  !(record.trace ?? record.traces) &&
  isListWith(record.messages, 'role');

const isMessageLine = (record: JsonObject) => record.type === 'message' && isObject(record.message);

/** Other logs have the same envelope, but add a time or a parent to it, and give their answers as lists of blocks. */
function isPlainMessage(record: JsonObject): boolean {
  const { role, content, toolCalls } = obj(record.message);
  const isPlain =
    role === 'tool' || (role === 'assistant' && (typeof content === 'string' || Array.isArray(toolCalls)));
  return isPlain && isMessageLine(record) && !('parentId' in record || 'timestamp' in record);
}

function isForeign(record: JsonObject): boolean {
  if (record.type === 'agent_start' || 'parentId' in record) return true;
  const { role, content } = obj(record.message);
  return 'timestamp' in record && (role === 'toolResult' || Array.isArray(content));
}

export const sts = defineAgent({
  agent: 'sts',
  label: 'STS',
  origin: 'conversion',
  copiesAreFaithful: false,
  longLists: ['messages'],
  detect: (record) =>
    (record.type === 'session' && typeof record.harness === 'string') || isPlainMessage(record) || isRow(record),
  open(log) {
    // Other programs name a `harness` in such a header too. Only the record after it tells.
    let header: JsonObject | null = null;
    log.keeps = (record) =>
      header
        ? isMessageLine(record) || isForeign(record)
        : !!log.current && isMessageLine(record) && !isForeign(record);
    return (record) => {
      if (record.type === 'session' || (record.type === undefined && 'messages' in record)) {
        log.current?.close();
        header = record.type ? record : null;
        if (header) return;
        const messages = requiredList(record, 'messages');
        log.whole(headerOf(record), (chat) => {
          chat.session.setTools(readTools(record.tools));
          chat.messages.addAll(messages);
        });
      } else if (header && isForeign(record))
        log.file.disown({ ...header, timestamp: header.timestamp ?? record.timestamp }, record);
      else if (record.type === 'message') {
        const raw = required(record, 'message');
        const message = readMessage(raw);
        const chat = log.current ?? log.begin(headerOf(obj(header)));
        header = null;
        chat.at({ timestamp: raw.timestamp ?? record.timestamp, id: idOf(record.id) }).messages.add(raw, message);
      } else log.unknown(record);
    };
  },
});

function headerOf({ session_id, id, harness, name, cwd, timestamp, model }: JsonObject): Header {
  return { id: idOf(session_id ?? id), program: harness, title: name, cwd, createdAt: timestamp, model };
}
