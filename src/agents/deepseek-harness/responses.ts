import type { Event, EventFields, StopReason } from '../../decode/event.js';
import type { Session, Stamp } from '../../decode/session.js';
import type { Usage } from '../../decode/usage.js';
import { detailsOf, list, obj, objects, str } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import { blocksOf, harnessUsage, messageOf } from './content.js';

const STOP_REASONS = new Map<unknown, StopReason>([
  ['stop', 'end'],
  ['tool-calls', 'tool_use'],
  ['max-tokens', 'length'],
  ['aborted', 'aborted'],
  ['error', 'error'],
]);

const MESSAGE = new Set(['message']);

/** What one request streamed. It is all there is of a request that never became a message. */
interface Attempt {
  stamp: Stamp;
  text: string;
  thinking: string;
  usage: Usage | null;
  finish: JsonObject | null;
}

/** The harness's model requests, whether they were answered or failed. */
export class Responses {
  /** The newest response of the current step. */
  latest: Event | null = null;
  private answeredBy: Pick<Event, 'model' | 'provider'> = { model: null, provider: null };
  private attempt: Attempt | null = null;
  /** A failure is written by the stream, and again by the retry or the end of the turn. */
  private hasFailure = false;

  constructor(private readonly session: Session) {}

  noteModel(config: JsonObject): void {
    this.answeredBy = this.modelOf(config);
  }

  startStep(): void {
    this.settle();
    this.latest = null;
    this.hasFailure = false;
  }

  /** Takes a chunk or a packed run of them: a record of its own up to version 1, an item of `stream` since. */
  addChunk(type: unknown, item: JsonObject): void {
    const chunk = obj(item.chunk);
    const usage = chunk.type === 'usage' ? harnessUsage(chunk.usage) : null;
    if (this.attempt?.finish && chunk.type !== 'usage') this.settle();
    this.attempt ??= { stamp: this.session.stamp, text: '', thinking: '', usage: null, finish: null };
    const { attempt } = this;
    const text = str(chunk.text) ?? list(item.texts).filter(str).join('');
    if (type === 'text-chunks' || chunk.type === 'text-delta') attempt.text += text;
    else if (type === 'reasoning-chunks' || chunk.type === 'reasoning-delta') attempt.thinking += text;
    else if (chunk.type === 'finish') attempt.finish = obj(chunk.reason);
    else if (usage) attempt.usage = usage;
  }

  addAttempt(data: JsonObject): void {
    this.settle();
    this.addStream(data);
    this.settle();
  }

  addMessage(data: JsonObject): Event {
    const message = messageOf(data);
    const usage = harnessUsage(data.usage);
    this.addStream(data);
    const { attempt } = this;
    this.attempt = null;
    this.hasFailure = false;
    const hasCalls = objects(message.content).some((block) => block.type === 'tool-call');
    const stop = data.interrupted === true ? 'aborted' : STOP_REASONS.get(attempt?.finish?.kind);
    const id = str(message.id);
    this.noteModel(obj(message.source ?? data.provenance));
    return this.addResponse({
      subtype: 'assistant/message',
      event_id: id,
      // Any other id is a counter, which unrelated sessions share.
      response_id: this.session.catalog.isGlobalId(id) ? id : null,
      stop_reason: stop ?? (hasCalls ? 'tool_use' : 'end'),
      ...blocksOf(message.content),
      ...(usage ?? attempt?.usage),
      ...(stop === 'aborted' && !attempt?.finish && { usage_is_partial: true }),
    });
  }

  addResponse(fields: EventFields): Event {
    this.latest = this.session.add('assistant_message', { ...this.answeredBy, ...fields });
    return this.latest;
  }

  /** Writes out an attempt that no message followed. It was paid for, but the model never saw it again. */
  settle(): void {
    const { attempt } = this;
    if (!attempt) return;
    this.attempt = null;
    const { stamp, text, thinking, usage, finish } = attempt;
    const stop_reason = STOP_REASONS.get(finish?.kind) ?? null;
    const subtype = 'assistant/attempt';
    if (text || thinking || usage) {
      const content = { content_text: str(text), thinking: str(thinking) };
      this.addResponse({ ...stamp, subtype, role: null, stop_reason, ...content, ...usage });
    }
    this.hasFailure = false;
    if (stop_reason === 'error') this.addFailure(subtype, obj(finish?.failure ?? finish), stamp);
  }

  addFailure(subtype: string, failure: JsonObject, stamp: Stamp = {}): void {
    this.settle();
    if (this.hasFailure) return;
    const fields = { content_text: str(failure.message), details: detailsOf(failure, MESSAGE) };
    this.session.add('api_error', { ...stamp, subtype, ...this.answeredBy, ...fields });
    this.hasFailure = true;
  }

  /** Whether an error that ends the turn now is a request's, and not that of a tool or a plugin. */
  get isRequesting(): boolean {
    return !this.latest?.role;
  }

  addSideCall(subtype: string, data: JsonObject): void {
    const usage = harnessUsage(data.usage);
    if (usage) this.session.add('usage', { subtype, ...this.modelOf(data), ...usage });
  }

  private addStream(data: JsonObject): void {
    for (const item of objects(data.stream)) this.addChunk(item.type, item);
  }

  private modelOf(named: JsonObject): Pick<Event, 'model' | 'provider'> {
    const model = str(named.model);
    return model ? { model, provider: str(named.provider) } : this.answeredBy;
  }
}
