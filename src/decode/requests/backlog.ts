// Loggers write a request when it ends, and exporters write spans in any order. A bounded number wait here to be sorted.
import type { Item } from '../chat/items.js';
import type { ToolSchema } from '../session.js';
import { toJson } from '../values.js';
import { digest, markOf } from './marks.js';
import type { Step } from './request.js';
import { withoutTwins } from './twins.js';

/** Roughly in bytes. */
const MAX_WEIGHT = 32e6;
const OBJECT_WEIGHT = 500;

export class Backlog {
  private steps: Step[] = [];
  private weight = 0;
  /** What many requests repeat is held once. */
  private readonly messages = new Map<string, Item>();
  private readonly tools = new Map<string, ToolSchema[]>();
  /** The marks of responses, with the number of waiting requests that go on from each. */
  private readonly sequels = new Map<string, number>();

  constructor(private readonly release: (step: Step) => void) {}

  add(step: Step): void {
    this.hold(step);
    this.steps.push(step);
    if (this.weight > MAX_WEIGHT) this.drain(MAX_WEIGHT / 2);
  }

  sequelsOf(mark: string): number {
    return this.sequels.get(mark) ?? 0;
  }

  /** Releases the oldest steps, until the rest weigh about `keep`. */
  drain(keep = 0): void {
    const steps = withoutTwins(this.steps.sort(byTime));
    for (const held of [this.messages, this.tools, this.sequels]) held.clear();
    this.weight = 0;
    let due = steps.length;
    while (due > 0 && this.weight < keep) this.hold(steps[--due] as Step);
    this.steps = steps.slice(due);
    for (const step of steps) this.countSequel(step, 1);
    for (const step of steps.slice(0, due)) {
      this.countSequel(step, -1);
      this.release(step);
    }
  }

  private countSequel(step: Step, change: number): void {
    const last = step.kind === 'request' ? step.history.findLast(({ role }) => role === 'assistant') : undefined;
    if (last) this.sequels.set(markOf(last), this.sequelsOf(markOf(last)) + change);
  }

  private hold(step: Step): void {
    this.weight += 4 * OBJECT_WEIGHT;
    if (step.kind === 'tool') this.weight += step.input.length + (step.result.content_text?.length ?? 0);
    if (step.kind !== 'request') return;
    this.weight += 8 * step.history.length + (step.error?.content_text?.length ?? 0);
    if (step.answer) this.weight += weightOf(step.answer);
    step.history = step.history.map((message) => {
      const key = markOf(message) + message.calls.map((call) => call.tool_call_id);
      return this.shared(this.messages, key, message, weightOf(message));
    });
    const tools = toJson(step.tools);
    step.tools = this.shared(this.tools, digest(tools), step.tools, 2 * tools.length);
  }

  private shared<T>(held: Map<string, T>, key: string, value: T, weight: number): T {
    if (!held.has(key)) {
      held.set(key, value);
      this.weight += weight;
    }
    return held.get(key) as T;
  }
}

function weightOf({ content_text, thinking, calls, results, raw }: Item): number {
  let weight = OBJECT_WEIGHT + (content_text?.length ?? 0) + (thinking?.length ?? 0) + (raw ? toJson(raw).length : 0);
  for (const part of [...calls, ...results]) weight += (part.tool_input ?? part.content_text ?? '').length;
  return weight;
}

/**
 * A tool counts from its end, which comes after any model calls that it made itself. Rounded, that can fall a
 * millisecond after the start of the request that reports its result.
 */
const timeOf = ({ kind, start, end }: Step) =>
  kind === 'tool' ? Math.max((end ?? 0) - 1.5, start ?? 0) : (start ?? 0);
const depthOf = (step: Step) => (step.kind === 'request' ? step.history.length : 0);

function byTime(a: Step, b: Step): number {
  const areRequests = a.kind === 'request' && b.kind === 'request';
  return timeOf(a) - timeOf(b) || (a.nanos ?? 0) - (b.nanos ?? 0) || (areRequests ? depthOf(a) - depthOf(b) : 0);
}
