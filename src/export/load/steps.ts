import type { SessionEvent } from './event.js';

export interface StepCall {
  event: SessionEvent;
  /** The log's id, unless that is missing or was used before. */
  id: string;
  name: string;
  /** A JSON object. */
  arguments: string;
  result: SessionEvent | null;
}

/** A response with its calls and their results, or any other event alone. */
export interface Step {
  event: SessionEvent;
  calls: StepCall[];
}

/**
 * Groups events into steps. A call or result whose cause is not among `events` is left out, but a result that never had
 * a call is a step of its own.
 */
export function stepsOf(events: readonly SessionEvent[], idOf = (call: SessionEvent) => call.tool_call_id): Step[] {
  const steps: Step[] = [];
  const responses = new Map<number | null, Step>();
  const calls = new Map<number, StepCall>();
  const ids = new Set<string>();
  for (const event of events) {
    if (event.type === 'tool_call') {
      let id = idOf(event) || `call_${event.seq}`;
      while (ids.has(id)) id += `_${event.seq}`;
      ids.add(id);
      const call = { event, id, name: event.tool_name || 'unknown', arguments: event.tool_input ?? '{}', result: null };
      calls.set(event.seq, call);
      responses.get(event.cause_seq)?.calls.push(call);
    } else if (event.type === 'tool_result' && event.cause_seq !== null) {
      const call = calls.get(event.cause_seq);
      if (call) call.result = event;
    } else {
      const step = { event, calls: [] };
      steps.push(step);
      if (event.type === 'assistant_message') responses.set(event.seq, step);
    }
  }
  return steps;
}
