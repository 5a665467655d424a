import { join, posix } from 'node:path';
import { defineAgent } from '../../decode/agent.js';
import type { Conversation } from '../../decode/conversation.js';
import { INCIDENTS } from '../../decode/header.js';
import type { Log } from '../../decode/log.js';
import { UUID } from '../../decode/session-info.js';
import { obj, required, str, time } from '../../decode/values.js';
import { plainName } from '../../read/compressed-names.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Spend } from './spend.js';
import { Thread } from './thread.js';

const EVENT = /^(?:session|user|assistant|tool|subagent|system)\.[a-z_]+$/;
/** Events that are marked as ephemeral although no lasting one repeats them. */
const TOLD_ONCE = new Set<unknown>(['session.title_changed', 'model.call_failure']);
const FORKED_FROM = new RegExp(`^Forked from .*?(${UUID})\\)? as `, 's');

/** The last line of `--output-format json`, and the only one of that stream to name the session. */
const isResult = (record: JsonObject) => record.type === 'result' && 'sessionId' in record && 'exitCode' in record;

export const copilotCli = defineAgent({
  agent: 'copilot-cli',
  label: 'Copilot CLI',
  tools: { agent: 'read_agent write_agent', plan: 'update_todo' },
  locations: ({ setting, home }) => [join(setting('COPILOT_HOME') ?? join(home, '.copilot'), 'session-state')],
  format: 'copilot-events',
  records: INCIDENTS,
  detect: (record) =>
    (isObject(record.data) && 'id' in record && 'timestamp' in record && EVENT.test(str(record.type) ?? '')) ||
    isResult(record),
  open(log) {
    let threads: Threads;
    return (record) => {
      const info = log.current?.session.info;
      if (isResult(record)) {
        if (info && info.id === null) info.id = info.log_id = str(record.sessionId);
        return log.current?.close();
      }
      const header = record.type === 'session.start' ? required(record, 'data') : null;
      if (!info || (header && header.sessionId !== info.id))
        threads = new Threads(begin(log, header), time(header?.startTime));
      threads.push(record);
    };
  },
});

function begin(log: Log, header: JsonObject | null): Conversation {
  // A log that lost its head still lies in a folder named after the session.
  const { dir, name } = posix.parse(plainName(log.name));
  const folder =
    name.startsWith('events') && log.file.catalog.isGlobalId(posix.basename(dir)) ? posix.basename(dir) : null;
  const { cwd, branch: gitBranch, repository: gitRepo } = obj(header?.context);
  return log.begin(
    {
      id: str(header?.sessionId) ?? folder,
      version: header?.copilotVersion,
      cwd,
      gitBranch,
      gitRepo,
      createdAt: header?.startTime,
    },
    header || folder ? {} : { format: 'copilot-stream', origin: 'stream' },
  );
}

/** One session's events, sorted into the main conversation and the sub-agents' that run among it. */
class Threads {
  private readonly main: Thread;
  private readonly spend = new Spend();
  private readonly subagents = new Map<string, Thread>();
  private readonly seen = new Set<string>();

  constructor(
    chat: Conversation,
    /** A fork's header is dated at the moment of forking, so older events are copies. */
    private readonly startedAt: number | null,
  ) {
    this.main = new Thread(chat, this.spend);
  }

  push(record: JsonObject): void {
    const event_id = str(record.id);
    if (event_id && this.seen.has(event_id)) return;
    // Deltas and progress, which only the stream has, are repeated by the events that last.
    if (record.ephemeral === true && !TOLD_ONCE.has(record.type)) return;
    const data = obj(record.data);
    const agentId = str(record.agentId) ?? str(data.parentToolCallId);
    const thread = agentId ? this.subagent(agentId, data) : this.main;
    thread.chat.at({ timestamp: record.timestamp, id: event_id });
    const { stamp } = thread.session;
    stamp.is_inherited = (stamp.timestamp ?? Infinity) < (this.startedAt ?? 0);
    if (thread === this.main) this.noteOrigin(data, stamp.is_inherited);
    thread.push(record);
    if (event_id) this.seen.add(event_id);
  }

  /** The header names no parent. A notice after the copy does, and so does the usage of each copied response. */
  private noteOrigin(data: JsonObject, isInherited: boolean): void {
    const { info } = this.main.session;
    const notice = data.infoType === 'fork' ? FORKED_FROM.exec(str(data.message) ?? '')?.[1] : null;
    const origin = isInherited ? str(obj(obj(data.usage).accounting).sourceSessionId) : notice;
    if (!origin || origin === info.id) return;
    info.parent_id = origin;
    info.relation = 'fork';
  }

  private subagent(id: string, data: JsonObject): Thread {
    let thread = this.subagents.get(id);
    if (!thread) {
      const callId = str(data.parentToolCallId) ?? str(data.toolCallId) ?? id;
      const caller = [...this.subagents.values()].find(({ session }) => session.pendingCall(callId)) ?? this.main;
      const parentSeq = caller.session.pendingCall(callId)?.seq ?? null;
      thread = new Thread(caller.chat.subagent(id, { title: data.agentDisplayName, parentSeq }), this.spend);
      this.subagents.set(id, thread);
    }
    return thread;
  }
}
