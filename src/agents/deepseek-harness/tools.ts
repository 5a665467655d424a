import type { Event, Outcome, ToolKind } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { contentOf, detailsOf, list, obj, str, toolInput, without } from '../../decode/values.js';
import { type JsonObject, tryParse } from '../../read/json.js';
import { messageOf, resultOf } from './content.js';

/** The last two are written after a crash, for calls that were left open. */
const ERROR_CODES = new Map<unknown, Outcome | null>([
  ['ABORTED', 'cancelled'],
  ['ABORTED_BEFORE_DISPATCH', 'cancelled'],
  ['TOOL_NOT_STARTED', 'cancelled'],
  ['TOOL_OUTCOME_UNKNOWN', null],
]);

const REFUSALS = new Map<unknown, Outcome>([
  ['rejected', 'declined'],
  ['unavailable', 'declined'],
  ['block', 'declined'],
  ['deny', 'declined'],
  ['cancelled', 'cancelled'],
]);

const SPILL_NOTE = /\s*\(Omitted \d+ bytes\. Full formatted result stored at: .*$/;
const SHELL_MARKS = /(?:(?:^|\n)\[(?:exit code: |killed by signal: |timed out after |stopped: )[^\n]*\])+$/;
const IN_BACKGROUND = /^started background job |^\[still running after \d+ms; moved to background job /m;
const END_CHARS = 2000;
const SECOND_COPIES = new Set(['lines']);

/** A call that waits for its result. Its row is held, since a script's kind is that of the calls which it makes. */
interface Running {
  call: Event;
  /** The log's `seq` and time for its dispatch. */
  ordinal: number | null;
  startedAt: number | null;
  nestedKinds: Set<ToolKind | null>;
  hasNestedFailure: boolean;
}

export class Tools {
  private running: Running[] = [];
  private readonly nestedStarts = new Map<unknown, number | null>();
  /** Call ids by the id of the approval that they wait for. */
  private readonly approvals = new Map<unknown, unknown>();
  private readonly refusals = new Map<unknown, Outcome>();
  private lastDispatched: unknown = null;

  constructor(private readonly session: Session) {}

  addCall(response: Event, id: unknown, block: JsonObject): Event {
    const fields = { tool_call_id: str(id), tool_name: str(block.name), tool_input: toolInput(block.arguments) };
    const call = this.session.holdCall(response, { subtype: 'tool/call', ...fields });
    this.running.push({ call, ordinal: null, startedAt: null, nestedKinds: new Set(), hasNestedFailure: false });
    return call;
  }

  /** Returns whether the response had announced the call. */
  dispatch(id: unknown): boolean {
    const running = this.running.find(({ call, ordinal }) => call.tool_call_id === str(id) && ordinal === null);
    if (!running) return false;
    running.ordinal = this.session.stamp.ordinal ?? null;
    running.startedAt = this.session.stamp.timestamp ?? null;
    this.lastDispatched = id;
    return true;
  }

  /** Approvals and hooks refuse a call in records of their own. Its result only says that it failed. */
  noteGate(type: string, data: JsonObject): void {
    if (type === 'approval/asked') this.approvals.set(data.id, data.callId ?? this.lastDispatched);
    const isApproval = type === 'approval/decided';
    if (!isApproval && !(type === 'hook/result' && data.point === 'PreToolUse')) return;
    const refusal = REFUSALS.get(isApproval ? data.outcome : data.decision);
    if (refusal) this.refusals.set(isApproval ? this.approvals.get(data.id) : this.lastDispatched, refusal);
  }

  /** The running call that started the sub-agent with this label. */
  callerOf(label: unknown): number | null {
    const calls = this.running.map(({ call }) => call).filter(({ tool_kind }) => tool_kind === 'agent');
    const named = calls.filter(({ tool_input }) => obj(tryParse(tool_input ?? '')).description === label);
    const [call, rival] = named.length ? named : calls;
    return call && !rival ? call.seq : null;
  }

  startNested(data: JsonObject): void {
    this.nestedStarts.set(data.subCallId, this.session.stamp.timestamp ?? null);
    this.lastDispatched = data.subCallId;
  }

  addNested(subtype: string, data: JsonObject): void {
    const script = this.find(str(data.rootCallId) ?? str(data.parentCallId));
    const tool_name = str(data.name);
    const tool_kind = this.session.catalog.toolKind(tool_name);
    const tool_call_id = str(data.subCallId);
    const { outcome } = this.session.add('nested_call', {
      subtype,
      cause_seq: script?.call.seq ?? null,
      model: script?.call.model ?? null,
      provider: script?.call.provider ?? null,
      tool_call_id,
      tool_name,
      tool_kind,
      tool_input: toolInput(data.arguments),
      duration_ms: this.since(this.nestedStarts.get(tool_call_id)),
      ...this.verdict(tool_call_id, tool_kind, data.isError, data.error, contentOf(data.content).content_text),
    });
    if (!script) return;
    script.nestedKinds.add(tool_kind);
    script.hasNestedFailure ||= outcome === 'error';
  }

  addResult(record: JsonObject, data: JsonObject): Event {
    const { session } = this;
    const message = messageOf(data);
    const result = resultOf(message);
    const content = contentOf(result.content);
    const details = detailsOf({
      ...without(obj(data.meta), SECOND_COPIES),
      ...(data.error ? { error: data.error } : null),
    });
    const [cited] = list(record.sourceEventSeqs);
    const id = callIdOf(data) ?? this.running.find(({ ordinal }) => ordinal === cited)?.call.tool_call_id ?? null;
    const running = this.find(id);
    const kind = running?.call.tool_kind ?? null;
    const verdict = this.verdict(id, kind, result.isError ?? message.isError, data.error, content.content_text);
    if (running) {
      if (running.hasNestedFailure && verdict.outcome === 'ok') verdict.outcome = 'error';
      this.finish(running);
    }
    return session.addResult({
      subtype: 'tool/result',
      event_id: str(message.id),
      tool_call_id: id,
      duration_ms: this.since(running?.startedAt),
      details,
      ...verdict,
      ...content,
    });
  }

  /** Lets go of the calls that no result answered. */
  settle(): void {
    for (const running of this.running) this.finish(running);
    for (const map of [this.nestedStarts, this.approvals, this.refusals]) map.clear();
  }

  private find(id: string | null): Running | undefined {
    return this.running.find(({ call }) => call.tool_call_id === id);
  }

  private finish(running: Running): void {
    const [kind, other] = running.nestedKinds;
    if (kind && other === undefined) running.call.tool_kind = kind;
    this.session.release(running.call);
    this.running = this.running.filter((each) => each !== running);
  }

  private since(start: number | null | undefined): number | null {
    const now = this.session.stamp.timestamp;
    return start && now && now >= start ? now - start : null;
  }

  private verdict(id: string | null, kind: ToolKind | null, isError: unknown, error: unknown, text: string | null) {
    const { code } = obj(error);
    let outcome: Outcome | null = isError === false ? 'ok' : null;
    if (ERROR_CODES.has(code)) outcome = ERROR_CODES.get(code) ?? null;
    else if (isError === true || code) outcome = this.refusals.get(id) ?? 'error';
    return outcome === 'ok' && kind === 'shell' ? shellVerdict(text ?? '') : { outcome, exit_code: null };
  }
}

export function callIdOf(data: JsonObject): string | null {
  const message = messageOf(data);
  return str(obj(message.source).callId) ?? str(resultOf(message).toolCallId) ?? str(data.callId);
}

/** A command that ran is never flagged as an error. How it ended is in marks at the end of its output. */
function shellVerdict(text: string): { outcome: Outcome | null; exit_code: number | null } {
  const ending = text.slice(-END_CHARS).replace(SPILL_NOTE, '').trimEnd();
  if (IN_BACKGROUND.test(ending)) return { outcome: null, exit_code: null };
  const marks = SHELL_MARKS.exec(ending)?.[0] ?? '[exit code: 0]';
  const code = /\[exit code: (-?\d{1,10})\]/.exec(marks)?.[1];
  const outcome = marks.includes('[stopped: ') ? 'cancelled' : marks.trim() === '[exit code: 0]' ? 'ok' : 'error';
  return { outcome, exit_code: code ? Number(code) : null };
}
