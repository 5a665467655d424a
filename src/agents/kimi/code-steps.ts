import type { EventFields, StopReason } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { totalTokens, type Usage } from '../../decode/usage.js';
import { contentOf, detailsOf, int, joinText, required, str, toolInput } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { addResult } from './messages.js';
import { Step, stepUsage } from './step.js';

const STOP_REASONS = new Map<unknown, StopReason>([
  ['end_turn', 'end'],
  ['tool_use', 'tool_use'],
  ['max_tokens', 'length'],
  ['interrupted', 'aborted'],
  ['error', 'error'],
]);

const RESULT_COLUMNS = new Set(['output', 'isError', 'durationMs']);

/** Kimi Code's model calls: their requests, content, tools and usage. */
export class CodeSteps {
  step: Step;
  /** How the step ended, once it has. */
  stopReason: StopReason | null = null;
  private answeredBy: Pick<EventFields, 'model' | 'provider'> = {};
  private requestKind: string | null = null;
  private hasFailure = false;
  /** The copy on `step.end`, for a log that stops before the step's `usage.record`. */
  private spareUsage: Usage | null = null;
  private hasUsageRecord = false;

  constructor(
    private readonly session: Session,
    private readonly calls: Set<number>,
  ) {
    this.step = new Step(session, { subtype: 'step' });
  }

  get awaitsResults(): boolean {
    return !this.stopReason && this.step.calls.some((call) => this.session.pendingCall(call.tool_call_id));
  }

  /** Returns whether it knows the type. */
  push(event: JsonObject): boolean {
    const { step } = this;
    const subtype = str(event.type);
    const event_id = str(event.uuid);
    if (subtype === 'step.begin') step.fields.event_id = event_id;
    else if (subtype === 'step.end') this.noteEnd(event);
    else if (subtype === 'content.part') {
      const part = required(event, 'part');
      const response = step.open();
      response.content_text = joinText(response.content_text, str(part.text));
      response.thinking = joinText(response.thinking, str(part.think));
    } else if (subtype === 'tool.call') {
      const call = {
        tool_call_id: str(event.toolCallId),
        tool_name: str(event.name),
        tool_input: toolInput(event.args),
      };
      this.calls.add(step.addCall({ subtype, event_id, ...call }).seq);
    } else if (subtype === 'tool.result') {
      const result = required(event, 'result');
      const fields = {
        subtype,
        tool_call_id: str(event.toolCallId),
        duration_ms: int(result.durationMs),
        details: detailsOf(result, RESULT_COLUMNS),
        ...contentOf(result.output),
      };
      addResult(this.session, fields, result.isError === true, fields.content_text ?? '');
    } else return false;
    return true;
  }

  noteRequest(record: JsonObject): void {
    // Before `turn.step.retrying` existed, only the next attempt's number showed that one had failed.
    const attempt = Number.parseInt(str(record.attempt) ?? '', 10);
    if (attempt > 1 && !this.hasFailure) this.addFailure({ subtype: 'llm.request' });
    this.hasFailure = false;
    this.requestKind = str(record.kind);
    this.answeredBy = { model: str(record.model), provider: str(record.provider) };
    if (this.requestKind !== 'compaction') Object.assign(this.step.fields, this.answeredBy);
  }

  addFailure(fields: EventFields): void {
    this.hasFailure = true;
    this.session.add('api_error', { ...this.answeredBy, ...fields });
  }

  /** It comes before its step's content in some releases, and after `step.end` in others. */
  addUsage(record: JsonObject): void {
    const usage = stepUsage(record.usage);
    if (!usage) return;
    this.hasUsageRecord = true;
    // The record's own `model` is only an alias from the settings.
    const model = this.answeredBy.model ?? str(record.model);
    if (record.usageScope === 'session' || totalTokens(this.step.response)) {
      const subtype = this.requestKind === 'compaction' ? 'compaction' : 'usage.record';
      this.session.add('usage', { subtype, ...this.answeredBy, model, ...usage });
      return;
    }
    const response = Object.assign(this.step.open(), usage);
    response.model ??= model;
    response.stop_reason ??= this.stopReason;
  }

  /** Writes out the step so far, and begins another. */
  next(): void {
    const { response, fields } = this.step;
    if (response && !this.hasUsageRecord) Object.assign(response, this.spareUsage);
    this.step.close();
    this.step = new Step(this.session, { ...fields, event_id: null });
    this.stopReason = this.spareUsage = null;
    this.hasUsageRecord = false;
  }

  private noteEnd(event: JsonObject): void {
    const { step } = this;
    this.spareUsage = stepUsage(event.usage);
    this.stopReason = STOP_REASONS.get(event.finishReason) ?? (step.calls.length ? 'tool_use' : 'end');
    if (this.spareUsage) step.open();
    if (step.response) step.response.response_id = str(event.messageId);
    // Calls are written once the response is whole, so a step that was cut after one was cut in its tools.
    if (!step.calls.length || this.stopReason === 'length') step.stop(this.stopReason);
  }
}
