import type { Event } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { int, obj, str, toJson, unreadContent, unreadInput, unreadJson } from '../../decode/values.js';
import { isObject, type JsonObject, tryParse } from '../../read/json.js';
import { read, type Unread } from '../../read/unread.js';
import { describeItem } from './items.js';
import { scriptOf } from './nesting.js';
import { OpenCalls, RunningCommand } from './open-calls.js';
import { applyStatus, readOutput, readStatus, type ToolStatus } from './output.js';
import { Script } from './script.js';

/** Codex's exit code for a process that it killed. */
const KILLED = -1;
const SIGNATURE_CHARS = 500;

/** Pairs calls with their outputs and with the events that tell how they ended, which come in either order. */
export class ToolCalls {
  /** No turn is under way, so a process that is killed now was only left over. */
  isIdle = false;

  private readonly statuses = new Map<string | null, ToolStatus>();
  /** Results stay open until the next response, for an end event that follows its output. */
  private readonly results = new Map<string | null, Event<Unread>>();
  private readonly open: OpenCalls;
  /** By call id: the process that a `write_stdin` asks after, or the script that a `wait` does. */
  private readonly polls = new Map<string | null, string | Script>();
  private lastScript: Script | null = null;
  private logHasNested = false;

  constructor(private readonly session: Session) {
    this.open = new OpenCalls(session);
  }

  addCall(response: Event<Unread>, item: JsonObject, turn: string | null): void {
    const subtype = str(item.type);
    const namespace = str(item.namespace);
    const name = str(item.name) ?? subtype?.replace(/_call$/, '') ?? null;
    const input = item.arguments ?? item.input ?? item.action ?? item.revised_prompt;
    const call = this.session.holdCall<Unread>(response, {
      subtype,
      tool_call_id: str(item.call_id) ?? str(item.id),
      tool_name: namespace?.startsWith('mcp__') ? `${namespace.replace(/__$/, '')}__${name}` : name,
      tool_kind: namespace === 'collaboration' ? 'agent' : null,
      // A custom tool's input is free text even when it happens to be JSON.
      tool_input:
        subtype === 'custom_tool_call' && typeof input === 'string' ? unreadJson({ input }) : unreadInput(input),
    });
    const asked = name === 'write_stdin' || name === 'wait' ? obj(tryParse(read(call.tool_input) ?? '')) : {};
    const cell = idOf(asked.cell_id);
    const polled = cell ? this.scripts.findLast((script) => script.cell === cell) : idOf(asked.session_id);
    if (polled) this.polls.set(call.tool_call_id, polled);
    // A `wait` for a script that this log does not hold takes that script's place.
    if ((name === 'exec' && subtype === 'custom_tool_call') || (cell && !polled)) {
      this.lastScript = new Script(call, str(input) ?? '', turn, this.session.catalog);
      this.open.add(this.lastScript);
    } else this.session.release(call);
  }

  addOutput(item: JsonObject): void {
    const { session } = this;
    const id = str(item.call_id);
    const output = isObject(item.output) ? (item.output.content ?? toJson(item.output)) : item.output;
    const content = unreadContent(output ?? (item.tools === undefined ? null : toJson(item.tools)));
    const text = read(content.content_text) ?? '';
    const ending = this.statuses.get(id);
    this.statuses.delete(id);

    session.release(this.results.get(id));
    const result = session.holdResult<Unread>({ subtype: str(item.type), tool_call_id: id, ...content });
    const script = this.scripts.find(({ call }) => call.seq === result.cause_seq);
    if (script) {
      script.result = result;
      script.noteOutput(text, result.timestamp, this.open, this.logHasNested);
      return;
    }
    const status = readOutput(text);
    if (this.handOn(result, text, status)) {
      session.release(result);
      return;
    }
    if (obj(item.output).success !== undefined && !status.process) applyStatus(result, readStatus(obj(item.output)));
    applyStatus(result, status);
    applyStatus(result, ending);
    const child = result.tool_name === 'spawn_agent' ? str(obj(tryParse(text)).agent_id) : null;
    if (child) {
      this.noteChild(child, result.cause_seq);
      result.outcome ??= 'ok';
    }
    if (status.process) this.open.add(new RunningCommand(result, status.process));
    else this.results.set(id, result);
  }

  /** Takes an `*_end` event or a completed item: the status of a call, or a call made from inside a script. */
  noteEnd(item: JsonObject, event: JsonObject, turn: unknown): void {
    // The model started neither: one is a poll, the other a line that a person typed.
    if (item.source === 'unified_exec_interaction' || item.source === 'user_shell') return;
    const id = str(item.call_id) ?? str(item.id);
    const status = readStatus(item);
    if (this.isIdle && status.exit_code === KILLED) status.outcome = 'cancelled';
    const call = this.session.pendingCall(id);
    if (item.type === 'collab_agent_spawn_end' || item.kind === 'started') {
      this.noteChild(item.new_thread_id ?? item.agent_thread_id, call?.seq ?? null);
      if (item.new_thread_id || item.agent_thread_id) status.outcome ??= 'ok';
    }
    const result = this.results.get(id) ?? this.open.all.find((open) => open.result?.tool_call_id === id)?.result;
    if (result) applyStatus(result, status);
    else if (call) this.statuses.set(id, status);
    else if (id?.startsWith('exec-') || this.scripts.some((script) => script.isOpen && script.turn === turn)) {
      const endedAt = int(event.completed_at_ms) ?? this.session.stamp.timestamp;
      const lasted = status.duration_ms;
      const startedAt = int(event.started_at_ms) ?? (endedAt && typeof lasted === 'number' ? endedAt - lasted : null);
      this.addNested(item, id, status, turn, startedAt);
    }
  }

  /** Called when the model speaks again or the turn ends. */
  settle(): void {
    for (const result of this.results.values()) this.session.release(result);
    this.results.clear();
    this.open.settle();
  }

  private get scripts(): Script[] {
    return this.open.all.filter((open) => open instanceof Script);
  }

  /** Gives what a poll reports to the call that it asks after. True if that leaves the poll no outcome of its own. */
  private handOn(poll: Event<Unread>, text: string, status: ToolStatus): boolean {
    const polled = this.polls.get(poll.tool_call_id);
    this.polls.delete(poll.tool_call_id);
    if (polled instanceof Script) {
      if (!text.startsWith('Script ') || !this.scripts.includes(polled)) return false;
      polled.noteOutput(text, poll.timestamp, this.open, this.logHasNested);
      return true;
    }
    if (!polled || status.exit_code === null) return Boolean(polled && status.process);
    const starter = this.open.starterOf(polled);
    starter?.noteExit(polled, status.exit_code);
    return starter !== undefined;
  }

  private addNested(item: JsonObject, id: string | null, status: ToolStatus, turn: unknown, startedAt: number | null) {
    const tool = describeItem(item);
    if (!tool) return;
    const process = idOf(item.process_id);
    const signature = tool.tool_name + tool.tool_input.slice(0, SIGNATURE_CHARS);
    const clues = { item, tool: tool.tool_name, signature, process, turn, startedAt };
    const script = scriptOf(clues, this.scripts) ?? this.lastScript;
    const nested = this.session.add('nested_call', {
      subtype: str(item.type),
      cause_seq: script?.call.seq ?? null,
      model: script?.call.model ?? null,
      provider: script?.call.provider ?? null,
      tool_call_id: id,
      tool_kind: this.session.catalog.toolKind(tool.tool_name),
      outcome: script?.wasCancelled && status.outcome === 'error' ? 'cancelled' : status.outcome,
      exit_code: status.exit_code,
      duration_ms: status.duration_ms ?? null,
      ...tool,
    });
    this.logHasNested ||= tool.tool_name === 'exec_command';
    script?.made.add(signature);
    script?.noteNested(nested, process);
  }

  private noteChild(id: unknown, seq: number | null): void {
    if (str(id)) this.session.info.children.push({ id: str(id), relation: 'subagent', seq });
  }
}

/** The id of a process or a cell, which is written as a number or as text. */
function idOf(value: unknown): string | null {
  const id = typeof value === 'number' ? String(value) : str(value);
  return id && /^[\w:-]{1,100}$/.test(id) ? id : null;
}
