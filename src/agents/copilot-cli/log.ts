import { posix } from 'node:path';
import type { Decoder, Format, Source } from '../../decode/format.js';
import type { Session } from '../../decode/session.js';
import { isGlobalId, type Traits } from '../../decode/session-info.js';
import { obj, required, str, time } from '../../decode/values.js';
import { plainName } from '../../read/compressed-names.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Spend } from './spend.js';
import { Thread } from './thread.js';

const LOG: Traits = { agent: 'copilot-cli', format: 'copilot-events', origin: 'native', copiesAreFaithful: true };
const STREAM: Traits = { ...LOG, format: 'copilot-stream', origin: 'stream' };

const EVENT = /^(?:session|user|assistant|tool|subagent|system)\.[a-z_]+$/;

/** The last line of `--output-format json`, and the only one of that stream to name the session. */
const isResult = (record: JsonObject) => record.type === 'result' && 'sessionId' in record && 'exitCode' in record;

export const copilotCli: Format = {
  name: 'Copilot CLI',
  agent: 'copilot-cli',
  detect: (record) =>
    (isObject(record.data) && 'id' in record && 'timestamp' in record && EVENT.test(str(record.type) ?? '')) ||
    isResult(record),
  open: (source) => new CopilotDecoder(source),
};

class CopilotDecoder implements Decoder {
  private log: Log | null = null;

  constructor(private readonly source: Source) {}

  push(record: JsonObject): void {
    if (isResult(record)) {
      const info = this.log?.main.session.info;
      if (info && info.id === null) info.id = info.log_id = str(record.sessionId);
      this.end();
      return;
    }
    const header = record.type === 'session.start' ? required(record, 'data') : null;
    if (header && header.sessionId !== this.log?.main.session.info.id) this.end();
    this.log ??= new Log(this.open(header));
    this.log.push(record, this.source.line);
  }

  end(): void {
    this.log?.close();
    this.log = null;
  }

  private open(header: JsonObject | null): Session {
    // A log that lost its head still lies in a folder named after the session.
    const { dir, name } = posix.parse(plainName(this.source.name));
    const folder = name.startsWith('events') && isGlobalId(posix.basename(dir)) ? posix.basename(dir) : null;
    const context = obj(header?.context);
    return this.source.openSession({
      traits: header || folder ? LOG : STREAM,
      log_id: str(header?.sessionId) ?? folder,
      agent_name: 'copilot-cli',
      agent_version: str(header?.copilotVersion),
      cwd: str(context.cwd),
      git_branch: str(context.branch),
      git_repo: str(context.repository),
      created_at: time(header?.startTime),
    });
  }
}

/** One session's events, sorted into the main conversation and the sub-agents' that run among it. */
class Log {
  readonly main: Thread;
  private readonly spend = new Spend();
  private readonly subagents = new Map<string, Thread>();
  private readonly seen = new Set<string>();

  constructor(session: Session) {
    this.main = new Thread(session, this.spend);
  }

  push(record: JsonObject, line: number): void {
    const event_id = str(record.id);
    if (event_id && this.seen.has(event_id)) return;
    // Deltas and progress, which only the stream has, are repeated by the events that last.
    if (record.ephemeral === true && record.type !== 'session.title_changed') return;
    const data = obj(record.data);
    const agentId = str(record.agentId) ?? str(data.parentToolCallId);
    const thread = agentId ? this.subagent(agentId, data) : this.main;
    thread.session.stamp = { source_line: line, timestamp: time(record.timestamp), event_id };
    thread.push(record);
    if (event_id) this.seen.add(event_id);
  }

  close(): void {
    for (const thread of [...this.subagents.values()].reverse()) thread.session.close();
    this.main.session.close();
  }

  private subagent(id: string, data: JsonObject): Thread {
    let thread = this.subagents.get(id);
    if (!thread) {
      const callId = str(data.parentToolCallId) ?? str(data.toolCallId) ?? id;
      const caller = [...this.subagents.values()].find(({ session }) => session.pendingCall(callId)) ?? this.main;
      const parent_seq = caller.session.pendingCall(callId)?.seq ?? null;
      thread = new Thread(caller.session.openChild(id, { title: str(data.agentDisplayName), parent_seq }), this.spend);
      this.subagents.set(id, thread);
    }
    return thread;
  }
}
