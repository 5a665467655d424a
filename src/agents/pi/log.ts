import type { Decoder, Format, Source } from '../../decode/legacy.js';
import type { Session } from '../../decode/session.js';
import { type Traits, uuidInFileName } from '../../decode/session-info.js';
import { Strays } from '../../decode/strays.js';
import { obj, required, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Entries } from './entries.js';
import { placeOf } from './places.js';

const SESSION: Traits = { agent: 'pi', format: 'pi-session', origin: 'native', copiesAreFaithful: true };
const STREAM: Traits = { ...SESSION, format: 'pi-stream', origin: 'stream' };

/** `--mode json` events. All but `message_end` and `compaction_end` repeat what those two hold. */
const STREAM_EVENT =
  /^(?:(?:agent|turn|message|tool_execution|auto_retry|(?:auto_)?compaction)_(?:start|update|end|settled)|queue_update|entry_appended|advisor_cost_changed)$/;

/**
 * DeepSeek Harness and Hugging Face's STS open with `type: "session"` too. The first has `createdAt`. The second names
 * its `harness`, as a Pi log may, so such a header is only a guess.
 */
const isHeader = (record: JsonObject) =>
  record.type === 'session' &&
  time(record.timestamp) !== null &&
  !('createdAt' in record || 'delegationDepth' in record) &&
  typeof record.harness !== 'string';

/** STS has the same envelope around a chat-style message. Version 1 of Pi's log has a time but no `parentId`. */
function isMessageEntry(record: JsonObject): boolean {
  const { message } = record;
  if (record.type !== 'message' || !isObject(message)) return false;
  if (message.role === 'tool' || 'toolCalls' in message || 'reasoningContent' in message) return false;
  if ('parentId' in record) return true;
  return typeof record.timestamp === 'string' && (message.role !== 'assistant' || Array.isArray(message.content));
}

/** A sub-agent's file may have no id in its name. The session whose folder it lies in then stands in for it. */
const idInPath = (path: string) =>
  uuidInFileName(path) ?? placeOf(path)?.owner ?? /([^/\\_]+?)(?:\.jsonl)?$/.exec(path)?.[1];

export const piLog: Format = {
  name: 'Pi',
  agent: 'pi',
  detect: (record) => isHeader(record) || isMessageEntry(record),
  guess: (record) => record.type === 'session' && typeof record.harness === 'string',
  open: (source) => new PiDecoder(source),
};

class PiDecoder implements Decoder {
  /** A session file and a stream open with the same header. Only the next record tells them apart. */
  private header: JsonObject | null = null;
  private current: { session: Session; entries: Entries } | null = null;
  private readonly strays: Strays;

  constructor(private readonly source: Source) {
    this.strays = new Strays(source);
  }

  push(record: JsonObject): void {
    if (isHeader(record) || piLog.guess?.(record)) {
      this.end();
      this.header = record;
      return;
    }
    if (!this.current && !this.header && !piLog.detect(record) && !('parentId' in record)) {
      this.strays.keep(record);
      return;
    }
    const type = str(record.type) ?? '';
    this.current ??= this.open(STREAM_EVENT.test(type) ? STREAM : SESSION);
    const { session, entries } = this.current;
    if (session.traits === SESSION || !STREAM_EVENT.test(type)) entries.push(record, this.source.line);
    else if (type === 'message_end') {
      entries.push({ type: 'message', message: required(record, 'message') }, this.source.line);
    } else if (type.endsWith('compaction_end') && record.result) {
      entries.push({ ...obj(record.result), type: 'compaction' }, this.source.line);
    }
  }

  end(): void {
    this.current?.session.close();
    this.current = this.header = null;
  }

  private open(traits: Traits): { session: Session; entries: Entries } {
    const header = obj(this.header);
    // The parent is a path on the author's computer. Its file name ends in its id.
    const parentPath = str(header.parentSession) ?? str(header.branchedFrom);
    const log_id = this.header ? str(header.id) : uuidInFileName(this.source.name);
    const folderOwner = placeOf(this.source.name)?.owner;
    const delegator = folderOwner === log_id ? null : folderOwner;
    const parent = parentPath ? idInPath(parentPath) : delegator;
    const session = this.source.openSession({
      traits,
      log_id,
      agent_name: str(header.harness) ?? 'pi',
      title: str(header.title),
      cwd: str(header.cwd),
      created_at: time(header.timestamp),
      parent_id: parent ?? null,
      relation: delegator ? 'subagent' : parent ? 'fork' : null,
    });
    this.strays.flushInto(session);
    return { session, entries: new Entries(session, traits === SESSION ? time(header.timestamp) : null) };
  }
}
