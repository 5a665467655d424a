// Kimi CLI's wire file. A sub-agent's messages lie among its parent's, each wrapped in a `SubagentEvent`.
import { posix } from 'node:path';
import { defineFormat } from '../../decode/agent.js';
import type { Log } from '../../decode/log.js';
import { BadRecord, obj, required, str } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { CliEvents } from './cli-events.js';
import { describeFolder, isInSessionFolder } from './cli-folder.js';

const MAX_NESTING = 16;

const isHeader = (record: JsonObject) =>
  record.type === 'metadata' && 'protocol_version' in record && !('created_at' in record);

const isMessage = ({ type, timestamp, message }: JsonObject) =>
  type === undefined &&
  timestamp !== undefined &&
  isObject(message) &&
  typeof message.type === 'string' &&
  isObject(message.payload);

export const cliWire = defineFormat({
  label: 'Kimi CLI',
  format: 'kimi-cli-wire',
  records: ['api_error', 'compaction'],
  detect: (record) => isHeader(record) || isMessage(record),
  open(log) {
    let router: Router;
    return (record) => {
      if (isHeader(record)) return log.current?.close();
      if (!log.current && !isMessage(record)) return log.unknown(record);
      if (!log.current) router = new Router(log);
      const chat = router.main.chat.at({ timestamp: record.timestamp });
      if ('message' in record) router.deliver(router.main, required(record, 'message'), record, []);
      else chat.unknown(record);
    };
  },
});

/** Begins a session, and hands each message to the main conversation or to the sub-agent that it is from. */
class Router {
  readonly main: CliEvents;
  /** By their path of ids. Null stands for one that is read from its own file. */
  private readonly subagents = new Map<string, CliEvents | null>();
  private readonly ownsFolder: boolean;

  constructor(log: Log) {
    this.ownsFolder = !log.nOpened;
    const chat = log.begin({ program: 'kimi-cli', ...describeFolder(log) });
    const [first] = this.ownsFolder && isInSessionFolder(log.file) ? log.file.beside.sidecar('context.jsonl') : [];
    if (first?.role === '_system_prompt') chat.at({ line: null }).system({ text: str(first.content) });
    this.main = new CliEvents(chat);
    chat.onClose = () => {
      for (const events of [...this.subagents.values()].reverse()) events?.chat.close();
      this.main.finish();
    };
  }

  deliver(events: CliEvents, message: JsonObject, record: JsonObject, path: readonly string[]): void {
    const type = str(message.type);
    const payload = obj(message.payload);
    if (type !== 'SubagentEvent') {
      if (!type || !events.push(type, payload)) events.chat.session.addUnknown(record, type);
      return;
    }
    if (path.length >= MAX_NESTING) throw new BadRecord('sub-agents nested too deeply');
    const event = required(payload, 'event');
    const callId = str(payload.parent_tool_call_id) ?? str(payload.task_tool_call_id);
    const id = str(payload.agent_id) ?? callId ?? 'subagent';
    const key = [...path, id].join('/');
    if (!this.subagents.has(key)) this.subagents.set(key, this.openSubagent(events, id, callId));
    const child = this.subagents.get(key);
    if (!child) return;
    child.chat.at({ timestamp: record.timestamp });
    this.deliver(child, event, record, [...path, id]);
  }

  private openSubagent({ chat }: CliEvents, id: string, callId: string | null): CliEvents | null {
    const seq = chat.session.pendingCall(callId)?.seq ?? null;
    const folder = `subagents/${posix.basename(id)}`;
    if (!this.ownsFolder || !chat.file.beside.list(folder).includes('wire.jsonl')) {
      return new CliEvents(chat.subagent(id, { parentSeq: seq }));
    }
    const file = posix.join(posix.dirname(chat.file.name), folder, 'wire.jsonl');
    chat.session.info.children.push({ file, relation: 'subagent', seq });
    return null;
  }
}
