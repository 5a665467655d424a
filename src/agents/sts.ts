// Hugging Face's Session Trace Simple Format: a header and a line for each message, or both in one row.

import { idOf, isListWith, requiredList } from '../decode/chat/cells.js';
import { readMessage, readTools } from '../decode/chat/message.js';
import { eachMessage, ONLY_MESSAGES, withConversation } from '../decode/chat/row.js';
import { Conversation } from '../decode/conversation.js';
import type { Decoder, Format, Source } from '../decode/format.js';
import type { SessionHeader, Traits } from '../decode/session-info.js';
import { Strays } from '../decode/strays.js';
import { obj, required, str, time } from '../decode/values.js';
import { isObject, type JsonObject } from '../read/json.js';
import { pi } from './pi/log.js';

const TRAITS: Traits = {
  agent: 'sts',
  format: 'sts',
  origin: 'conversion',
  copiesAreFaithful: false,
  cannotRecord: ONLY_MESSAGES,
};

const isRow = (record: JsonObject) =>
  record.type === undefined &&
  typeof record.harness === 'string' &&
  !(record.trace ?? record.traces) &&
  isListWith(record.messages, 'role');

const isMessageLine = (record: JsonObject) => record.type === 'message' && isObject(record.message);

/** Pi's answers are lists of blocks, and its results have the role `toolResult`. */
function isUnlikePi(record: JsonObject): boolean {
  const { role, content, toolCalls } = obj(record.message);
  const isOwn = role === 'tool' || (role === 'assistant' && (typeof content === 'string' || Array.isArray(toolCalls)));
  return isOwn && isMessageLine(record) && !('parentId' in record || 'timestamp' in record);
}

export const sts: Format = {
  name: 'STS',
  agent: 'sts',
  detect: (record) =>
    (record.type === 'session' && typeof record.harness === 'string') || isUnlikePi(record) || isRow(record),
  open: (source) => new StsDecoder(source),
};

class StsDecoder implements Decoder {
  /** Programs that write Pi's format may name a `harness` too. Only the record after the header tells. */
  private header: JsonObject | null = null;
  private conversation: Conversation | null = null;
  private piDecoder: Decoder | null = null;
  private readonly strays: Strays;

  constructor(private readonly source: Source) {
    this.strays = new Strays(source);
  }

  keeps(record: JsonObject): boolean {
    if (this.piDecoder) return record.type !== 'session' && pi.detect(record);
    return isMessageLine(record) && (!this.conversation ? this.header !== null : !isPiEntry(record));
  }

  push(record: JsonObject): void {
    const { header, source } = this;
    if (record.type === undefined && 'messages' in record) {
      this.end();
      addRow(record, source);
    } else if (record.type === 'session') {
      this.end();
      this.header = record;
    } else if (this.piDecoder) this.piDecoder.push(record);
    else if (header && !this.conversation && isPiEntry(record)) {
      this.piDecoder = pi.open(source);
      this.piDecoder.push({ ...header, timestamp: header.timestamp ?? record.timestamp });
      this.piDecoder.push(record);
    } else if (record.type === 'message') this.addMessage(required(record, 'message'), record);
    else if (!this.conversation) this.strays.keep(record);
    else {
      this.conversation.session.stamp = { source_line: source.line };
      this.conversation.session.addUnknown(record);
    }
  }

  end(): void {
    this.conversation?.session.close();
    this.piDecoder?.end();
    this.header = this.conversation = this.piDecoder = null;
  }

  private addMessage(raw: JsonObject, line: JsonObject): void {
    const message = readMessage(raw);
    if (!this.conversation) {
      this.conversation = new Conversation(this.source.openSession(headerOf(obj(this.header))));
      this.conversation.model = str(this.header?.model);
      this.strays.flushInto(this.conversation.session);
    }
    const timestamp = time(raw.timestamp ?? line.timestamp);
    this.conversation.session.stamp = { source_line: this.source.line, timestamp, event_id: idOf(line.id) };
    this.conversation.add(message, raw);
  }
}

function isPiEntry(record: JsonObject): boolean {
  if (record.type === 'agent_start' || 'parentId' in record) return true;
  const { role, content } = obj(record.message);
  return 'timestamp' in record && (role === 'toolResult' || Array.isArray(content));
}

function headerOf(header: JsonObject): SessionHeader {
  return {
    traits: TRAITS,
    log_id: idOf(header.session_id ?? header.id),
    agent_name: str(header.harness),
    title: str(header.name),
    cwd: str(header.cwd),
    created_at: time(header.timestamp),
  };
}

function addRow(row: JsonObject, source: Source): void {
  const messages = requiredList(row, 'messages');
  withConversation(source, headerOf(row), (conversation) => {
    conversation.model = str(row.model);
    conversation.session.setTools(readTools(row.tools));
    eachMessage(source, conversation, messages, (raw) => conversation.add(readMessage(raw), raw));
  });
}
