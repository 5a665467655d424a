import type { StopReason } from '../../decode/event.js';
import { totalTokens, type Usage, usageOf } from '../../decode/usage.js';
import { count, joinText, num, obj, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';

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
    else if (part.type === 'reasoning')
      step.thinking = joinText(step.thinking, part.text === '[REDACTED]' ? null : str(part.text));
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

/**
 * The usage of a message or a step; null for all zeros, which is what a request starts with. `tokens.output` once
 * included reasoning and now leaves it out. `likelyIncluded` decides only where the counts themselves do not.
 */
function opencodeUsage(record: JsonObject, likelyIncluded: boolean): Usage | null {
  const tokens = obj(record.tokens);
  const input = count(tokens, 'input');
  const cacheRead = count(obj(tokens.cache), 'read');
  const cacheWrite = count(obj(tokens.cache), 'write');
  const output = count(tokens, 'output');
  const reasoning = count(tokens, 'reasoning');
  const total = count(tokens, 'total');

  const rest = (input ?? 0) + (cacheRead ?? 0) + (cacheWrite ?? 0) + (output ?? 0);
  const thought = reasoning ?? 0;
  const isSeparate = thought > (output ?? 0) || total === rest + thought || (total !== rest && !likelyIncluded);
  const generated = isSeparate && thought ? (output ?? 0) + thought : output;
  const usage = usageOf({ input, cacheRead, cacheWrite, output: generated, reasoning, cost: num(record.cost) });
  return totalTokens(usage) || usage?.cost ? usage : null;
}

/**
 * Early releases stored the provider's own output count, which includes reasoning except at Google. They began to
 * write `total` before they began to subtract, so the exact release or day of the change matters little.
 */
export function likelyIncludesReasoning(version: string | null, at: number | null, provider: string | null): boolean {
  const [, major, minor] = /^([01])\.(\d+)/.exec(version ?? '') ?? [];
  // A stream names no release, and previews are all numbered 0.0.0.
  const isDated = !version || version.startsWith('0.0.0');
  const isEarly = isDated ? (at ?? Infinity) < Date.UTC(2026, 3) : major === '0' || Number(minor) < 4;
  return isEarly && !provider?.startsWith('google');
}
