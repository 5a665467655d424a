// What `claude --output-format stream-json` prints. A message has only the counts that the API sent at its start. The
// `result` line that ends a turn has the rest.
import { defineFormat } from '../../decode/agent.js';
import type { Conversation } from '../../decode/conversation.js';
import { INCIDENTS } from '../../decode/header.js';
import { obj, objects, str } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import { SessionLines } from './lines.js';
import { ResultTotals } from './totals.js';
import { PendingTurn } from './turn.js';

/** Progress reports, which get no row. */
const TICKS = new Set<unknown>([
  ...['stream_event', 'rate_limit_event', 'tool_progress', 'tool_use_summary', 'keep_alive', 'auth_status'],
  ...['control_request', 'control_response', 'prompt_suggestion'],
]);
const SYSTEM_TICKS = /^(?:init|status|thinking_tokens|task_(?:started|progress|updated)|hook_(?:started|progress))$/;

export const claudeCodeStream = defineFormat({
  label: 'Claude Code stream',
  format: 'claude-code-stream',
  origin: 'stream',
  records: INCIDENTS,
  detect: (record) =>
    typeof record.session_id === 'string' &&
    !('sessionId' in record) &&
    // Qwen Code and Amp print the same lines.
    !('qwen_code_version' in record || record.session_id.startsWith('T-')) &&
    (record.type === 'system' || record.type === 'result'
      ? typeof record.subtype === 'string'
      : (record.type === 'assistant' || record.type === 'user') && isObject(record.message)),
  open(log) {
    let run: StreamRun | undefined;
    return (record) => {
      if (TICKS.has(record.type)) return;
      const id = str(record.session_id);
      if (id && id !== log.current?.session.info.id && !(run && record.parent_tool_use_id))
        run = new StreamRun(log.begin({ id }));
      if (run) run.push(record, log.file.line);
      else log.unknown(record);
    };
  },
});

/** One session of a stream, with the sub-agents whose lines lie among its own. */
class StreamRun {
  private readonly main: SessionLines;
  private readonly children = new Map<string, SessionLines>();
  private readonly totals = new ResultTotals();
  private readonly turn = new PendingTurn();
  private readonly results = new Set<string>();

  constructor(chat: Conversation) {
    this.main = this.follow(chat);
    chat.onClose = () => this.turn.end();
  }

  push(record: JsonObject, line: number): void {
    const { info } = this.main.session;
    if (record.type === 'result') this.addResult(record, line);
    else if (record.type !== 'system' || !SYSTEM_TICKS.test(`${str(record.subtype)}`)) {
      if (record.subtype === 'permission_denied') this.turn.noteDenial(record);
      const lines = this.linesOf(record);
      if (record.type === 'assistant' || record.type === 'user') lines.session.info.ending = null;
      lines.push(record, line);
      if (record.type === 'user') this.noteReports(record);
    } else if (record.subtype === 'init') {
      info.cwd ??= str(record.cwd);
      info.agent_version ??= str(record.claude_code_version);
      this.totals.noteInit(str(record.model), this.turn.hasBegun);
    }
  }

  private follow(chat: Conversation): SessionLines {
    const { session } = chat;
    return new SessionLines(chat, {
      spend: (event) => {
        this.totals.noteSpend(event);
        if (!session.parent && event.type === 'assistant_message') this.turn.noteResponse(event);
      },
      release: (event) => this.turn.hold(event, session),
    });
  }

  private linesOf(record: JsonObject): SessionLines {
    const callId = str(record.parent_tool_use_id);
    if (!callId) return this.main;
    let child = this.children.get(callId);
    if (!child) {
      const header = { parentSeq: this.main.session.pendingCall(callId)?.seq ?? null, title: record.task_description };
      child = this.follow(this.main.chat.subagent(str(record.agent_id) ?? callId, header));
      this.children.set(callId, child);
    }
    return child;
  }

  /** The stream leaves out a sub-agent's last message. Only the result of the call that started it shows that it finished. */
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
    const { chat, session } = this.main;
    this.main.moveToEnd();
    session.stamp = { source_line: line, timestamp: session.stamp.timestamp ?? null };
    for (const rest of this.totals.settle(record)) chat.total(rest);
    const wasStopped = str(record.terminal_reason)?.startsWith('aborted');
    const failed = record.is_error === true || record.subtype !== 'success';
    session.info.ending = wasStopped ? 'interrupted' : failed ? 'error' : 'completed';
  }
}
