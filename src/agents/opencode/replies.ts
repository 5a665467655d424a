import type { Conversation } from '../../decode/conversation.js';
import type { Event, EventFields, StopReason } from '../../decode/event.js';
import type { Session, Stamp } from '../../decode/session.js';
import { detailsOf, obj, str, time, toolInput } from '../../decode/values.js';
import { isObject, type JsonObject } from '../../read/json.js';
import type { Step } from './steps.js';
import type { Timeline } from './timeline.js';
import { mediaAmong, refusalIn, resultOf } from './tools.js';

const ERROR_STOPS = new Map<unknown, StopReason>([
  ['MessageAbortedError', 'aborted'],
  ['MessageOutputLengthError', 'length'],
]);
const PART_IDS = new Set(['id', 'sessionID', 'messageID', 'type']);
/** A provider's headers can hold cookies and account names. */
const NOT_DETAILS = new Set(['message', 'responseHeaders', 'response']);

type Responder = Pick<Event, 'model' | 'provider'>;

export function responderOf(info: JsonObject): Responder {
  return { model: str(info.modelID), provider: str(info.providerID) };
}

/** Points a `task` part's sub-agent to the event that started it. */
export function linkChild(session: Session, part: JsonObject, seq: number): void {
  const metadata = obj(obj(part.state).metadata);
  const id = str(metadata.sessionId) ?? str(metadata.sessionID);
  if (id && (part.tool === 'task' || part.tool === 'subagent')) {
    session.info.children.push({ id, relation: 'subagent', seq });
  }
}

/** Decodes what the model wrote, with its calls, their results and the way it ended. */
export class Replies {
  /** Where a stream wrote each part. The other formats leave it empty. */
  readonly stamps = new WeakMap<JsonObject, Stamp>();
  private readonly session: Session;
  /** Whether the end of this turn by a person is already accounted for. */
  private wasStopped = false;

  constructor(
    private readonly chat: Conversation,
    private readonly timeline: Timeline,
  ) {
    this.session = chat.session;
  }

  startTurn(): void {
    this.chat.lastResponse = this.session.info.ending = null;
    this.wasStopped = false;
  }

  add(info: JsonObject, steps: readonly Step[]): void {
    const { session } = this;
    const responder = responderOf(info);
    const firstSeq = session.length;
    const cut = isObject(info.error) ? (ERROR_STOPS.get(info.error.name) ?? 'error') : null;
    const last = steps.at(-1) as Step;
    const isStreaming = !cut && !last.stop && !last.hasFinished && !obj(info.time).completed;
    this.wasStopped = false;
    session.info.ending = isStreaming && last.isResponse ? 'open' : null;
    for (const step of steps) {
      this.addStep(step, responder, step.wasRetried ? 'error' : step === last ? cut : null);
      if (step.wasRetried) session.add('api_error', { subtype: 'retry', ...responder });
    }
    // OpenCode never sends a failed message back to the model, nor a stopped one that had not begun to answer.
    const isDropped = cut !== null && (cut !== 'aborted' || !steps.some((step) => step.hasAnswer));
    const replaces = isDropped ? session.conversation().filter((seq) => seq >= firstSeq) : null;
    this.addFailure(info, replaces);
  }

  /** Adds the error or interruption that ended a message, if there was one. */
  addFailure(info: JsonObject, replaces: number[] | null = null): void {
    if (!isObject(info.error)) return;
    const { session } = this;
    const { error } = info;
    session.stamp = {
      ...session.stamp,
      timestamp: time(obj(info.time).completed) ?? this.timeline.now,
      ...this.stamps.get(error),
    };
    const stop = ERROR_STOPS.get(error.name);
    if (stop === 'aborted') this.interrupt(replaces);
    else if (stop === 'length') session.add('meta', { subtype: str(error.name), replaces });
    else session.add('api_error', { ...describe(error), ...responderOf(info), replaces });
  }

  interrupt(replaces: number[] | null = null): void {
    if (this.wasStopped) return;
    this.wasStopped = true;
    this.chat.interruption({}, { replaces });
  }

  /** Adds a part that is neither text nor a tool. */
  addOther(part: JsonObject, responder?: Responder): void {
    const { session } = this;
    if (part.type === 'retry')
      session.add('api_error', { ...describe(obj(part.error)), ...responder, subtype: 'retry' });
    else if (part.type === 'patch') session.add('meta', { subtype: 'patch', details: detailsOf(part, PART_IDS) });
    else if (part.type !== 'snapshot' && part.type !== 'file' && part.type !== 'agent') session.addUnknown(part);
  }

  private addStep(step: Step, responder: Responder, cut: StopReason | null): void {
    const { session } = this;
    session.stamp = { ...session.stamp, ...(step.first && this.stamps.get(step.first)) };
    for (const part of step.others) if (part.type === 'retry') this.addOther(part, responder);
    if (step.isResponse) {
      const response = session.add('assistant_message', {
        subtype: 'assistant',
        ...responder,
        // Some providers report an ordinary stop after calling tools.
        stop_reason: cut ?? (step.tools.length && (step.stop ?? 'end') === 'end' ? 'tool_use' : step.stop),
        content_text: step.text,
        thinking: step.thinking,
        ...mediaAmong(step.others),
        ...step.usage,
      });
      this.chat.lastResponse = response;
      const calls = step.tools.map((part) => this.addCall(response, part));
      for (const [index, part] of step.tools.entries()) this.addResult(calls[index] as Event, part);
    }
    for (const part of step.others) if (part.type !== 'retry') this.addOther(part);
  }

  private addCall(response: Event, part: JsonObject): Event {
    const state = obj(part.state);
    const call = this.session.addCall(response, {
      subtype: 'tool',
      ...this.stamps.get(part),
      timestamp: time(obj(state.time).start) ?? response.timestamp,
      tool_call_id: str(part.callID),
      tool_name: str(part.tool),
      tool_input: toolInput(state.input),
    });
    linkChild(this.session, part, call.seq);
    return call;
  }

  private addResult({ tool_call_id, tool_name, source_line, timestamp }: Event, part: JsonObject): void {
    const { session } = this;
    const fields = resultOf(part);
    if (!fields) return;
    const result = session.addResult({ subtype: 'tool', tool_call_id, tool_name, source_line, timestamp, ...fields });
    this.timeline.prune(result.seq, time(obj(obj(part.state).time).compacted));
    const refusal = refusalIn(fields);
    if (refusal?.feedback) {
      const typed = { source_line, timestamp: result.timestamp, content_text: refusal.feedback };
      session.add('user_message', { subtype: 'feedback', role: null, author: 'human', ...typed });
    } else if (refusal) {
      // A bare refusal ends the turn.
      session.info.ending = 'interrupted';
      this.wasStopped = true;
    }
  }
}

function describe(error: JsonObject): EventFields {
  const data = obj(error.data);
  return { subtype: str(error.name), content_text: str(data.message), details: detailsOf(data, NOT_DETAILS) };
}
