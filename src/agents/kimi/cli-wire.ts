import { posix } from 'node:path';
import type { Decoder, Format, Source } from '../../decode/legacy.js';
import type { Traits } from '../../decode/session-info.js';
import { Strays } from '../../decode/strays.js';
import { BadRecord, obj, required, str, time } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { CliAgent } from './cli-agent.js';
import { describeFolder, isInSessionFolder } from './cli-folder.js';

const TRAITS: Traits = {
  agent: 'kimi',
  format: 'kimi-cli-wire',
  origin: 'native',
  copiesAreFaithful: true,
  cannotRecord: ['interruption'],
};

const MAX_NESTING = 16;

const isHeader = (record: JsonObject) =>
  record.type === 'metadata' && 'protocol_version' in record && !('created_at' in record);

const isMessage = ({ type, timestamp, message }: JsonObject) =>
  type === undefined &&
  timestamp !== undefined &&
  isObject(message) &&
  typeof message.type === 'string' &&
  isObject(message.payload);

export const kimiCliWire: Format = {
  name: 'Kimi CLI',
  agent: 'kimi',
  detect: (record) => isHeader(record) || isMessage(record),
  open: (source) => new WireDecoder(source),
};

class WireDecoder implements Decoder {
  private main: CliAgent | null = null;
  /** By their path of ids. Null stands for one that is read from its own file. */
  private readonly subagents = new Map<string, CliAgent | null>();
  private ownsFolder = true;
  private readonly strays: Strays;

  constructor(private readonly source: Source) {
    this.strays = new Strays(source);
  }

  push(record: JsonObject): void {
    if (isHeader(record)) this.end();
    else if (!this.main && !isMessage(record)) this.strays.keep(record);
    else {
      this.main ??= this.open();
      const { session } = this.main;
      session.stamp = { source_line: this.source.line, timestamp: time(record.timestamp) };
      if ('message' in record) this.deliver(this.main, required(record, 'message'), record, []);
      else session.addUnknown(record);
    }
  }

  end(): void {
    if (!this.main) return;
    for (const agent of [...this.subagents.values()].reverse()) agent?.close();
    this.subagents.clear();
    this.main.close();
    this.main = null;
    this.ownsFolder = false;
  }

  private open(): CliAgent {
    const { source } = this;
    const place = this.ownsFolder ? describeFolder(source) : null;
    const session = source.openSession({ traits: TRAITS, agent_name: 'kimi-cli', ...place });
    if (place && isInSessionFolder(source)) {
      const [first] = source.sidecar('context.jsonl');
      if (first?.role === '_system_prompt') session.setSystemPrompt(str(first.content));
    }
    this.strays.flushInto(session);
    return new CliAgent(session);
  }

  private deliver(agent: CliAgent, message: JsonObject, record: JsonObject, path: readonly string[]): void {
    const type = str(message.type);
    const payload = obj(message.payload);
    if (type !== 'SubagentEvent') {
      if (!type || !agent.push(type, payload)) agent.session.addUnknown(record, type);
      return;
    }
    if (path.length >= MAX_NESTING) throw new BadRecord('sub-agents nested too deeply');
    const event = required(payload, 'event');
    const callId = str(payload.parent_tool_call_id) ?? str(payload.task_tool_call_id);
    const id = str(payload.agent_id) ?? callId ?? 'subagent';
    const key = [...path, id].join('/');
    if (!this.subagents.has(key)) this.subagents.set(key, this.openSubagent(agent, id, callId));
    const child = this.subagents.get(key);
    if (!child) return;
    child.session.stamp = agent.session.stamp;
    this.deliver(child, event, record, [...path, id]);
  }

  private openSubagent({ session }: CliAgent, id: string, callId: string | null): CliAgent | null {
    const { source } = this;
    const seq = session.pendingCall(callId)?.seq ?? null;
    const folder = `subagents/${posix.basename(id)}`;
    if (!this.ownsFolder || !source.list(folder).includes('wire.jsonl')) {
      return new CliAgent(session.openChild(id, { parent_seq: seq }));
    }
    const file = posix.join(posix.dirname(source.name), folder, 'wire.jsonl');
    session.info.children.push({ file, relation: 'subagent', seq });
    return null;
  }
}
