import type { Decoder, Format, Source } from '../../decode/legacy.js';
import { BadRecord, list, obj, str } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Thread } from './thread.js';

const EVENT = /^(?:thread|turn|item|plan|context|permission)\.[a-z_.]+$/;
const OWN_ITEMS = new Set<unknown>(['tool_invocation', 'tool_output', 'harness']);

const isWrapped = (record: JsonObject) => 'schema_version' in record && EVENT.test(str(obj(record.event).type) ?? '');
const isDocument = (record: JsonObject) => list(record.lines).some((line) => isWrapped(obj(line)));

/** `vtcode exec` prints events without their envelope and with Codex's names. These are ones that Codex never writes. */
function isOwnEvent({ type, thread_id, item }: JsonObject): boolean {
  if (type === 'thread.started') return str(thread_id)?.startsWith('session-') === true;
  if (!isObject(item)) return type === 'thread.completed';
  return EVENT.test(str(type) ?? '') && (OWN_ITEMS.has(item.type) || /-step-\d+-/.test(str(item.id) ?? ''));
}

export const vtcodeEvents: Format = {
  name: 'VT Code',
  agent: 'vtcode',
  detect: (record) => isWrapped(record) || isDocument(record) || isOwnEvent(record),
  signature: /^\W*\{\s*"lines"\s*:\s*\[\s*\{\s*"(?:schema_version|event)"/,
  open: (source) => new EventsDecoder(source),
};

class EventsDecoder implements Decoder {
  private thread: Thread | null = null;

  constructor(private readonly source: Source) {}

  keeps(record: JsonObject): boolean {
    return record.type === 'item.completed' && isObject(record.item);
  }

  push(record: JsonObject): void {
    const { source } = this;
    if (!Array.isArray(record.lines)) this.pushLine(record);
    else for (const line of record.lines) source.attempt(source.line, () => this.pushLine(line));
  }

  end(): void {
    this.thread?.close();
    this.thread = null;
  }

  private pushLine(line: unknown): void {
    const event = isObject(line) && 'event' in line ? line.event : line;
    if (!isObject(event)) throw new BadRecord('an event should be an object');
    const id = event.type === 'thread.started' ? str(event.thread_id) : null;
    if (id && id !== this.thread?.id) this.end();
    this.thread ??= new Thread(this.source, id ?? idInPath(this.source.name), event !== line);
    this.thread.push(event, str(obj(line).schema_version));
  }
}

/** For a log that lost its head: `harness-<id>-<stamp>.jsonl` or `<id>/events.jsonl`. */
function idInPath(name: string): string | null {
  const match = /harness-(session-[^/]+)-\d{8}T\d{6}Z[^/]*$|(session-[^/]+)\/events[^/]*$/.exec(name);
  return match?.[1] ?? match?.[2] ?? null;
}
