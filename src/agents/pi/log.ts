// Pi's session file, and the stream that `--mode json` prints.
import { defineFormat } from '../../decode/agent.js';
import { type Header, INCIDENTS, type Variant } from '../../decode/header.js';
import { uuidInFileName } from '../../decode/session-info.js';
import { obj, required, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Entries } from './entries.js';
import { placeOf } from './places.js';

const STREAM: Variant = { format: 'pi-stream', origin: 'stream' };

/** All but `message_end` and `compaction_end` repeat what those two hold. */
const STREAM_EVENT =
  /^(?:(?:agent|turn|message|tool_execution|auto_retry|(?:auto_)?compaction)_(?:start|update|end|settled)|queue_update|entry_appended|advisor_cost_changed)$/;

/** Other programs open with `type: "session"` too. A header that names a `harness` is Pi's only if STS gives it back. */
function claimOnHeader(record: JsonObject): boolean | 'guess' {
  if (record.type !== 'session') return false;
  if (typeof record.harness === 'string') return 'guess';
  return time(record.timestamp) !== null && !('createdAt' in record || 'delegationDepth' in record);
}

/** STS has the same envelope around a chat-style message. Version 1 of Pi's log has a time but no `parentId`. */
function isMessageEntry(record: JsonObject): boolean {
  const { message } = record;
  if (record.type !== 'message' || !isObject(message)) return false;
  if (message.role === 'tool' || 'toolCalls' in message || 'reasoningContent' in message) return false;
  if ('parentId' in record) return true;
  return typeof record.timestamp === 'string' && (message.role !== 'assistant' || Array.isArray(message.content));
}

export const piLog = defineFormat({
  format: 'pi-session',
  records: INCIDENTS,
  detect: (record) => claimOnHeader(record) || isMessageEntry(record),
  open(log) {
    // A session file and a stream open with the same header. Only the next record tells them apart.
    let header: JsonObject | null = null;
    let entries: Entries | null = null;
    let isStream = false;
    return (record) => {
      if (claimOnHeader(record)) {
        [header, entries] = [record, null];
        return log.current?.close();
      }
      const type = str(record.type) ?? '';
      if (!entries) {
        if (!header && !('parentId' in record) && !isMessageEntry(record)) return log.unknown(record);
        isStream = STREAM_EVENT.test(type);
        const chat = log.begin(headerOf(header ?? { id: uuidInFileName(log.name) }, log.name), isStream ? STREAM : {});
        entries = new Entries(chat, isStream ? null : time(header?.timestamp));
      }
      if (!isStream || !STREAM_EVENT.test(type)) entries.push(record);
      else if (type === 'message_end') entries.push({ type: 'message', message: required(record, 'message') });
      else if (type.endsWith('compaction_end') && record.result)
        entries.push({ ...obj(record.result), type: 'compaction' });
    };
  },
});

function headerOf(
  { id, harness, title, cwd, timestamp, parentSession, branchedFrom }: JsonObject,
  file: string,
): Header {
  // The parent is a path on the author's computer. Its file name ends in its id.
  const parentPath = str(parentSession) ?? str(branchedFrom);
  const folderOwner = placeOf(file)?.owner;
  const delegator = folderOwner === id ? null : folderOwner;
  const parentId = parentPath ? idInPath(parentPath) : delegator;
  const relation = delegator ? 'subagent' : parentId ? 'fork' : null;
  return { id, program: str(harness) ?? 'pi', title, cwd, createdAt: timestamp, parentId, relation };
}

/** A sub-agent's file may have no id in its name. The session whose folder it lies in then stands in for it. */
const idInPath = (path: string) =>
  uuidInFileName(path) ?? placeOf(path)?.owner ?? /([^/\\_]+?)(?:\.jsonl)?$/.exec(path)?.[1];
