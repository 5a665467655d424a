import type { JsonObject } from '../../read/json.js';
import type { Event, EventFields } from '../event.js';
import type { LogFile } from '../log-file.js';
import { addMedia, hasMedia, mediaOf } from '../media.js';
import type { Session } from '../session.js';
import { joinText } from '../values.js';
import { requiredMessage } from './cells.js';
import { type Message, readMessage } from './message.js';

/** What the session pairs a call by. Calls without an id need one that tells them apart. */
const keyOf = (id: string | null | undefined, seq: number) => id ?? `\0${seq}`;

/** The part of its `Conversation` that `Messages` uses. */
interface Owner {
  session: Session;
  file: LogFile;
  model: string | null;
  provider: string | null;
  lastResponse: Event | null;
  at(place: { line: number | null; timestamp?: unknown }): unknown;
}

/** Where a conversation stood, so that a branch can begin there. */
export interface Bookmark {
  head: number | null;
  lastResponse: Event | null;
  openCalls: readonly Event[];
}

/** Adds chat messages to a session, and pairs results with calls by id or, lacking one, by name and position. */
export class Messages {
  /** The latest response's calls that have no result yet. */
  openCalls: Event[] = [];

  /** For each call that has a result: that row, and those that replace it on other branches. */
  private readonly answers = new WeakMap<Event, number[]>();
  /** A response that the next message may go on with. */
  private held: Event | null = null;
  private hasBegun = false;
  private systemPrompt: string | null = null;

  private readonly session: Session;

  constructor(private readonly chat: Owner) {
    this.session = chat.session;
  }

  /** Adds a list of messages, each at its own time, so that a damaged one costs only itself. */
  addAll(list: Iterable<unknown>, add = (raw: JsonObject) => this.add(raw)): void {
    const { chat } = this;
    const line = this.session.stamp.source_line ?? chat.file.line;
    for (const value of list) {
      chat.file.attempt(line, () => {
        const raw = requiredMessage(value);
        chat.at({ line, timestamp: raw.timestamp });
        add(raw);
      });
    }
    chat.at({ line });
  }

  /** `message` is what `raw` says, if the decoder has read it already. `raw` is kept whole if the role is unknown. */
  add(raw: JsonObject, message = readMessage(raw)): void {
    const { role, content_text, n_images, n_attachments, results } = message;
    if (role === 'assistant') this.addResponse(message);
    for (const result of results) this.addResult(result);
    if (role === 'user') {
      // A message that holds only results is no prompt.
      if (!results.length || content_text || hasMedia(message))
        this.addPrompt({ subtype: role, content_text, n_images, n_attachments });
    } else if (role === 'system' || role === 'developer') {
      if (!this.hasBegun) this.setSystemPrompt(content_text);
      else if (content_text && content_text !== this.systemPrompt)
        this.session.add('context', { subtype: role, role: 'system', content_text });
    } else if (role !== 'assistant' && !results.length) this.session.addUnknown(raw, role);
  }

  setSystemPrompt(text: string | null): void {
    this.session.setSystemPrompt(text);
    this.systemPrompt = text;
    this.hasBegun ||= text !== null;
  }

  addPrompt(fields: EventFields): void {
    this.endResponse();
    this.chat.lastResponse = null;
    this.openCalls = [];
    this.hasBegun = true;
    this.session.add('user_message', fields);
  }

  /** Messages in a row that share a `response_id` are parts of one response, and so is one that `goesOn`. */
  addResponse(message: Message, goesOn = false): Event {
    const { content_text, thinking, calls, response: fields } = message;
    let response = this.held;
    if (!response || !(goesOn || (response.response_id && response.response_id === fields.response_id))) {
      this.endResponse();
      response = this.session.hold('assistant_message', { subtype: 'assistant', model: this.chat.model });
      response.provider = this.chat.provider;
      this.chat.lastResponse = this.held = response;
      this.openCalls = [];
      this.hasBegun = true;
    }
    for (const [name, value] of Object.entries(fields)) if (value !== null) Reflect.set(response, name, value);
    response.content_text = joinText(response.content_text, content_text);
    response.thinking = joinText(response.thinking, thinking);
    addMedia(response, message);
    for (const call of calls) this.addCall(response, call);
    return response;
  }

  addCall(response: Event, fields: EventFields): void {
    const tool_call_id = keyOf(fields.tool_call_id, this.session.length);
    const call = this.session.holdCall(response, { subtype: 'tool_call', ...fields, tool_call_id });
    call.tool_call_id = fields.tool_call_id ?? null;
    this.session.release(call);
    this.openCalls.push(call);
    if (response.stop_reason === null || response.stop_reason === 'end') response.stop_reason = 'tool_use';
  }

  addResult(fields: EventFields, call = this.callAnsweredBy(fields)): void {
    this.endResponse();
    const earlier = call && this.answers.get(call);
    if (earlier) this.replaceResult(earlier, fields);
    else {
      const id = fields.tool_call_id ?? null;
      const key = call ? keyOf(call.tool_call_id, call.seq) : id;
      const result = this.session.holdResult({ ...fields, tool_call_id: key });
      result.tool_call_id = id ?? call?.tool_call_id ?? null;
      if (call) this.answers.set(call, [result.seq]);
      this.session.release(result);
    }
    const at = call ? this.openCalls.indexOf(call) : -1;
    if (at >= 0) this.openCalls.splice(at, 1);
  }

  /** A call has one result. A branch that answers it again goes on from the first answers, and rewrites this one. */
  private replaceResult(versions: number[], fields: EventFields): void {
    const { session } = this;
    const inView = () => session.conversation().filter((seq) => versions.includes(seq));
    if (!inView().length)
      session.head = Math.max(...versions, ...this.openCalls.flatMap((call) => this.answers.get(call) ?? []));
    const text = { content_text: fields.content_text ?? '', ...mediaOf(fields) };
    versions.push(session.add('context', { subtype: 'tool_result', role: 'tool', replaces: inView(), ...text }).seq);
  }

  bookmark(): Bookmark {
    return { head: this.session.head, lastResponse: this.chat.lastResponse, openCalls: [...this.openCalls] };
  }

  resume({ head, lastResponse, openCalls }: Bookmark): void {
    this.endResponse();
    this.session.head = head;
    this.chat.lastResponse = lastResponse;
    this.openCalls = [...openCalls];
    const byKey = new Map<string, Event[]>();
    for (const call of openCalls) {
      const key = keyOf(call.tool_call_id, call.seq);
      byKey.set(key, [...(byKey.get(key) ?? []), call]);
    }
    for (const [key, calls] of byKey) this.session.reopen(key, calls);
  }

  endResponse(): void {
    this.session.release(this.held);
    this.held = null;
  }

  callAnsweredBy({ tool_call_id: id, tool_name }: EventFields): Event | undefined {
    const known = id ? this.session.pendingCall(id) : undefined;
    if (known) return known;
    const fits = (call: Event) => !id || call.tool_call_id === null;
    const named = tool_name ? this.openCalls.find((call) => fits(call) && call.tool_name === tool_name) : undefined;
    return named ?? this.openCalls.find(fits);
  }
}
