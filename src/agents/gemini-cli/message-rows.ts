import type { Conversation } from '../../decode/conversation.js';
import type { Event } from '../../decode/event.js';
import type { Session } from '../../decode/session.js';
import { codePoints, str, time, toJson, toolInput } from '../../decode/values.js';
import type { JsonObject } from '../../read/json.js';
import type { Draft } from './draft.js';
import { answeredBy, contentOfParts, functionsIn, partsOf, thinkingOf } from './parts.js';
import { addUserText } from './prompts.js';
import { responseText, resultOf } from './results.js';

const CANCELLED = /^(?:Request cancelled|User cancelled the request)\.$/;
const API_ERROR = /^\W{0,3}API Error/;
const MASKED = /^(?:<tool_output_masked>|Output too large)/;

/** A message that has become events. Later edits need to know which, and not its text. */
export interface Written {
  likeness: string;
  /** The event that it followed. */
  after: number | null;
  /** Its events that the model sees. A response includes its results. */
  seen: number[];
  response: Event | null;
  /** Its calls so far, and whether each has a result. */
  answered: Map<unknown, boolean> | null;
}

/** Turns one message at a time into events. */
export class MessageRows {
  private readonly results = new Map<string | null, { owner: Written; seq: number; chars: number | null }>();
  private readonly session: Session;
  private wasStopped = false;

  constructor(private readonly chat: Conversation) {
    this.session = chat.session;
  }

  /** Stamps the events that follow as this message's. */
  begin(draft: Draft): Written {
    const { session } = this.chat.at({ line: draft.line, timestamp: draft.message.timestamp, id: draft.id });
    return { likeness: draft.likeness, after: session.head, seen: [], response: null, answered: null };
  }

  write(draft: Draft, written: Written): void {
    const { type } = draft.message;
    if (draft.isResponse) this.addResponse(draft, written);
    else if (type === 'gemini') this.addContext(draft, written, 'synthetic');
    else if (type === 'user') this.addUser(draft, written);
    else if (type === 'info' || type === 'warning' || type === 'error') this.addNotice(type, draft);
    else this.session.addUnknown(draft.message);
  }

  /** Adds a message that the CLI made up, or brought in from a conversation that this log does not hold. */
  addContext({ message }: Draft, written: Written, subtype: string, replaces: number[] | null = null): void {
    const calls = functionsIn(message.content, 'functionCall');
    const { seq } = this.session.add('context', {
      subtype,
      role: message.type === 'gemini' ? 'assistant' : 'user',
      replaces,
      ...contentOfParts(partsOf(message.content)),
      details: calls.length ? toJson({ calls }) : null,
    });
    written.seen.push(seq);
  }

  /** Adds what is new in a response that is written again after a later one has begun. */
  complete(draft: Draft, written: Written): void {
    const { response } = written;
    if (!response) return;
    this.begin(draft);
    if (draft.usage && response.output_tokens === null) {
      written.response = { ...response, ...draft.usage };
      this.session.add('usage', { subtype: 'gemini', ...answeredBy(response.model), ...draft.usage });
    }
    this.addCalls(draft, written);
  }

  /** Adds the calls and results of a response that are not in the tables yet. */
  private addCalls(draft: Draft, written: Written): void {
    const { session } = this;
    const { response, answered, seen } = written;
    if (!response || !answered) return;
    for (const [key, { call, line }] of draft.calls) {
      if (answered.has(key)) continue;
      const fields = { tool_call_id: str(call.id), tool_name: str(call.name), tool_input: toolInput(call.args) };
      seen.push(session.addCall(response, { subtype: 'toolCall', source_line: line, ...fields }).seq);
      answered.set(key, false);
    }
    for (const [key, { call, endLine }] of draft.calls) {
      if (answered.get(key) || endLine === null) continue;
      const stamp = { source_line: endLine, timestamp: time(call.timestamp) };
      const result = this.addResult(call, written, stamp);
      answered.set(key, true);
      const id = str(call.agentId);
      if (id) session.info.children.push({ id, relation: 'subagent', seq: result.cause_seq });
      if (call.name === 'complete_task' && result.outcome === 'ok') session.info.ending = 'completed';
    }
  }

  /** To save room the CLI later shortens results. One that differs from what the tables hold replaces it. */
  reviseResults(responses: readonly JsonObject[], live: ReadonlySet<Written>): void {
    for (const response of responses) {
      const known = this.results.get(str(response.id));
      const content_text = responseText(response);
      if (!known || !MASKED.test(content_text) || codePoints(content_text) === known.chars) continue;
      if (!live.has(known.owner)) continue;
      const row = this.session.add('context', { subtype: 'masked', role: 'tool', replaces: [known.seq], content_text });
      known.owner.seen[known.owner.seen.indexOf(known.seq)] = row.seq;
      Object.assign(known, { seq: row.seq, chars: row.n_chars });
    }
  }

  private addResult(call: JsonObject, owner: Written, stamp = {}): Event {
    const ids = { tool_call_id: str(call.id), tool_name: str(call.name) };
    const result = this.session.addResult({ subtype: 'toolCall', ...stamp, ...ids, ...resultOf(call) });
    owner.seen.push(result.seq);
    this.results.set(result.tool_call_id, { owner, seq: result.seq, chars: result.n_chars });
    return result;
  }

  private addResponse(draft: Draft, written: Written): void {
    const { message, calls } = draft;
    const content = contentOfParts(partsOf(message.content));
    // Some releases write a call only when it ends, so an empty answer is one whose tool was still running.
    const stop_reason = calls.size ? 'tool_use' : content.content_text ? 'end' : null;
    written.response = this.session.add('assistant_message', {
      subtype: 'gemini',
      ...answeredBy(str(message.model)),
      stop_reason,
      thinking: thinkingOf(message),
      ...content,
      ...draft.usage,
    });
    written.seen.push(written.response.seq);
    written.answered = new Map();
    this.resume(written.response);
    if (!stop_reason) this.session.info.ending = 'open';
    this.addCalls(draft, written);
  }

  private addUser(draft: Draft, written: Written): void {
    const { session } = this;
    const { results } = draft;
    if (!results.length) {
      const first = session.length;
      if (addUserText(session, draft.message)) this.resume(null);
      for (let seq = first; seq < session.length; seq++) written.seen.push(seq);
    }
    // These repeat `toolCalls`, unless the line that had them is lost.
    for (const response of results) {
      const id = str(response.id);
      if (!session.pendingCall(id) && (id === null || this.results.has(id))) continue;
      this.addResult({ id, name: response.name, result: { functionResponse: response } }, written);
    }
  }

  private addNotice(subtype: string, { text: content_text }: Draft): void {
    const { session } = this;
    if (!content_text) return;
    if (subtype === 'error' && API_ERROR.test(content_text)) {
      session.add('api_error', { subtype, content_text });
      session.info.ending = null;
    } else if (!CANCELLED.test(content_text)) session.add('meta', { subtype, content_text });
    else if (!this.wasStopped) {
      this.chat.interruption({}, session.info.relation === 'subagent' ? { cause_seq: null } : { subtype });
      session.info.ending = null;
      this.wasStopped = true;
    }
  }

  private resume(response: Event | null): void {
    this.chat.lastResponse = response;
    this.wasStopped = false;
    this.session.info.ending = null;
  }
}
