import type { Event } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { contentOf, int, obj, str, toJson, toolInput } from '../../decode/values.js';
import { isObject, type JsonObject, tryParse } from '../../read/json.js';
import { describeItem } from './items.js';
import { scriptOf } from './nesting.js';
import { applyVerdict, readOutput, readStatus, type Verdict } from './output.js';
import { Command, Runs } from './runs.js';
import { Script } from './script.js';

/** Codex's exit code for a process that it killed. */
const KILLED = -1;
const SIGNATURE_CHARS = 500;

/** Pairs calls with their outputs and with the events that tell how they ended, which come in either order. */
export class Tools {
  /** No turn is under way, so a process that is killed now was only left over. */
  isIdle = false;

  private readonly verdicts = new Map<string | null, Verdict>();
  /** Results stay open until the next response, for an end event that follows its output. */
  private readonly results = new Map<string | null, Event>();
  private readonly runs: Runs;
  /** By call id: the process that a `write_stdin` asks after, or the script that a `wait` does. */
  private readonly polls = new Map<string | null, string | Script>();
  private lastScript: Script | null = null;
  private logHasNested = false;

  constructor(private readonly session: Session) {
    this.runs = new Runs(session);
  }

  addCall(response: Event, item: JsonObject, turn: string | null): void {
    const subtype = str(item.type);
    const namespace = str(item.namespace);
    const name = str(item.name) ?? subtype?.replace(/_call$/, '') ?? null;
    const input = item.arguments ?? item.input ?? item.action ?? item.revised_prompt;
    const call = this.session.holdCall(response, {
      subtype,
      tool_call_id: str(item.call_id) ?? str(item.id),
      tool_name: namespace?.startsWith('mcp__') ? `${namespace.replace(/__$/, '')}__${name}` : name,
      tool_kind: namespace === 'collaboration' ? 'agent' : null,
      // A custom tool's input is free text even when it happens to be JSON.
      tool_input: subtype === 'custom_tool_call' && typeof input === 'string' ? toJson({ input }) : toolInput(input),
    });
    const asked = name === 'write_stdin' || name === 'wait' ? obj(tryParse(call.tool_input ?? '')) : {};
    const cell = idOf(asked.cell_id);
    const polled = cell ? this.scripts.findLast((script) => script.cell === cell) : idOf(asked.session_id);
    if (polled) this.polls.set(call.tool_call_id, polled);
    // A `wait` stands in for a script that is not at hand.
    if ((name === 'exec' && subtype === 'custom_tool_call') || (cell && !polled)) {
      this.lastScript = new Script(call, str(input) ?? '', turn);
      this.runs.add(this.lastScript);
    } else this.session.release(call);
  }

  addOutput(item: JsonObject): void {
    const { session } = this;
    const id = str(item.call_id);
    const output = isObject(item.output) ? (item.output.content ?? toJson(item.output)) : item.output;
    const content = contentOf(output ?? (item.tools === undefined ? null : toJson(item.tools)));
    const text = content.content_text ?? '';
    const ending = this.verdicts.get(id);
    this.verdicts.delete(id);

    session.release(this.results.get(id));
    const result = session.holdResult({ subtype: str(item.type), tool_call_id: id, ...content });
    const script = this.scripts.find(({ call }) => call.seq === result.cause_seq);
    if (script) {
      script.result = result;
      script.noteOutput(text, result.timestamp, this.runs, this.logHasNested);
      return;
    }
    const verdict = readOutput(text);
    if (this.handOn(result, text, verdict)) {
      session.release(result);
      return;
    }
    if (obj(item.output).success !== undefined && !verdict.process) applyVerdict(result, readStatus(obj(item.output)));
    applyVerdict(result, verdict);
    applyVerdict(result, ending);
    const child = result.tool_name === 'spawn_agent' ? str(obj(tryParse(text)).agent_id) : null;
    if (child) {
      this.noteChild(child, result.cause_seq);
      result.outcome ??= 'ok';
    }
    if (verdict.process) this.runs.add(new Command(result, verdict.process));
    else this.results.set(id, result);
  }

  /** Takes an `*_end` event or a completed item: the status of a call, or a call made from inside a script. */
  noteEnd(item: JsonObject, event: JsonObject, turn: unknown): void {
    // Neither is a run of the model's: one is a poll, the other a line that a person typed.
    if (item.source === 'unified_exec_interaction' || item.source === 'user_shell') return;
    const id = str(item.call_id) ?? str(item.id);
    const verdict = readStatus(item);
    if (this.isIdle && verdict.exit_code === KILLED) verdict.outcome = 'cancelled';
    const call = this.session.pendingCall(id);
    if (item.type === 'collab_agent_spawn_end' || item.kind === 'started') {
      this.noteChild(item.new_thread_id ?? item.agent_thread_id, call?.seq ?? null);
      if (item.new_thread_id || item.agent_thread_id) verdict.outcome ??= 'ok';
    }
    const result = this.results.get(id) ?? this.runs.all.find((run) => run.result?.tool_call_id === id)?.result;
    if (result) applyVerdict(result, verdict);
    else if (call) this.verdicts.set(id, verdict);
    else if (id?.startsWith('exec-') || this.scripts.some((script) => script.isOpen && script.turn === turn)) {
      const endedAt = int(event.completed_at_ms) ?? this.session.stamp.timestamp;
      const lasted = verdict.duration_ms;
      const startedAt = int(event.started_at_ms) ?? (endedAt && typeof lasted === 'number' ? endedAt - lasted : null);
      this.addNested(item, id, verdict, turn, startedAt);
    }
  }

  /** Called when the model speaks again or the turn ends. */
  settle(): void {
    for (const result of this.results.values()) this.session.release(result);
    this.results.clear();
    this.runs.settle();
  }

  private get scripts(): Script[] {
    return this.runs.all.filter((run) => run instanceof Script);
  }

  /** Gives what a poll reports to the call that it asks after. True if that leaves the poll no outcome of its own. */
  private handOn(poll: Event, text: string, verdict: Verdict): boolean {
    const polled = this.polls.get(poll.tool_call_id);
    this.polls.delete(poll.tool_call_id);
    if (polled instanceof Script) {
      if (!text.startsWith('Script ') || !this.scripts.includes(polled)) return false;
      polled.noteOutput(text, poll.timestamp, this.runs, this.logHasNested);
      return true;
    }
    if (!polled || verdict.exit_code === null) return Boolean(polled && verdict.process);
    const starter = this.runs.starterOf(polled);
    starter?.noteExit(polled, verdict.exit_code);
    return starter !== undefined;
  }

  private addNested(item: JsonObject, id: string | null, verdict: Verdict, turn: unknown, startedAt: number | null) {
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
      outcome: script?.wasCancelled && verdict.outcome === 'error' ? 'cancelled' : verdict.outcome,
      exit_code: verdict.exit_code,
      duration_ms: verdict.duration_ms ?? null,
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
