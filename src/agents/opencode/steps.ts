import type { StopReason } from '../../decode/event.js';
import type { Usage } from '../../decode/usage.js';
import { joinText, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { opencodeUsage } from './usage.js';

const STOP_REASONS = new Map<unknown, StopReason>([
  ['stop', 'end'],
  ['tool-calls', 'tool_use'],
  ['length', 'length'],
  ['error', 'error'],
]);

/** One model request within an assistant message. */
export class Step {
  first: JsonObject | undefined;
  text: string | null = null;
  thinking: string | null = null;
  usage: Usage | null = null;
  stop: StopReason | null = null;
  hasStarted = false;
  hasFinished = false;
  /** Another request began before this one had finished. Nothing else records that it failed. */
  wasRetried = false;
  readonly tools: JsonObject[] = [];
  readonly others: JsonObject[] = [];

  get hasAnswer(): boolean {
    return this.text !== null || this.tools.length > 0;
  }

  get isResponse(): boolean {
    return this.hasAnswer || this.thinking !== null || this.usage !== null;
  }
}

/** Splits an assistant message into its requests: at least one, and more after a retry or in early releases. */
export function stepsOf(info: JsonObject, parts: readonly JsonObject[], likelyIncluded: boolean): Step[] {
  let step = new Step();
  const steps = [step];
  for (const part of parts) {
    if ((part.type === 'step-start' && step.hasStarted) || (part.type === 'step-finish' && step.hasFinished)) {
      const before = step;
      step = new Step();
      steps.push(step);
      before.wasRetried = !before.hasFinished;
      // An attempt that only thought is no response, but its thoughts stay in the message.
      if (before.wasRetried && !before.hasAnswer) [step.thinking, before.thinking] = [before.thinking, null];
    }
    step.first ??= part;
    if (part.type === 'step-start') step.hasStarted = true;
    else if (part.type === 'text') step.text = joinText(step.text, str(part.text));
    else if (part.type === 'reasoning') step.thinking = joinText(step.thinking, readable(part.text));
    else if (part.type === 'tool') step.tools.push(part);
    else if (part.type === 'step-finish') {
      step.hasStarted = step.hasFinished = true;
      step.usage = opencodeUsage(part, likelyIncluded);
      step.stop = STOP_REASONS.get(part.reason) ?? null;
    } else step.others.push(part);
  }
  // The message repeats what its steps say, so it counts only where they are silent.
  if (steps.every(({ usage }) => !usage)) step.usage = opencodeUsage(info, likelyIncluded);
  step.stop ??= STOP_REASONS.get(info.finish) ?? null;
  return steps;
}

function readable(reasoning: unknown): string | null {
  return reasoning === '[REDACTED]' ? null : str(reasoning);
}
