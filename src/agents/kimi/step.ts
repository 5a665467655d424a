import type { Event, EventFields, StopReason } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import { count, obj } from '../../decode/values.js';

/** Kimi CLI's names are in snake case and Kimi Code's in camel case. All zeros mean that the provider sent no count. */
export function stepUsage(value: unknown): Usage | null {
  const counts = obj(value);
  const usage = usageOf({
    input: count(counts, 'inputOther') ?? count(counts, 'input_other'),
    cacheRead: count(counts, 'inputCacheRead') ?? count(counts, 'input_cache_read'),
    cacheWrite: count(counts, 'inputCacheCreation') ?? count(counts, 'input_cache_creation'),
    output: count(counts, 'output'),
  });
  return totalTokens(usage) ? usage : null;
}

/** One model call with its tools. Its response is written over many records, so it is held until the step is over. */
export class Step {
  response: Event | null = null;
  readonly calls: Event[] = [];

  constructor(
    private readonly session: Session,
    /** What the response will be given when it begins. */
    readonly fields: EventFields,
  ) {}

  /** A step that fails before the model has said anything has no response. */
  open(): Event {
    this.response ??= this.session.hold('assistant_message', this.fields);
    return this.response;
  }

  addCall(fields: EventFields): Event {
    const response = this.open();
    const call = this.session.holdCall(response, fields);
    response.stop_reason ??= 'tool_use';
    this.calls.push(call);
    return call;
  }

  stop(reason: StopReason): void {
    if (this.response) this.response.stop_reason = reason;
  }

  close(): void {
    for (const event of [this.response, ...this.calls]) this.session.release(event);
  }
}
