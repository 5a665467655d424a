import type { Decoder, Format, Source } from '../../decode/legacy.js';
import { isGlobalId } from '../../decode/legacy.js';
import type { Session } from '../../decode/session.js';
import { type Traits, uuidInFileName } from '../../decode/session-info.js';
import { Strays } from '../../decode/strays.js';
import { BadRecord, list, objects, required, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Chat } from './chat.js';

const LINES: Traits = { agent: 'gemini-cli', format: 'gemini-cli-jsonl', origin: 'native', copiesAreFaithful: true };
const DOCUMENT: Traits = { ...LINES, format: 'gemini-cli-json', cannotRecord: ['compaction'] };

const isHeader = (record: JsonObject) =>
  typeof record.sessionId === 'string' &&
  (typeof record.projectHash === 'string' || objects(record.messages).some(isReply));

const isReply = (record: JsonObject) => record.type === 'gemini' && 'content' in record;

export const geminiLog: Format = {
  name: 'Gemini CLI',
  agent: 'gemini-cli',
  detect: (record) => isHeader(record) || isReply(record),
  signature: /^\s*\{\s*"sessionId":\s*"[^"]*",\s*"projectHash"/,
  open: (source) => new LogDecoder(source),
};

class LogDecoder implements Decoder {
  private current: { session: Session; chat: Chat } | null = null;
  private readonly strays: Strays;

  constructor(private readonly source: Source) {
    this.strays = new Strays(source);
  }

  push(record: JsonObject): void {
    if (isHeader(record)) this.begin(record);
    else if ('$set' in record) this.set(required(record, '$set'));
    else if ('$patch' in record) this.patch(required(record, '$patch'));
    else if ('$rewindTo' in record) {
      if (!str(record.$rewindTo)) throw new BadRecord('"$rewindTo" should be an id');
      this.open().chat.rewindTo(record.$rewindTo);
    } else if (this.current || (str(record.id) && 'content' in record)) this.open().chat.put(record);
    else this.strays.keep(record);
  }

  end(): void {
    this.current?.chat.settle();
    this.current?.session.close();
    this.current = null;
  }

  private begin(header: JsonObject): void {
    const isDocument = Array.isArray(header.messages);
    // A resume writes the header again.
    if (isDocument || header.sessionId !== this.current?.session.info.log_id) this.end();
    const { chat } = this.open(header, isDocument ? DOCUMENT : LINES);
    this.describe(header);
    for (const message of list(header.messages)) {
      this.source.attempt(this.source.line, () => {
        if (!isObject(message)) throw new BadRecord('a message should be an object');
        chat.put(message);
      });
    }
    if (isDocument) this.end();
  }

  private set(fields: JsonObject): void {
    this.describe(fields);
    if (Array.isArray(fields.messages)) this.open().chat.replaceAll(objects(fields.messages));
  }

  private patch(patch: JsonObject): void {
    const { chat } = this.open();
    for (const update of [patch, ...objects(patch.updates)]) chat.revise(update);
    chat.remove(list(patch.removeIds));
  }

  private describe(fields: JsonObject): void {
    const info = this.current?.session.info;
    if (!info) return;
    info.cwd ??= str(list(fields.directories)[0]);
    // A sub-agent's summary is its answer.
    if (info.relation !== 'subagent') info.title = str(fields.summary) ?? info.title;
  }

  private open(header: JsonObject = {}, traits = LINES): { session: Session; chat: Chat } {
    if (this.current) return this.current;
    const { source } = this;
    // Only the folder that a sub-agent's file lies in names its parent.
    const folder = /(?:^|\/chats\/|^chats\/)([^/]+)\/[^/]+$/.exec(source.name)?.[1] ?? null;
    const isChild = header.kind === 'subagent';
    const session = source.openSession({
      traits,
      log_id: str(header.sessionId) ?? uuidInFileName(source.name),
      agent_name: 'gemini-cli',
      created_at: time(header.startTime),
      relation: isChild ? 'subagent' : null,
      parent_id: isChild && isGlobalId(folder) ? folder : null,
    });
    this.strays.flushInto(session);
    this.current = { session, chat: new Chat(session, source) };
    return this.current;
  }
}
