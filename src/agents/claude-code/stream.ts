import type { Decoder, Format, Source } from '../../decode/legacy.js';
import type { Session } from '../../decode/session.js';
import type { Traits } from '../../decode/session-info.js';
import { Strays } from '../../decode/strays.js';
import { obj, objects, str } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { Conversation } from './conversation.js';
import { Totals } from './totals.js';
import { Turn } from './turn.js';

const TRAITS: Traits = {
  agent: 'claude-code',
  format: 'claude-code-stream',
  origin: 'stream',
  copiesAreFaithful: true,
};

const TICKS = new Set<unknown>([
  ...['stream_event', 'rate_limit_event', 'tool_progress', 'tool_use_summary', 'keep_alive', 'auth_status'],
  ...['control_request', 'control_response', 'prompt_suggestion'],
]);
const SYSTEM_TICKS = /^(?:init|status|thinking_tokens|task_(?:started|progress|updated)|hook_(?:started|progress))$/;

export const claudeCodeStream: Format = {
  name: 'Claude Code stream',
  agent: 'claude-code',
  detect: (record) =>
    typeof record.session_id === 'string' &&
    !('sessionId' in record) &&
    (record.type === 'system' || record.type === 'result'
      ? typeof record.subtype === 'string'
      : (record.type === 'assistant' || record.type === 'user') && isObject(record.message)),
  open: (source) => new StreamDecoder(source),
};

/** `--output-format stream-json`. Its messages carry the counts of their first moment; only `result` has the rest. */
class StreamDecoder implements Decoder {
  private run: Run | null = null;
  private readonly strays: Strays;

  constructor(private readonly source: Source) {
    this.strays = new Strays(source);
  }

  push(record: JsonObject): void {
    if (TICKS.has(record.type)) return;
    const id = str(record.session_id);
    if (id && id !== this.run?.id && !(this.run && record.parent_tool_use_id)) {
      this.end();
      const session = this.source.openSession({ traits: TRAITS, log_id: id, agent_name: 'claude-code' });
      this.strays.flushInto(session);
      this.run = new Run(id, session);
    }
    if (this.run) this.run.push(record, this.source.line);
    else this.strays.keep(record);
  }

  end(): void {
    this.run?.close();
    this.run = null;
  }
}

class Run {
  private readonly main: Conversation;
  private readonly children = new Map<string, Conversation>();
  private readonly totals = new Totals();
  private readonly turn = new Turn();
  private readonly results = new Set<string>();

  constructor(
    readonly id: string,
    session: Session,
  ) {
    this.main = this.follow(session);
  }

  push(record: JsonObject, line: number): void {
    const { info } = this.main.session;
    if (record.type === 'result') this.addResult(record, line);
    else if (record.type !== 'system' || !SYSTEM_TICKS.test(`${str(record.subtype)}`)) {
      if (record.subtype === 'permission_denied') this.turn.noteDenial(record);
      const conversation = this.conversationOf(record);
      if (record.type === 'assistant' || record.type === 'user') conversation.session.info.ending = null;
      conversation.push(record, line);
      if (record.type === 'user') this.noteReports(record);
    } else if (record.subtype === 'init') {
      info.cwd ??= str(record.cwd);
      info.agent_version ??= str(record.claude_code_version);
      this.totals.noteInit(str(record.model), this.turn.hasBegun);
    }
  }

  close(): void {
    this.turn.end();
    for (const child of this.children.values()) child.close();
    this.main.close();
  }

  private follow(session: Session): Conversation {
    return new Conversation(session, {
      spend: (event) => {
        this.totals.noteSpend(event);
        if (!session.parent && event.type === 'assistant_message') this.turn.noteResponse(event);
      },
      release: (event) => this.turn.hold(event, session),
    });
  }

  private conversationOf(record: JsonObject): Conversation {
    const callId = str(record.parent_tool_use_id);
    if (!callId) return this.main;
    let child = this.children.get(callId);
    if (!child) {
      const { session } = this.main;
      const header = { parent_seq: session.pendingCall(callId)?.seq ?? null, title: str(record.task_description) };
      child = this.follow(session.openChild(str(record.agent_id) ?? callId, header));
      this.children.set(callId, child);
    }
    return child;
  }

  /** A sub-agent's last message is no event. Only the result of the call that started it shows that it finished. */
  private noteReports(record: JsonObject): void {
    if (obj(record.tool_use_result).status === 'async_launched') return;
    for (const block of objects(obj(record.message).content)) {
      const child = this.children.get(str(block.tool_use_id) ?? '');
      if (child && !block.is_error) child.session.info.ending = 'completed';
    }
  }

  private addResult(record: JsonObject, line: number): void {
    const uuid = str(record.uuid);
    if (uuid && this.results.has(uuid)) return;
    if (uuid) this.results.add(uuid);
    this.turn.end(record);
    const remainders = this.totals.settle(record);
    this.main.append((session) => {
      session.stamp = { source_line: line, timestamp: session.stamp.timestamp ?? null };
      for (const rest of remainders) session.add('usage', { subtype: 'remainder', ...rest });
      const wasStopped = str(record.terminal_reason)?.startsWith('aborted');
      const failed = record.is_error === true || record.subtype !== 'success';
      session.info.ending = wasStopped ? 'interrupted' : failed ? 'error' : 'completed';
    });
  }
}
